"""ogbn-arxiv from the Open Graph Benchmark (Hu et al., 2020), with its split by year."""

import gzip
import zipfile
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gearflow.data.builtin.plain import plain_graph
from gearflow.data.graph import PUBLIC, Graph, fixed_split
from gearflow.errors import InputError


def read(name: str, files: Mapping[str, Path]) -> Graph:
    path = files["arxiv.zip"]
    features = _member(path, "raw/node-feat", np.float32)
    labels = _member(path, "raw/node-label", np.int64).ravel()
    pairs = _member(path, "raw/edge", np.int64)
    parts = (_member(path, f"split/time/{part}", np.int64).ravel() for part in ("train", "valid", "test"))
    return plain_graph(pairs, features, labels, {PUBLIC: fixed_split(len(labels), *parts)}, directed=True)


def _member(path: Path, name: str, dtype: type) -> np.ndarray:
    """Members are read where they are. Nothing is extracted, so no name in the archive becomes a path."""
    member = f"arxiv/{name}.csv.gz"
    try:
        with zipfile.ZipFile(path) as archive, gzip.open(archive.open(member), "rt") as text:
            return np.loadtxt(text, dtype=dtype, delimiter=",", ndmin=2)
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, KeyError, ValueError) as error:
        raise InputError(f"{path}: cannot read {member}: {error}") from error
