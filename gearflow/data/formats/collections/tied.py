"""A collection as tables of graphs, nodes and edges, which a column of graph ids ties together."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Hints, Table, called, first, listed, shown, stated, word
from gearflow.data.columns.encodings import Encoding
from gearflow.data.formats.collections.union import RawCollection, require_within_graphs, united
from gearflow.data.formats.layouts.headers import below_header
from gearflow.data.formats.matching.ids import positions, unique_ids, unknown_id, without_decimals
from gearflow.data.formats.matching.newer import guesses_of
from gearflow.data.formats.opening import open_table
from gearflow.data.graph import Graph
from gearflow.errors import InputError

_GRAPH_ID = ("graphid", "graph", "graphidx", "graphindex", "moleculeid", "molid", "moleculename", "gid")
_ROLES = ("graphs", "nodes", "edges")


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    hints = {**guesses_of(like), **dataset.hints}
    tables = [below_header(open_table(dataset.files[r], r, hints), r, hints, lambda _: False) for r in _ROLES]
    graphs, nodes, edges = tables
    of_node = _stated_or_usual(nodes, "graph_id", hints, _GRAPH_ID)
    tie = [word(of_node.name), *_GRAPH_ID]
    ids = called(graphs.columns, [*tie, *names.ID]) or stated(graphs.columns, "graph_id", of_node.name, graphs.path)
    known = unique_ids(_whole(ids))
    membership = _graphs_of(of_node, known, graphs.path)

    of_edge = called(edges.columns, tie)
    ends = _ends(edges, of_edge, hints)
    has_ids = hints.get("id") is not False
    node_ids = _stated_or_usual(nodes, "id", hints, names.ID) if has_ids else _row_numbers(of_node, membership)
    if of_edge is None:
        source, target = _nodes_of(ends, np.zeros(len(edges), int), node_ids, np.zeros(len(nodes), int), of_node.name)
        require_within_graphs(membership, source, target, ends[1])
    else:
        source, target = _nodes_of(ends, _graphs_of(of_edge, known, graphs.path), node_ids, membership, None)

    chosen = {"graph_id": of_node, "id": node_ids, "source": ends[0], "target": ends[1]}
    guesses: dict[str, str | bool] = {key: column.name for key, column in chosen.items()}
    guesses["id"] = has_ids and node_ids.name
    notes = [f"{role}: {note}" for role, table in zip(_ROLES, tables, strict=True) for note in table.notes]
    notes.append(f"'{of_node.name}' ties nodes to graphs, and edges join '{ends[0].name}' and '{ends[1].name}'")
    used = [ids, of_node, node_ids, of_edge, *ends]
    of_graphs, of_nodes, of_edges = (without_row_numbers([c for c in t.columns if c not in used]) for t in tables)
    raw = RawCollection(_whole(ids), membership, source, target, of_graphs, of_nodes, of_edges, (), guesses, notes)
    raw.paths = dataset.files
    _move_facts_of_graphs(raw, of_nodes, membership, like.encoding["features"] if like else None)
    _move_facts_of_graphs(raw, of_edges, membership[source], like.encoding["edge_features"] if like else None)
    return united(raw, dataset.hints, like)


def _move_facts_of_graphs(
    raw: RawCollection, columns: list[Column], graph_of_row: np.ndarray, before: Sequence[Encoding] | None
) -> None:
    """A column that has one value in each graph describes the graphs, and may well be their label.

    In a newer collection those stay that were features `before`, whatever their values.
    """
    first_row = np.full(len(raw.ids.rows), -1)
    first_row[graph_of_row[::-1]] = np.arange(len(graph_of_row))[::-1]
    is_evidence = (np.bincount(graph_of_row) > 1).sum() > 1  # graphs of one row show nothing
    for column in [column for column in columns if not column.is_nested]:
        repeats = called(raw.of_graphs, [word(column.name)])
        if before is None:
            codes = np.asarray(column.text().dictionary_encode().indices)
            if not ((repeats or (is_evidence and codes.any())) and (codes == codes[first_row[graph_of_row]]).all()):
                continue
            raw.notes.append(f"'{column.name}' of {column.path.name} has one value in each graph, and describes it")
        elif word(column.name) in (word(known["name"]) for known in before):
            continue
        columns.remove(column)
        if not repeats:
            raw.of_graphs.append(column.take(first_row))


def without_row_numbers(columns: Sequence[Column]) -> list[Column]:
    """A saved data frame's index, which may restart in each graph."""
    return [column for column in columns if not (column.number == 1 and word(column.name) in names.ROW_NUMBER)]


def _stated_or_usual(table: Table, key: str, hints: Hints, usual: Sequence[str]) -> Column:
    if key in hints:
        return stated(table.columns, key, hints[key], table.path)
    if column := called(table.columns, usual):
        return column
    raise InputError(
        f"{table.path}: state which of the columns {listed(column.name for column in table.columns)} is the `{key}`"
        + (", or `id: false` if edges count each graph's nodes from 0." if key == "id" else ".")
    )


def _ends(edges: Table, of_edge: Column | None, hints: Hints) -> list[Column]:
    others = without_row_numbers([column for column in edges.columns if column is not of_edge])
    by_name = (pair for pair in names.ENDS if all(called(others, [name]) for name in pair))
    usual = next(by_name, [word(column.name) for column in others] if len(others) == 2 else ("source", "target"))
    return [_stated_or_usual(edges, key, hints, [name]) for key, name in zip(("source", "target"), usual, strict=True)]


def _whole(ids: Column) -> Column:
    """A data frame may have written the ids of one table as 7.0, and those of another as 7."""
    whole = without_decimals(ids.text())
    return ids if whole is None else replace(ids, values=whole)


def _graphs_of(column: Column, ids: pa.Array, path: Path) -> np.ndarray:
    numbers = positions(_whole(column).text(), ids)
    if (position := first(numbers < 0)) is not None:
        advice = "Add the graph there, or delete this row."
        raise unknown_id(column, position, ids, path, int((numbers < 0).sum()), advice)
    return numbers


def _row_numbers(of_node: Column, membership: np.ndarray) -> Column:
    order = np.argsort(membership, kind="stable")
    within = np.arange(len(order)) - np.searchsorted(membership[order], membership[order])
    return Column("row number", pa.array(within[np.argsort(order)]), of_node.path, of_node.rows)


def _nodes_of(
    ends: Sequence[Column], of_edges: np.ndarray, ids: Column, of_nodes: np.ndarray, lacking: str | None
) -> list[np.ndarray]:
    """Each end's node, by its id and its graph. `lacking` is the column of graphs, if the edges do not have it."""
    distinct = _whole(ids).text().unique()

    def keys(column: Column, graphs: np.ndarray) -> np.ndarray:
        found = positions(_whole(column).text(), distinct)
        return np.where(found < 0, -1, graphs.astype(np.int64) * len(distinct) + found)

    known, rows = np.unique(keys(ids, of_nodes), return_index=True)
    if len(known) < len(of_nodes):
        repeat = np.setdiff1d(np.arange(len(of_nodes)), rows)[0]
        if lacking:
            raise ids.error(repeat, f"is an earlier node's id too, so {ends[0].path} needs a column {shown(lacking)}.")
        raise ids.error(repeat, "is the id of an earlier node of the same graph. Keep one, or state another `id`.")
    numbers = []
    for end in ends:
        wanted = keys(end, of_edges)
        place = np.minimum(np.searchsorted(known, wanted), len(known) - 1)
        if (position := first(known[place] != wanted)) is not None:
            raise end.error(position, f"is no node of this edge's graph in {ids.path}. Add it, or delete this row.")
        numbers.append(rows[place])
    return numbers
