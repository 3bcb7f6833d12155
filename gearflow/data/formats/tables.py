"""A graph given as a file of edges, a file of nodes and perhaps a file of features."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array

from gearflow.data.columns import names
from gearflow.data.columns.column import Hints, Table, called
from gearflow.data.formats.grid import Grid
from gearflow.data.formats.joining import Joined, join
from gearflow.data.formats.layouts.adjacency import Adjacency
from gearflow.data.formats.layouts.edge_file import mentions, open_edges
from gearflow.data.formats.layouts.feature_file import add_features
from gearflow.data.formats.layouts.headers import below_header, header_doubt, with_header
from gearflow.data.formats.layouts.neighbours import lists_own_ids
from gearflow.data.formats.layouts.nodes import Nodes, open_nodes
from gearflow.data.formats.matching import numbering
from gearflow.data.formats.matching.ends import id_column
from gearflow.data.formats.matching.exports import own_part
from gearflow.data.formats.matching.ids import counted, unique_ids
from gearflow.data.formats.matching.newer import edges_unchanged, guesses_of, rows_as_before
from gearflow.data.graph import Graph
from gearflow.errors import InputError

_IN_WORDS = {
    "rows": "a row of sources and a row of targets",
    "matrix": "an adjacency matrix",
    "neighbours": "lists of neighbours",
    "sif": "SIF",
}


def read_tables(files: Mapping[str, Path], hints: Hints, like: Graph | None = None) -> Joined:
    if guesses_of(like).get("id") is False:
        hints = {"id": False, **hints}
    node_file = open_nodes(files["nodes"], hints)
    if not node_file.header_in_doubt:
        return _read(files, node_file, hints, like)

    def below_first_row() -> Joined | None:
        stated = with_header(hints, "nodes", True)
        with suppress(InputError):
            return _read(files, open_nodes(files["nodes"], stated), stated, like)
        return None

    # Only the other files can tell a header from a row, by fitting one reading alone.
    try:
        whole = _read(files, node_file, with_header(hints, "nodes", False), like)
    except InputError:
        if (shorter := below_first_row()) is None:
            raise
        if "numbering" in hints or shorter.guesses.get("numbering") != "from-1":  # else node 0 may just lack edges
            return shorter
    else:
        extra = 0 if whole.guesses["id"] else len(whole.ids) - whole.added - 1
        if extra in whole.source or extra in whole.target or below_first_row() is None:
            return whole
    raise header_doubt(
        files["nodes"],
        "nodes",
        "its first line counts from 0, as the header that pandas writes does, and the edges fit with or without it",
    )


def _read(files: Mapping[str, Path], node_file: Nodes, hints: Hints, like: Graph | None) -> Joined:
    older = guesses_of(like)
    if node_file.only_labels:
        hints = {**hints, "id": False}
    layout, edges = open_edges(files["edges"], node_file, hints, older)

    def is_node(row: list[str]) -> bool:
        if isinstance(edges, Table):
            return mentions(edges, row[0], 2)
        return edges.row_ids is not None and pc.index(edges.row_ids, row[0]).as_py() >= 0

    nodes = own_part(below_header(node_file.cells, "nodes", hints, is_node), "nodes")
    stated, notes = dict(hints), []
    is_matrix = isinstance(edges, Adjacency)
    if isinstance(edges, Adjacency):
        if edges.row_ids is None or edges.column_ids is None:
            ids, how = _ids_of_rows(edges, nodes, hints, like)
            what = "the matrix has no ids, and is" if layout == "matrix" else "the lists begin with no id, and are"
            notes.append(f"{what} matched to nodes by {how} order")
            stated["numbering"] = hints.get("numbering", "from-0") if hints.get("id") is False else "ids"
            edges = edges.table(ids, ids, hints)
        else:
            edges = edges.table(edges.row_ids, edges.column_ids, hints)
        stated["weight"] = len(edges.columns) > 2 and "weight"
    elif isinstance(node_file.cells, Grid):
        edges, nodes = without_comments(edges, nodes)
    if layout == "neighbours" and files["edges"] == files["nodes"]:
        nodes = replace(nodes, columns=[each for each in nodes.columns if not lists_own_ids(each, node_file)])
    if layout != "table":
        stated |= {"source": "source", "target": "target"}

    raw = join(edges, nodes, stated, older)
    ids_from = f"ids are from '{raw.guesses['id']}', and " if raw.guesses["id"] else ""
    if layout == "table":
        raw.notes.append(ids_from + "edges join '{source}' and '{target}'".format_map(raw.guesses))
    else:
        raw.notes += [f"{ids_from}the edges are read as {_IN_WORDS[layout]}", *notes]
        unstated = ("source", "target", "weight") if is_matrix else ("source", "target")
        raw.guesses = {key: value for key, value in raw.guesses.items() if key not in unstated} | {"layout": layout}
    if like and raw.guesses["id"] and hints.get("numbering") in numbering.STARTS and not is_matrix:
        _follow_older_rows(raw, files["edges"], hints, like)
    if features := files.get("features", files["nodes"] if node_file.has_pairs else None):
        add_features(raw, features, hints, like)
    return raw


def _ids_of_rows(matrix: Adjacency, nodes: Table, hints: Hints, like: Graph | None) -> tuple[pa.Array, str]:
    """The id of each row of a matrix that has none, and by which order it was found."""
    if matrix.size != len(nodes):
        raise InputError(
            f"{matrix.path} is a matrix of {matrix.size:,} nodes with no ids, and {nodes.path} has {len(nodes):,}. "
            "Give one row for each node."
        )
    if hints.get("id") is False:
        return counted(numbering.STARTS.get(hints.get("numbering", ""), 0), len(nodes)), "row"
    column = id_column(nodes, [], hints, guesses_of(like))
    if "id" not in hints and not called([column], names.ID):
        numbering.refuse_table_without_ids(column, [])
    ids, key = unique_ids(column), "matrix_rows"
    rows = numbering.row_of_nodes(ids, nodes.path, matrix.path, key, hints, doubt_from_1=True)
    how = "id" if hints.get(key) == "id" else "row"
    if like and how == "row":
        before = rows_as_before(ids, like, matrix.path, key, hints, partial(edges_unchanged, matrix.entries, like))
        if (before != rows).any():
            rows, how = before, "the older version's"
    return ids.take(np.argsort(rows)), how


def _follow_older_rows(raw: Joined, path: Path, hints: Hints, like: Graph) -> None:
    """Edges that count the node table's rows may still count those of the older table."""
    entries = coo_array((np.ones(len(raw.source)), (raw.source, raw.target)), shape=(len(raw.ids),) * 2)
    rows = rows_as_before(raw.ids, like, path, "numbering", hints, partial(edges_unchanged, entries, like))
    if (rows != np.arange(len(rows))).any():
        node_of_row = np.argsort(rows)
        raw.source, raw.target = node_of_row[raw.source], node_of_row[raw.target]
        raw.notes.append("the edges are unchanged, and count the nodes in the older version's order")


def without_comments(edges: Table, nodes: Table) -> tuple[Table, Table]:
    """A whole row that begins with # is a comment, unless both files have such an id, as they would for hashtags."""
    if any(column.values.type != pa.string() for column in edges.columns):
        return edges, nodes
    edge_rows, node_rows = (np.asarray(pc.starts_with(table.columns[0].text(), "#")) for table in (edges, nodes))
    if edge_rows.any() or node_rows.any():
        cells = pa.concat_arrays([column.values for column in nodes.columns])
        tags = cells.filter(pc.starts_with(cells, "#"))
        if any(pc.is_in(column.values, tags).true_count for column in edges.columns):
            return edges, nodes
    return edges.without(edge_rows, "comments"), nodes.without(node_rows, "comments")
