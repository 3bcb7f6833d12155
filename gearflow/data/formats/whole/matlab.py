"""MATLAB files, with the variables that published benchmarks use."""

import faulthandler
import io
import math
import multiprocessing
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.io
from scipy import sparse

from gearflow.catalogue.limits import MAX_ENTRIES
from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Hints, listed
from gearflow.data.formats.arrays import from_arrays
from gearflow.data.formats.opening import read_bytes, reading
from gearflow.errors import InputError

_ADJACENCY = ("network", "a", "adj", "adjacency", "homo", "w")
_FEATURES = ("attributes", "features", "x", "fea", "feat", "attrb")
_LABELS = ("label", "labels", "group", "gnd", "y", "class")
_FACEBOOK = ("status", "gender", "major", "minor", "dorm", "year", "high school")
"""The columns of Facebook100's `local_info`. All but the year are codes, and 0 is unknown."""


def read_matlab(path: Path, hints: Hints) -> RawGraph:
    variables = _load(path)

    def find(names: tuple[str, ...]) -> str | None:
        return next((name for wanted in names for name in variables if name.lower() == wanted), None)

    square = [name for name, value in variables.items() if value.ndim == 2 and value.shape[0] == value.shape[1]]
    links = hints.get("source") or find(tuple(name for name in _ADJACENCY if find((name,)) in square))
    if links is None and len(large := [name for name in square if sparse.issparse(variables[name])]) == 1:
        links = large[0]
    if links not in square or variables[links].dtype.kind not in "biuf":
        raise InputError(
            f"{path} holds {listed(variables, 20)}. Name the square matrix of edges among them, as in `source: A`."
        )
    nodes = variables[links].shape[0]
    facebook = "local_info" in variables and variables["local_info"].shape == (nodes, len(_FACEBOOK))
    label = "local_info" if facebook else hints.get("label") or find(_LABELS)
    if not isinstance(label, str) or label not in variables:
        raise InputError(f"{path} has no labels among {listed(variables, 20)}. Name them in the spec as `label`.")

    arrays = _parts("adj", variables[links])
    arrays[label] = np.zeros(nodes) if facebook else _per_node(path, label, variables[label], nodes, dense=True)
    if features := find(tuple(name for name in _FEATURES if name != label.lower())):
        matrix = _per_node(path, features, variables[features], nodes)
        arrays |= _parts("attr", matrix) if sparse.issparse(matrix) else {"features": matrix}
    if (ids := hints.get("id")) in variables:
        arrays[ids] = _per_node(path, ids, variables[ids], nodes, dense=True)
    raw = from_arrays(arrays, path, {**hints, "label": label})
    raw.notes.append(f"edges are from '{links}', and the nodes are its rows" + ("" if ids else ", counted from 0"))
    if unused := [name for name in variables if name not in (links, label, features, ids)]:
        raw.notes.append(f"variables not used: {listed(unused)}")
    if facebook:
        codes = _per_node(path, label, variables[label], nodes, dense=True)
        columns = [
            replace(raw.columns[0], name=name, values=_coded(name, codes[:, at])) for at, name in enumerate(_FACEBOOK)
        ]
        raw.columns[:1], raw.guesses = columns, {}
    return raw


def _load(path: Path) -> dict[str, Any]:
    """SciPy's reader crashes on some damaged files, so it runs in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork"), faulthandler.disable) as pool:
        try:
            return pool.submit(_variables, path, read_bytes(path)).result()
        except BrokenProcessPool as error:
            raise InputError(f"{path} is damaged, or does not fit in memory. Copy it again.") from error


def _variables(path: Path, data: bytes) -> dict[str, Any]:
    """The matrices by name. SciPy builds no objects but arrays."""
    file = io.BytesIO(data)
    with reading(path, "a MATLAB file"):
        if scipy.io.matlab.matfile_version(file)[0] == 2:
            raise InputError(f"{path} is a MATLAB 7.3 file, which is not read. Save it again with save(..., '-v7').")
        names = []
        for name, shape, kind in scipy.io.whosmat(file):
            if (max(shape, default=0) if kind in ("sparse", "logical") else math.prod(shape)) > MAX_ENTRIES:
                raise InputError(f"{path}: '{name}' has shape {shape}, and the limit is {MAX_ENTRIES:,} entries.")
            if kind not in ("struct", "object", "function", "opaque"):
                names.append(name)
        loaded = scipy.io.loadmat(file, variable_names=names)
        variables = {name: loaded[name] for name in names if hasattr(loaded.get(name), "shape")}
        for value in variables.values():
            if hasattr(value, "check_format"):
                value.check_format()
    return variables


def _parts(stem: str, matrix: Any) -> dict[str, Any]:
    rows = sparse.csr_array(matrix)
    return {f"{stem}_{part}": np.asarray(getattr(rows, part)) for part in ("data", "indices", "indptr", "shape")}


def _per_node(path: Path, name: str, value: Any, nodes: int, dense: bool = False) -> Any:
    """A row for each node, whichever way the matrix lies. Text comes as cells or as padded rows of characters."""
    if value.shape[0] != nodes and value.shape[-1] == nodes:
        value = value.T
    if value.shape[0] != nodes or (dense and math.prod(value.shape) > MAX_ENTRIES):
        raise InputError(f"{path}: '{name}' has shape {value.shape}. Give it a row for each of the {nodes:,} nodes.")
    if value.dtype.kind in "OU":
        return (
            np.array([" ".join(map(str, np.ravel(cell))).strip() for cell in value.ravel()])
            .reshape(value.shape)
            .squeeze()
        )
    value = value.toarray() if dense and sparse.issparse(value) else value
    return value.ravel() if dense and value.shape[1:] == (1,) else value


def _coded(name: str, codes: np.ndarray) -> pa.Array:
    text = pa.array(codes.astype(str), mask=codes == 0)
    return text if name == "year" else pc.binary_join_element_wise("code", pc.replace_substring(text, ".0", ""), " ")
