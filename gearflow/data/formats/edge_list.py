"""A graph given as its edges alone. Its nodes are whatever they name."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns import names
from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Ambiguous, Column, Hints, Table, listed, setting, stated, word
from gearflow.data.formats.joining import join
from gearflow.data.formats.layouts.adjacency import Adjacency
from gearflow.data.formats.layouts.edge_file import open_edges
from gearflow.data.formats.layouts.nodes import Nodes
from gearflow.data.formats.matching.ends import choose_columns
from gearflow.data.formats.matching.ids import all_match, counted
from gearflow.data.formats.matching.newer import guesses_of
from gearflow.data.formats.matching.titles import are_one_kind, is_measure, may_name_nodes
from gearflow.data.formats.opening import kind
from gearflow.data.formats.tables import without_comments
from gearflow.data.graph import Graph
from gearflow.errors import InputError

_SHOW_THEIR_LAYOUT = (".npy", ".npz", ".sif", ".json")
_FEW = 10
"""So few rows may differ by chance, and so few values may be types of edge."""


def read_edge_list(path: Path, hints: Hints, like: Graph | None) -> RawGraph:
    older = guesses_of(like)
    edges, ends = open_pairs(path, hints, older)
    for end in ends:
        if all_match(end.text(), "^$"):
            raise InputError(f"{path}: column '{end.name}' is empty. Fill it in, or state `source` and `target`.")
    # An accent may be written in two ways, and no node table says which is meant.
    edges.columns = [replace(column, values=column.wording()) if column in ends else column for column in edges.columns]
    if (other := hints.get("second_kind", older.get("second_kind"))) and other in (ends[0].name, str(ends[0].number)):
        own = ends[1]
    else:
        own = ends[0]
    chosen = {"source": ends[0].name, "target": ends[1].name, "id": own.name, "unknown_ids": "add", "numbering": "ids"}
    raw = join(edges, _nodes_in([replace(own, values=own.wording())]), {**hints, **chosen}, older)

    # By their ids, so that the order of the rows counts for nothing. Whole numbers then ascend.
    keys = pa.table({"length": pc.utf8_length(raw.ids), "id": raw.ids})
    order = np.asarray(pc.sort_indices(keys, [("length", "ascending"), ("id", "ascending")]))
    number = np.argsort(order)
    guesses = {key: value for key, value in raw.guesses.items() if key != "id"}
    if "layout" in hints or kind(path) in _SHOW_THEIR_LAYOUT:
        guesses = {key: value for key, value in guesses.items() if key not in ("source", "target")}
    notes = [note for note in raw.notes if not note.startswith("nodes: ")]
    notes.append("edges join '{source}' and '{target}'".format_map(raw.guesses))
    renumbered = {"ids": raw.ids.take(order), "source": number[raw.source], "target": number[raw.target]}
    return replace(raw, **renumbered, id_columns=[], guesses=guesses, notes=notes)


def open_pairs(path: Path, hints: Hints, older: Hints, ids: pa.Array | None = None) -> tuple[Table, list[Column]]:
    """The table of a file of edges, and its two ends. The nodes' `ids`, if they are known, tell a header from a row.

    Without a node file nothing tells lists of neighbours from a table, so text is a table unless `layout` is stated.
    """
    is_first_reading = ids is None and not older
    ids = pa.array([], pa.string()) if ids is None else ids
    known = Nodes(Table(path, [Column("id", ids, path, np.arange(len(ids)))]), {})
    as_table = {} if kind(path) in _SHOW_THEIR_LAYOUT else {"layout": "table"}
    layout, edges = open_edges(path, known, {**as_table, **hints}, older)
    if isinstance(edges, Adjacency):
        numbers = counted(1 if kind(path) == ".mtx" else 0, edges.size)
        edges = edges.table(edges.row_ids or numbers, edges.column_ids or numbers, hints)
    if layout != "table":
        return edges, edges.columns[:2]
    if len(edges.columns) > 1:
        edges = without_comments(edges, Table(path, edges.columns[1:2]))[0]
    given = [stated(edges.columns, key, hints[key], path) for key in ("source", "target") if key in hints]
    likely = given + [column for column in edges.columns if column not in given and _may_be_end(column, edges)]
    in_question = is_first_reading and edges.has_header and len(given) < 2 and len(edges) > _FEW
    of_rows = [column for column in likely[len(given) :] if in_question and _names_rows(column, likely)]
    left_out = of_rows if len(likely) - len(of_rows) > 1 else []
    likely = [column for column in likely if column not in left_out]
    nodes = _nodes_in(likely[:2] or edges.columns[:1])
    possible = replace(edges, columns=[column for column in edges.columns if column not in left_out])
    ends = list(choose_columns(possible, nodes, {**hints, "id": nodes.columns[0].name}, older)[1:])
    if in_question and not are_one_kind(ends[0].name, ends[1].name):
        _require_plain(ends, likely, of_rows)
    return edges, ends


def _names_rows(column: Column, likely: list[Column]) -> bool:
    """As an order's number does. The children in a tree never repeat either, but they are of the parents' kind."""
    text, others = column.text(), [other for other in likely if other is not column]
    if len(text.unique()) < len(text) or any(are_one_kind(column.name, other.name) for other in others):
        return False
    by_chance = all_match(text, r"^\d+$") and may_name_nodes(column.name)
    return by_chance or not any(pc.is_in(other.text(), text).true_count for other in others)


def _require_plain(ends: list[Column], likely: list[Column], of_rows: list[Column]) -> None:
    """Ask, where only their place speaks for two columns."""
    rivals = [each for each in likely if each not in ends and may_name_nodes(each.name)]
    if unrepeated := [end.name for end in ends if end in of_rows]:
        problem = f"no value of {listed(unrepeated)} repeats, so it may name the rows and not an end of the edges"
    elif rivals := [each for each in rivals if len(each.text().unique()) > _FEW]:
        problem = f"the columns {listed(each.name for each in (*ends, *rivals))} could each be an end of the edges"
    else:
        return
    chosen = {"source": ends[0].name, "target": ends[1].name}
    example = " and ".join(setting(key, name) for key, name in chosen.items())
    raise Ambiguous(f"{ends[0].path}: {problem}. State the ends, as in {example}.", chosen)


def _may_be_end(column: Column, edges: Table) -> bool:
    if len(edges.columns) == 2:
        return True
    numbers_rows = edges.has_header and word(column.name) in (*names.ROW_NUMBER, "id", "edgeid")
    return not (column.is_nested or numbers_rows or is_measure(column.name) or all_match(column.text(), "^$"))


def _nodes_in(ends: list[Column]) -> Table:
    ids = pa.concat_arrays([end.text() for end in ends]).unique()
    ids = ids.filter(pc.not_equal(ids, ""))
    return Table(ends[0].path, [Column(ends[0].name, ids, ends[0].path, np.arange(len(ids)))])
