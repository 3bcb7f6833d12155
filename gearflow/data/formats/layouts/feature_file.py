"""Features in a file of their own, with ids or without, dense or sparse."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Hints, Table, called, distinct_names, undecided, word
from gearflow.data.columns.encodings import MOST_INDICES
from gearflow.data.columns.lists import as_lists
from gearflow.data.columns.numbers import as_numbers
from gearflow.data.formats import matrix_market
from gearflow.data.formats.arrays import read_matrix
from gearflow.data.formats.grid import Grid
from gearflow.data.formats.joining import Joined
from gearflow.data.formats.layouts.headers import below_header, stated_header, with_header
from gearflow.data.formats.layouts.nodes import NOT_TEXT
from gearflow.data.formats.layouts.sparse_text import Entries, Pairs, read_pairs, sparse_matrix
from gearflow.data.formats.matching import numbering
from gearflow.data.formats.matching.ids import node_numbers, positions, unique_ids, whole_numbers, without_decimals
from gearflow.data.formats.matching.newer import guesses_of, rows_as_before
from gearflow.data.formats.opening import kind, open_table
from gearflow.data.graph import Graph, numbered
from gearflow.data.matrices import Matrix
from gearflow.data.on_disk import built
from gearflow.errors import InputError

_NAME = "features"
_COMPARED = 2_000


def add_features(raw: Joined, path: Path, hints: Hints, like: Graph | None) -> None:
    columns = _FeatureFile(raw, path, hints, like).columns()
    new_names = distinct_names(column.name for column in [*raw.columns, *columns])[len(raw.columns) :]
    raw.columns += [replace(column, name=name) for column, name in zip(columns, new_names, strict=True)]


@dataclass
class _FeatureFile:
    raw: Joined
    path: Path
    hints: Hints
    like: Graph | None

    @property
    def layout(self) -> str | None:
        return self.hints.get("feature_layout")

    @property
    def listed(self) -> int:
        """How many nodes the node table has."""
        return len(self.raw.ids) - self.raw.added

    def columns(self) -> list[Column]:
        suffix = kind(self.path)
        if suffix in (".npy", ".npz"):
            return [self._by_place(read_matrix(self.path))]
        if suffix in matrix_market.SUFFIXES:
            matrix = matrix_market.read_matrix_market(self.path)
            self._ids_of_rows(matrix.shape[0])
            if matrix.shape[1] > MOST_INDICES:
                raise InputError(f"{self.path} has {matrix.shape[1]:,} features, and the limit is {MOST_INDICES:,}.")
            return [self._by_place(matrix.tocsr(), doubt_from_1=True)]
        may_be_pairs = suffix not in NOT_TEXT and self.layout in (None, "pairs")
        if may_be_pairs and (pairs := read_pairs(self.path, self.hints, stated=bool(self.layout))):
            return [self._pairs(pairs)]
        cells = open_table(self.path, "features", self.hints)
        hints = with_header(self.hints, "features", True) if self._has_default_names(cells) else self.hints
        table = below_header(cells, "features", hints, lambda row: pc.index(self.raw.ids, row[0]).as_py() >= 0)
        self.raw.notes += [f"features: {note}" for note in table.notes]
        if self._is_triples(table):
            return [self._triples(table)]

        id_column = self._id_column(table)
        prefix = "" if table.has_header else f"{_NAME} "
        columns = [
            replace(c, name=prefix + c.name) for c in table.columns if id_column is None or c.name != id_column.name
        ]
        order = self._row_order(len(table), columns) if id_column is None else self._rows_by_id(id_column)
        return [column.take(order) for column in columns]

    def _has_default_names(self, cells: Grid | Table) -> bool:
        """A first row that counts from 0 is a data frame's header, if it is the one row too many."""
        if not isinstance(cells, Grid) or stated_header(self.hints, "features") is not None or self.layout == "triples":
            return False
        return cells.may_have_default_names and len(cells.rows) == self.listed + 1 != len(self.raw.ids)

    def _id_column(self, table: Table) -> Column | None:
        """The column that holds ids, if there is one."""
        single = [column for column in table.columns if not column.is_nested]
        if self.layout == "rows" or not single:
            return None
        if table.has_header and (named := called(single, (word(self.raw.id_columns[0].name), *names.ID))):
            return named
        leading = single[0]
        if (plain := without_decimals(leading.text())) is not None and len(plain.unique()) == len(plain) > 10:
            leading = replace(leading, values=plain) if (positions(plain, self.raw.ids) >= 0).all() else leading
        if self.layout == "ids" or len(table.columns) == 1:
            return leading if self.layout else None
        values = leading.text().unique()
        are_words = as_numbers(leading, {})[1].all()
        # Names that match no node are still ids, and must be refused: the rows' order may not be the nodes'.
        if are_words and len(values) == len(table) > 2:
            return leading
        if 2 * pc.is_in(values, self.raw.ids).true_count <= len(table):
            return None
        if are_words or len(table) not in (self.listed, len(self.raw.ids)):
            return leading
        if len(values) == len(table) and pc.all(pc.is_in(values, self.raw.ids)).as_py():
            return leading
        if len(values) <= 0.85 * len(table) and len(table) - len(values) > 1:
            return None  # whole numbers, of which many match an id by chance
        raise InputError(
            f"{self.path}: most of column '{leading.name}' are ids, but not each node's once. State "
            "`feature_layout: rows` if the file has no ids, or `feature_layout: ids` to be shown the wrong one."
        )

    def _rows_by_id(self, ids: Column) -> np.ndarray:
        unique_ids(ids)
        order = np.full(len(self.raw.ids), -1)
        order[node_numbers(ids, self.raw.ids, self.raw.path)] = np.arange(len(ids.rows))
        if absent := len(order) - len(ids.rows):
            self.raw.notes.append(f"nodes with no entry among the features, which are gaps there: {absent:,}")
        return order

    def _ids_of_rows(self, rows: int) -> pa.Array:
        """The nodes that a file without ids is about: those of the node table, or also those that edges added."""
        if rows not in (self.listed, len(self.raw.ids)):
            raise InputError(
                f"{self.path} has {rows:,} rows and no ids, and {self.raw.path} has {self.listed:,} nodes. "
                "Give one row for each node."
            )
        return self.raw.ids[:rows]

    def _row_order(self, rows: int, columns: Sequence[Column], doubt_from_1: bool = False) -> np.ndarray:
        """Which row of features without ids belongs to each node, or -1."""
        ids, key = self._ids_of_rows(rows), "feature_rows"
        order = numbering.row_of_nodes(ids, self.raw.path, self.path, key, self.hints, doubt_from_1=doubt_from_1)
        way = "id" if self.hints.get(key) == "id" else "row"
        if self.like and way == "row":
            agreement = partial(_unchanged, columns, self.like, self.hints)
            before = rows_as_before(ids, self.like, self.path, key, self.hints, agreement)
            if (before != order).any():
                order, way = before, "the older version's"
        self.raw.notes.append(f"features have no ids, and are matched to nodes by {way} order")
        return np.r_[order, np.full(len(self.raw.ids) - rows, -1)]

    def _by_place(self, matrix: Matrix, doubt_from_1: bool = False) -> Column:
        whole = Column(_NAME, matrix, self.path, np.arange(matrix.shape[0]))
        return self._in_order(matrix, self._row_order(matrix.shape[0], [whole], doubt_from_1))

    def _in_order(self, matrix: Matrix, order: np.ndarray) -> Column:
        """A node with no row has gaps in a dense matrix, and zeros in a sparse one."""
        lacks_rows = (order < 0).any()

        def dense_rows(rows: slice) -> np.ndarray:
            found = matrix[order[rows]]
            return np.where(order[rows, None] < 0, np.float32("nan"), found) if lacks_rows else found

        if isinstance(matrix, np.ndarray):
            return Column(_NAME, built((len(order), matrix.shape[1]), dense_rows), self.path, order)
        if lacks_rows:
            matrix = sparse.csr_array(sparse.vstack([matrix, sparse.csr_array((1, matrix.shape[1]))]))
        return Column(_NAME, matrix[order], self.path, order)

    def _sparse(self, entries: Entries, rows: int, layout: str) -> sparse.csr_array:
        start = self.hints.get("features_from", guesses_of(self.like).get("features_from"))
        known = self.like.encoding["features"] if self.like else ()
        width = next((encoding.get("width") for encoding in known if encoding["name"] == _NAME), None)
        matrix, start = sparse_matrix(entries, rows, start, width)
        self.raw.guesses |= {"feature_layout": layout, "features_from": start}
        self.raw.notes.append(f"features are read as {layout}, and numbered from {start}")
        return matrix

    def _pairs(self, pairs: Pairs) -> Column:
        leading = pairs.leading
        if leading and self.path != self.raw.path and 2 * len(leading.text().unique()) > max(pairs.lines, 4):
            order = self._rows_by_id(replace(leading, name="id"))
            return self._in_order(self._sparse(pairs.entries, pairs.lines, "pairs"), order)
        if leading and self.path != self.raw.path:
            self.raw.notes.append("features: the label that begins each line is not used")
        surplus = pairs.lines - self.listed
        rows = self.listed if 0 < surplus <= pairs.empty_at_end else pairs.lines
        return self._by_place(self._sparse(pairs.entries, rows, "pairs"))

    def _is_triples(self, table: Table) -> bool:
        """Triples repeat their nodes and come sorted, as the rows of a dense table of counts would not."""
        if self.layout:
            if self.layout == "triples" and len(table.columns) not in (2, 3):
                raise InputError(
                    f"{self.path} has {len(table.columns)} columns. `feature_layout: triples` needs a node, "
                    "a feature's number and perhaps a value."
                )
            return self.layout == "triples"
        if len(table.columns) not in (2, 3) or any(column.is_nested for column in table.columns):
            return False
        nodes, indices = (_plain(column).text() for column in table.columns[:2])
        features, owners = whole_numbers(indices), np.asarray(nodes.dictionary_encode().indices)
        could_be_nodes = (positions(nodes, self.raw.ids) >= 0).mean() > 0.5 or whole_numbers(nodes) is not None
        if features is None or not could_be_nodes or len(owners) - (owners.max() + 1) < max(2, 0.1 * len(owners)):
            return False
        if len(np.unique(np.column_stack([owners, features]), axis=0)) < len(table):
            return False
        named = table.has_header and re.match("feat|col|word|term|attr", word(table.columns[1].name))
        in_order = (np.diff(owners) >= 0).all() or (np.diff(features) >= 0).all()
        a_row_a_node = len(table) in (self.listed, len(self.raw.ids))
        before = guesses_of(self.like).get("feature_layout") == "triples"
        if before or (not a_row_a_node and (named or (in_order and len(table.columns) == 3))):
            return True
        if a_row_a_node and (not in_order or table.has_header or self.like or len(table) < 10):
            return False
        other = (
            "`feature_layout: rows` if each is one node's features" if a_row_a_node else "give one row for each node"
        )
        raise undecided(
            f"{self.path} has {len(table):,} rows, and {self.raw.path} has {self.listed:,} nodes. State "
            f"`feature_layout: triples` if each row is a node, a feature's number and a value, or {other}.",
            {"feature_layout": "triples"} if len(table) > 2 * self.listed else None,
        )

    def _triples(self, table: Table) -> Column:
        nodes, indices, *values = (_plain(column) for column in table.columns)
        start = self._first_node(nodes, indices)
        if start is None:
            owners, rows = node_numbers(nodes, self.raw.ids, self.raw.path), len(self.raw.ids)
        else:
            owners, rows = numbering.places(nodes, start, self.listed), self.listed
        matrix = self._sparse(Entries(owners, indices, values[0] if values else None), rows, "triples")
        return self._in_order(matrix, np.arange(rows)) if start is None else self._by_place(matrix, doubt_from_1=True)

    def _first_node(self, nodes: Column, indices: Column) -> int | None:
        """The number from which triples count the node table's rows, or None if they hold its ids."""
        choice, count, ids_from = self.hints.get("feature_rows"), self.listed, numbering.start_of_count(self.raw.ids)
        found, known = numbering.span([nodes]), positions(nodes.text(), self.raw.ids) >= 0
        if found is None or found[1] > count or found == (0, count):
            return None
        shown_start = 0 if found[0] == 0 else 1 if found[1] == count else None
        if shown_start is not None and (choice == "table" or not known.all()):
            return shown_start if choice or ids_from is not None or not known.any() else None
        if shown_start is not None or (choice != "table" and ids_from is None and known.all()):
            return None
        # Neither the first node nor the last has an entry. Features are mostly numbered as the nodes are.
        start = self.hints.get("features_from")
        if choice == "id" or (not choice and ids_from == (0 if pc.index(indices.text(), "0").as_py() >= 0 else 1)):
            return None
        if choice == "table" and start is not None:
            return start
        raise InputError(
            f"{self.path} names neither node 0 nor node {count:,}, so it may count from 0 or from 1. State "
            "`feature_rows: id` if it holds ids. If it counts the node table's rows, state `feature_rows: table` with "
            "`features_from: 0` or `features_from: 1`."
        )


def _plain(column: Column) -> Column:
    plain = without_decimals(column.text())
    return column if plain is None else replace(column, values=plain)


def _unchanged(columns: Sequence[Column], like: Graph, hints: Hints, older: np.ndarray) -> float:
    """The share of rows that have the numbers of these older nodes."""
    place = {name: at for at, name in enumerate(like.feature_names)}
    rows = np.arange(0, len(older), len(older) // _COMPARED + 1)
    blocks, places = [], []
    for column in columns:
        if column.is_matrix:
            block, block_names = column.values[rows], numbered(column.values.shape[1], f"{column.name} ")
        elif column.name in place and not column.is_nested:
            block, block_names = as_numbers(column.take(rows), hints)[0][:, None], [column.name]
        elif (lists := as_lists(column.take(rows), hints)) and lists.lengths.min() == lists.lengths.max() > 0:
            block = as_numbers(lists.items, hints)[0].reshape(len(rows), -1)
            block_names = numbered(block.shape[1], f"{column.name} ")
        else:
            continue
        if all(name in place for name in block_names):
            blocks.append(sparse.csr_array(block, dtype=np.float32))
            places += [place[name] for name in block_names]
    if not blocks:
        return 0
    now, before = sparse.csr_array(sparse.hstack(blocks)), sparse.csr_array(like.features[older[rows]][:, places])
    now.data, before.data = np.nan_to_num(now.data), np.nan_to_num(before.data)
    return float(np.mean(((now != before).sum(axis=1) == 0) & (older[rows] >= 0)))
