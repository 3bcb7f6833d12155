"""Choosing the reader for a user's files."""

from collections.abc import Mapping
from pathlib import Path

from gearflow.catalogue.datasets import Dataset, for_links, lacks_labels
from gearflow.data.columns.assemble import RawGraph, assemble
from gearflow.data.columns.column import Hints
from gearflow.data.formats.arrays import read_archive
from gearflow.data.formats.edge_list import read_edge_list
from gearflow.data.formats.matching.exports import without_bookkeeping
from gearflow.data.formats.matching.newer import require_weights, without_new_weights
from gearflow.data.formats.opening import kind
from gearflow.data.formats.tables import read_tables
from gearflow.data.formats.whole.markup import read_gexf, read_gml, read_graphml
from gearflow.data.formats.whole.matlab import read_matlab
from gearflow.data.formats.whole.node_link import read_node_link
from gearflow.data.formats.whole.pajek import read_pajek
from gearflow.data.graph import Graph
from gearflow.errors import InputError


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    files, hints = dataset.files, (for_links(dataset) if lacks_labels(dataset) else dataset).hints
    raw = _raw(files, without_new_weights(hints, like), like)
    require_weights(raw, files.get("edges") or files["file"], hints, like)
    return assemble(raw if like else without_bookkeeping(raw, hints), hints, like)


def is_whole_graph(path: Path) -> bool:
    """Whether its name is that of a file for the key `file`."""
    return kind(path) in (*_WHOLE_GRAPH, ".xlsx")


def _raw(files: Mapping[str, Path], hints: Hints, like: Graph | None) -> RawGraph:
    if files.keys() == {"edges"}:
        return read_edge_list(files["edges"], hints, like)
    if "file" not in files:
        return read_tables(files, hints, like)
    path = files["file"]
    if kind(path) == ".xlsx":
        return read_tables({"edges": path, "nodes": path}, hints, like)
    if like is not None:  # the model needs its columns, though they may describe a drawing
        hints = {**hints, "keep": [*hints.get("keep", ()), *(known["name"] for known in like.encoding["features"])]}
    reader = _WHOLE_GRAPH.get(kind(path))
    if reader is None:
        raise InputError(
            f"{path} is not a whole graph, which ends in {', '.join(_WHOLE_GRAPH)} or .xlsx. "
            "Give tables as `edges` and `nodes`, and a table of molecules as `graphs`."
        )
    return reader(path, hints)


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
}
