"""Choosing the reader for a user's files."""

from pathlib import Path

from gearflow.errors import InputError
from gearflow.graphs.graph import Graph
from gearflow.graphs.own.arrays import read_archive
from gearflow.graphs.own.assemble import RawGraph, assemble
from gearflow.graphs.own.column import Hints
from gearflow.graphs.own.markup import read_gml, read_graphml
from gearflow.graphs.own.opening import kind
from gearflow.graphs.own.tables import read_tables
from gearflow.spec.study import Dataset


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    files, hints = dataset.files, dataset.hints
    if "file" not in files:
        return assemble(read_tables(files, hints), hints, like)
    reader = _WHOLE_GRAPH.get(kind(files["file"]))
    if reader is None:
        raise InputError(
            f"{files['file']} is not a whole graph, which ends in {', '.join(_WHOLE_GRAPH)}. "
            "Give tables as `edges` and `nodes`."
        )
    return assemble(reader(files["file"], hints), hints, like)


def _read_workbook(path: Path, hints: Hints) -> RawGraph:
    return read_tables({"edges": path, "nodes": path}, hints)


_WHOLE_GRAPH = {
    ".npz": read_archive,
    ".graphml": read_graphml,
    ".xml": read_graphml,
    ".gml": read_gml,
    ".xlsx": _read_workbook,
}
