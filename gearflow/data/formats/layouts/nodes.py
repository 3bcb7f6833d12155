"""The node file: a table, or only labels in the order of the nodes."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.catalogue.datasets import stated_label_type
from gearflow.data.columns import names
from gearflow.data.columns.column import Ambiguous, Column, Hints, Table, called, shown, word
from gearflow.data.columns.label_sets import are_flags, as_lists_of_names
from gearflow.data.formats.arrays import read_array
from gearflow.data.formats.grid import Grid
from gearflow.data.formats.layouts.headers import below_header, header_doubt, stated_header, with_header
from gearflow.data.formats.layouts.sparse_text import labels_before_pairs
from gearflow.data.formats.matching.ids import all_match, counted, mostly_distinct, without_decimals
from gearflow.data.formats.opening import kind, open_table, read_text
from gearflow.data.graph import numbered
from gearflow.data.matrices import dense
from gearflow.errors import InputError

NOT_TEXT = (".parquet", ".pq", ".xlsx", ".xlsm", ".json", ".npy", ".npz")
_SAMPLE = 5_000
_FLAG = r"^([01](\.0*)?(e\+0+)?|(?i:true|false))$"


@dataclass
class Nodes:
    """The node file before its header and its column of ids are known, for judging the edges by."""

    cells: Grid | Table
    hints: Hints
    only_labels: bool = False
    has_pairs: bool = False
    """Its lines go on with features, as `index:value` pairs."""
    header_in_doubt: bool = False
    """Its first row is read as a node, and may as well be a data frame's default names."""

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many nodes there may be."""
        table = below_header(self.cells, "nodes", self.hints, lambda _: False)
        return (len(table), len(table) + 1) if table.has_header and isinstance(self.cells, Grid) else (len(table),)

    @cached_property
    def _possible_ids(self) -> list[pa.Array]:
        if isinstance(self.cells, Grid):
            columns = self.cells.columns
        else:
            columns = [column.text() for column in self.cells.columns if not column.is_nested]
        numbered = self.only_labels or self.hints.get("id") is False or self.hints.get("numbering", "ids") != "ids"
        distinct = [text for text in (*columns[:20], *columns[20:][-3:]) if mostly_distinct(text[:_SAMPLE])]
        return [counted(0, max(self.sizes) + 1)] if numbered else distinct or columns[:1]

    def share(self, cells: pa.Array | list[str]) -> float:
        """The share of these cells that are ids, in the column where it is largest."""
        cells = pa.array(cells, pa.string()) if isinstance(cells, list) else cells
        if not len(cells):
            return 0
        cells = cells[:: len(cells) // _SAMPLE + 1]
        found = (pc.is_in(cells, ids.filter(pc.is_in(ids, cells))).true_count for ids in self._possible_ids)
        return max(found, default=0) / len(cells)


def open_nodes(path: Path, hints: Hints) -> Nodes:
    if kind(path) in (".npy", ".npz"):
        return Nodes(_label_array(path, hints), hints, only_labels=True)
    if kind(path) not in NOT_TEXT and (labels := labels_before_pairs(path, hints)) is not None:
        return Nodes(Table(path, [labels]), hints, only_labels=True, has_pairs=True)
    cells = open_table(path, "nodes", hints)
    if isinstance(cells, Grid) and cells.may_have_default_names and stated_header(hints, "nodes") is None:
        return replace(_from_cells(cells, with_header(hints, "nodes", False)), header_in_doubt=True)
    return _from_cells(cells, hints)


def _from_cells(cells: Grid | Table, hints: Hints) -> Nodes:
    path = cells.path
    if isinstance(cells, Grid) and len(cells.rows) == 1 and len(cells.columns) > 3:  # all labels on one line
        if len(set(cells.top[0])) == len(cells.columns):
            raise InputError(f"{path} has a header and no rows. Export it again.")
        cells = Grid(path, [pa.concat_arrays(cells.columns)], np.arange(1, len(cells.columns) + 1))
    if isinstance(cells, Grid) and (table := _one_hot(cells, hints)):
        return Nodes(table, hints, only_labels=len(table.columns) == 1)
    if len(cells.columns) > 1 or hints.get("id"):
        return Nodes(cells, hints)
    if isinstance(cells, Table):
        column = cells.columns[0]
        if column.is_nested or _are_ids(column.text(), column.name, hints):
            return Nodes(cells, hints)
        named = [replace(column, name="label")] if column.unit == "entry" and column.name == "features" else [column]
        return Nodes(replace(cells, columns=named), hints, only_labels=True)
    if _are_ids(cells.columns[0], cells.top[0][0], hints):
        return Nodes(cells, hints)
    return Nodes(_label_lines(cells, hints), hints, only_labels=True)


def _are_ids(cells: pa.Array, name: str, hints: Hints) -> bool:
    return "id" not in hints and (
        word(name) in names.ID or (mostly_distinct(cells) and stated_label_type(hints) != "number")
    )


def _one_hot(grid: Grid, hints: Hints) -> Table | None:
    """The ids, if there are any, and the labels, if every other column flags a class that no row shares with another.

    Rows with several flags may as well hold features, so they are labels only where that is stated.
    """
    if hints.get("label", "label") != "label" or not all(re.match(_FLAG, cell) for cell in grid.top[-1][1:]):
        return None
    table = below_header(grid, "nodes", hints, lambda _: False)
    start = 0 if all_match(table.columns[0].values, _FLAG) else 1
    ids, classes = table.columns[:start], table.columns[start:]
    if len(classes) < 2 or len(table) <= len(classes) or called(classes, names.LABEL):
        return None
    if not all(all_match(c.values, _FLAG) for c in classes) or not all(mostly_distinct(c.values) for c in ids):
        return None
    flags = np.column_stack([pc.match_substring_regex(column.values, "^[1Tt]") for column in classes])
    counts = flags.sum(axis=1)
    class_names = [column.name if table.has_header else str(at) for at, column in enumerate(classes)]
    if stated_label_type(hints) == "multi":
        labels, what = as_lists_of_names(flags, class_names), "a label each"
    elif counts.max() > 1 and not ids and not hints.keys() & {"id", "label", "label_type"}:
        raise Ambiguous(
            f"{grid.path} has no ids, and {len(classes)} columns of 0 and 1. If each is a label, state "
            "`label_type: multi`. If one is the label and the others are features, state `id: false` and `label`.",
            {"label_type": "multi"},
        )
    elif counts.max() != 1 or (counts.min() == 0 and len(classes) == 2):
        return None
    else:
        labels, what = pa.array(class_names).take(pa.array(flags.argmax(axis=1), mask=counts == 0)), "one-hot labels"
    notes = [*table.notes, f"{len(classes)} columns are read as {what}"]
    return replace(table, columns=[*ids, replace(classes[0], name="label", values=labels)], notes=notes)


def _label_array(path: Path, hints: Hints) -> Table:
    array = np.atleast_1d(dense(read_array(path, "labels")))
    if array.size != len(array) or not array.size:
        if array.ndim != 2 or not array.size or not are_flags(array):
            raise InputError(
                f"{path} has shape {array.shape}. An array under `nodes` holds one label for each node, or rows of "
                "0 and 1. Give features as `features`."
            )
        if stated_label_type(hints) == "multi" or (array.sum(axis=1) > 1).any():
            labels = as_lists_of_names(array, numbered(array.shape[1]))
        else:
            labels = pa.array(array.argmax(axis=1), mask=~(array == 1).any(axis=1))
    else:
        labels = pa.array(array.ravel())
    return Table(path, [Column("label", labels, path, np.arange(len(labels)), "node", number=1)])


def _label_lines(grid: Grid, hints: Hints) -> Table:
    """A label on each line. An empty line is a node without one, so it must keep its place."""
    cells, rows, name = grid.columns[0], grid.rows, "label"
    top, header = grid.top[0][0], stated_header(hints, "nodes")
    if header is None:
        header = grid.has_default_names or _is_header(top, cells[1:], grid.path, hints)
    if header:
        name, cells, rows = top, cells[1:], rows[1:]
    if not len(cells):
        raise InputError(f"{grid.path} has a header and no rows. Export it again.")
    if (plain := without_decimals(cells)) is not None:
        cells = plain

    start = grid.rows[0] + 1 if header else max([0, *(line.row for line in grid.above)]) + 1
    if kind(grid.path) in NOT_TEXT:
        empty = np.setdiff1d(np.arange(start if header else rows[0], rows[-1]), rows)
    else:
        lines = read_text(grid.path, hints).removesuffix("\n").split("\n")
        empty = np.array([row for row, line in enumerate(lines, 1) if row >= start and not line.strip(' \t"')], int)
    # An empty last line is more often the editor's than a node.
    empty = empty[:-1] if len(empty) and empty[-1] == rows[-1] + 1 and not lines[-1] else empty
    every_row = np.union1d(rows, empty)
    at = np.where(np.isin(every_row, rows), np.searchsorted(rows, every_row), -1)
    column = Column(name, cells.take(pa.array(at, mask=at < 0)).fill_null(""), grid.path, every_row, number=1)
    return Table(grid.path, [column])


def _is_header(top: str, below: pa.Array, path: Path, hints: Hints) -> bool:
    if pc.index(below, top).as_py() >= 0:
        return False
    if word(top) in (*names.LABEL, "category", word(str(hints.get("label", "label")))) and not top.isdigit():
        return True
    number = r"^(-?[\d.]+(e[-+]\d+)?|nan|NA)$"
    is_number = all_match(pa.array([top]), number)
    if all_match(below, number):
        return not is_number
    raise header_doubt(path, "nodes", f"the first line, {shown(top)}, may be a header or the only label of its class")
