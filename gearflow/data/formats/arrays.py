"""Feature matrices and whole graphs as NumPy arrays. Arrays of Python objects are pickles, and are never read."""

import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from scipy import sparse

from gearflow.catalogue.datasets import stated_label_type
from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Column, Hints, first, listed
from gearflow.data.columns.label_sets import are_flags, as_lists_of_names
from gearflow.data.columns.parts import from_masks, part_of_mask
from gearflow.data.formats.matching.ids import unique_ids
from gearflow.data.formats.opening import reading
from gearflow.data.graph import PUBLIC, numbered
from gearflow.data.matrices import Matrix
from gearflow.data.on_disk import mapped_npy
from gearflow.errors import InputError

_EDGES = ("edges", "edge_index", "edge_list")
_FEATURES = ("node_features", "features", "x", "attr_matrix", "node_feat", "feat")
_LABELS = ("node_labels", "labels", "y", "label", "target")
_WEIGHTS = ("edge_weight", "edge_weights", "weights", "weight")
_IDS = ("node_ids", "ids", "node_names")
_PICKLED = "holds Python objects, and reading those could run code. Save it as an array of numbers or of text."


def read_matrix(path: Path) -> Matrix:
    if path.suffix.lower() == ".npy":
        with reading(path, "NumPy arrays"), path.open("rb") as file:
            if (large := mapped_npy(file)) is not None:
                return large
    return _numeric(read_array(path, "features"), str(path))


def read_array(path: Path, role: str) -> Matrix:
    """A .npy array, a SciPy sparse .npz, or an .npz's one array or the one with a name that suits the role."""
    arrays = _load(path)
    if "format" in arrays and "shape" in arrays:
        with reading(path, "a sparse matrix"):
            matrix = sparse.load_npz(path)
            if hasattr(matrix, "check_format"):
                matrix.check_format()
            return _numeric(sparse.csr_array(matrix), str(path))
    usual = {"features": _FEATURES, "edges": _EDGES, "labels": _LABELS}[role]
    name = next(iter(arrays)) if len(arrays) == 1 else next((name for name in usual if name in arrays), None)
    if name is None:
        raise InputError(f"{path} holds the arrays {listed(arrays)}. Name the one with the {role} '{role}'.")
    if role == "edges" and (weights := _Arrays(arrays, path).find(_WEIGHTS)) and weights != name:
        raise InputError(f"{path} has '{weights}' beside its edges. Give it as `file`, or save them as a third column.")
    return _Arrays(arrays, path).get(name)


def read_archive(path: Path, hints: Hints) -> RawGraph:
    return from_arrays(_load(path), path, hints)


def _load(path: Path) -> dict[str, np.ndarray | None]:
    """The arrays by name, with None for those that are pickled."""

    def read(file: Any) -> np.ndarray | None:
        try:
            return np.lib.format.read_array(file, allow_pickle=False)
        except ValueError as error:
            if "allow_pickle" in str(error):
                return None
            raise

    with reading(path, "NumPy arrays"), path.open("rb") as file:
        if path.suffix.lower() == ".npy":
            return {"features": read(file)}
        archive = zipfile.ZipFile(file)
        return {name[:-4]: read(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}


class _Arrays:
    """Hands out arrays by name, and remembers which were never asked for."""

    def __init__(self, arrays: Mapping[str, np.ndarray | None], path: Path) -> None:
        self.arrays, self.path, self.unused = arrays, path, dict.fromkeys(arrays)

    def find(self, names: tuple[str, ...]) -> str | None:
        return next((name for wanted in names for name in self.arrays if name.lower() == wanted), None)

    def get(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            raise InputError(f"{self.path} has no array '{name}'. It has {listed(self.arrays, 20)}.")
        array = self.arrays[name]
        if array is None:
            raise InputError(f"{self.path}: '{name}' {_PICKLED}")
        if array.dtype.kind not in "biufSU" or 0 in array.shape[1:]:
            raise InputError(f"{self.path}: '{name}' holds {array.dtype} in shape {array.shape}, not numbers or text.")
        self.unused.pop(name, None)
        if array.dtype.kind == "S":
            return np.char.decode(array, "utf-8", "backslashreplace")
        return array.astype(array.dtype.newbyteorder("="), copy=False)

    def csr(self, stem: str) -> sparse.csr_array | None:
        """The matrix in the parts `stem_data`, `stem_indices`, `stem_indptr` and `stem_shape`."""
        prefix = next((p for p in (f"{stem}_", f"{stem}_matrix.") if f"{p}indptr" in self.arrays), None)
        if prefix is None:
            return None
        data, indices, indptr, shape = (self.get(prefix + part) for part in ("data", "indices", "indptr", "shape"))
        with reading(self.path, f"a CSR matrix in {prefix}*"):
            matrix = sparse.csr_array((data, indices, indptr), shape=tuple(shape))
            matrix.check_format()
        return matrix

    def column(self, name: str, values: Any, nodes: int) -> Column:
        if values.shape[:1] != (nodes,):
            raise InputError(f"{self.path}: '{name}' has shape {values.shape}, and the graph has {nodes:,} nodes.")
        if values.ndim == 1:
            values = pa.array(values)
        return Column(name, values, self.path, np.arange(nodes), "node")


def from_arrays(named: Mapping[str, np.ndarray | None], path: Path, hints: Hints) -> RawGraph:
    arrays = _Arrays(named, path)
    label_name = hints.get("label") or arrays.find(_LABELS)
    if label_name is None:
        raise InputError(f"{path} has no array of labels among {listed(named, 20)}. Name it in the spec as `label`.")
    if isinstance(label_name, list):
        raise InputError(f"{path}: `label` names one array. Save several labels as its columns.")
    labels = _labels(arrays, label_name, hints)
    nodes = len(labels.rows)
    source, target, weights = _edges(arrays, nodes, hints)

    columns = [labels]
    if (matrix := arrays.csr("attr")) is not None:
        columns.append(arrays.column("attr", _numeric(matrix, f"{path}: 'attr'"), nodes))
    elif name := arrays.find(_FEATURES):
        columns.append(arrays.column(name, _numeric(arrays.get(name), f"{path}: '{name}'"), nodes))

    id_name = hints.get("id") or arrays.find(tuple(name for name in _IDS if named.get(name) is not None))
    ids = unique_ids(arrays.column(id_name or "id", arrays.get(id_name) if id_name else np.arange(nodes), nodes))
    masks = _masks(arrays, nodes)
    notes = ["edge weights are used, divided by their mean"] if weights is not None else []
    if arrays.unused:
        notes.append(f"arrays not used: {listed(arrays.unused)}")
    splits = {PUBLIC: from_masks(masks, str(path))} if masks else {}
    guesses = {"label": label_name} | ({"label_type": "multi"} if labels.is_nested else {})
    return RawGraph(path, ids, source, target, weights, columns, splits=splits, guesses=guesses, notes=notes)


def _numeric(matrix: Matrix, where: str) -> Matrix:
    if matrix.dtype.kind not in "biuf" or matrix.ndim not in (1, 2):
        raise InputError(f"{where} holds {matrix.dtype} in shape {matrix.shape}. Features are numbers, a row a node.")
    return matrix[:, None] if matrix.ndim == 1 else matrix


def _labels(arrays: _Arrays, name: str, hints: Hints) -> Column:
    """One value a node, from a list or from rows of flags. Among class numbers, a negative one means no label."""
    labels, kind = np.atleast_1d(arrays.get(name)), stated_label_type(hints)
    if labels.ndim == 2 and labels.shape[1] > 1 and labels.dtype.kind in "biuf":
        counts = np.count_nonzero(labels, axis=1)
        as_classes = kind == "class" or name in hints.get("categorical", ())
        if are_flags(labels) and (kind == "multi" or (counts.max() > 1 and not as_classes)):
            names = arrays.arrays.get("class_names")
            is_named = names is not None and names.size == labels.shape[1]
            cells = as_lists_of_names(
                labels,
                arrays.get("class_names").ravel().astype(str).tolist() if is_named else numbered(labels.shape[1]),
            )
            return Column(name, cells, arrays.path, np.arange(len(labels)), "node")
        if (node := first((labels % 1 != 0).any(axis=1) | ((counts > 1) & (not as_classes)))) is not None:
            raise InputError(
                f"{arrays.path}: '{name}' gives node {node} amounts. Save one class or one number for each node, or "
                "a 0 or 1 for each of several labels."
            )
        if counts.max() > 1:
            combinations = np.array(["+".join(map(str, np.flatnonzero(row))) for row in labels])
            return arrays.column(name, combinations, len(labels))
        labels = np.where(counts, labels.argmax(axis=1), -1)
    column = arrays.column(name, labels.ravel(), len(labels))
    if labels.dtype.kind not in "iuf" or "unlabelled" in hints or set(np.unique(labels)) == {-1, 1}:
        return column
    labels = labels.ravel()
    if kind == "number" or (kind is None and (labels[np.isfinite(labels)] % 1).any() and len(np.unique(labels)) > 2):
        return column
    known = labels >= 0
    class_names = arrays.arrays.get("class_names")
    if class_names is not None and labels.dtype.kind != "f" and labels.max(initial=0) < class_names.size:
        labels = arrays.get("class_names").ravel().astype(str)[np.where(known, labels, 0)]
    return replace(column, values=pa.array(labels, mask=~known))


def _edges(arrays: _Arrays, nodes: int, hints: Hints) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    path = arrays.path
    weights = None
    if (matrix := arrays.csr("adj")) is not None:
        name, entries = "adj", matrix.tocoo()
        pairs, weights = np.column_stack([entries.row, entries.col]), entries.data
    elif name := arrays.find(_EDGES) or "":
        pairs = arrays.get(name)
        if pairs.ndim != 2 or 2 not in pairs.shape or pairs.dtype.kind not in "iuf":
            raise InputError(f"{path}: '{name}' has shape {pairs.shape}, and must hold pairs of node numbers.")
        if pairs.shape[0] == 2 and (pairs.shape[1] != 2 or name == "edge_index"):
            pairs = pairs.T
    else:
        raise InputError(f"{path} has no edges among {listed(arrays.arrays, 20)}. Add 'edges', or the parts 'adj_*'.")
    if (edge := first(((pairs < 0) | (pairs >= nodes) | (pairs != np.floor(pairs))).any(axis=1))) is not None:
        raise InputError(
            f"{path}: '{name}', edge {edge}: {pairs[edge].tolist()} is not two of the nodes 0 to {nodes - 1}."
        )

    if weight_name := hints.get("weight", arrays.find(_WEIGHTS)):
        name, weights = weight_name, arrays.get(weight_name).ravel()
    if weights is None or not hints.get("weight", True) or (weights == 1).all():
        return pairs[:, 0], pairs[:, 1], None
    if len(weights) != len(pairs) or weights.dtype.kind not in "biuf":
        raise InputError(f"{path}: '{name}' is not one number for each of the {len(pairs):,} edges.")
    if (edge := first(~np.isfinite(weights) | (weights < 0))) is not None:
        raise InputError(
            f"{path}: '{name}', edge {edge}: {weights[edge]} is not a finite weight of 0 or more. "
            "Mend it, or state `weight: false` to use none."
        )
    return pairs[:, 0], pairs[:, 1], weights.astype(np.float64)


def _masks(arrays: _Arrays, nodes: int) -> dict[int, np.ndarray]:
    """Each part's flags (repeats, nodes), from masks that lie either way or from lists of node numbers."""
    masks = {}
    for name in arrays.arrays:
        part = part_of_mask(name.replace("idx", "").replace("index", "").replace("indices", ""))
        if part is None:
            continue
        array = np.atleast_2d(arrays.get(name))
        if array.ndim == 2 and nodes in array.shape and np.isin(array, (0, 1)).all():
            masks[part] = (array if array.shape[1] == nodes else array.T).astype(bool)
        elif array.ndim == 2 and array.dtype.kind in "iu" and ((array >= 0) & (array < nodes)).all():
            masks[part] = np.zeros((len(array), nodes), bool)
            np.put_along_axis(masks[part], array, True, axis=1)
        else:
            raise InputError(f"{arrays.path}: '{name}' is neither a mask of the {nodes:,} nodes nor a list of them.")
    return masks
