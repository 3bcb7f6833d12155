"""Choosing the reader for a user's files."""

from pathlib import Path

from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns.assemble import RawGraph, assemble
from gearflow.data.columns.column import Hints
from gearflow.data.file_size import require_readable_size
from gearflow.data.formats.arrays import read_archive
from gearflow.data.formats.opening import kind
from gearflow.data.formats.tables import read_tables
from gearflow.data.formats.whole.markup import read_gexf, read_gml, read_graphml
from gearflow.data.formats.whole.matlab import read_matlab
from gearflow.data.formats.whole.node_link import read_node_link
from gearflow.data.formats.whole.pajek import read_pajek
from gearflow.data.graph import Graph
from gearflow.errors import InputError


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    files, hints = dataset.files, dataset.hints
    for path in files.values():
        require_readable_size(path)
    if "file" not in files:
        return assemble(read_tables(files, hints), hints, like)
    if like is not None:  # the model needs its columns, though they may describe a drawing
        hints = {**hints, "keep": [*hints.get("keep", ()), *(known["name"] for known in like.encoding["features"])]}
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
    ".gexf": read_gexf,
    ".json": read_node_link,
    ".cyjs": read_node_link,
    ".net": read_pajek,
    ".paj": read_pajek,
    ".mat": read_matlab,
    ".xlsx": _read_workbook,
}
