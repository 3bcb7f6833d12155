"""Edges as lists: each line has a node and then its neighbours, or in SIF a node, a type and the neighbours."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Hints, Table, first, stated, undecided, word
from gearflow.data.formats.grid import Grid
from gearflow.data.formats.layouts.nodes import Nodes
from gearflow.data.formats.lines import read_rows
from gearflow.data.formats.matching.ends import id_column
from gearflow.data.formats.matching.ids import all_match
from gearflow.errors import InputError

ADVICE = "If each row is a node and its neighbours, state `layout: neighbours`."
LACKING = "If each row lists one node's neighbours, begin it with that node's id, and give each node one row."
_BEFORE_COLON = r"(?m)^([^\n]+?)[ \t]*:(?:[ \t]+|$)"


@dataclass(frozen=True)
class Lines:
    """The cells of each line that has any."""

    path: Path
    cells: pa.ListArray
    rows: np.ndarray
    marked: bool = False
    """A colon sets each line's first cell apart."""
    unit: str = "row"

    @property
    def lengths(self) -> np.ndarray:
        return np.asarray(pc.list_value_length(self.cells))

    @property
    def heads(self) -> pa.Array:
        return pc.list_element(self.cells, 0)

    def where(self, flags: np.ndarray) -> "Lines":
        return self if flags.all() else replace(self, cells=self.cells.filter(flags), rows=self.rows[flags])

    def column(self, at: int) -> pa.Array:
        return pc.list_slice(self.cells, at, at + 1).flatten()

    def edges(self, start: int = 1) -> Table:
        """An edge from each line's first cell to every cell from `start` on."""
        others = pc.list_slice(self.cells, start)
        line = np.asarray(pc.list_parent_indices(others))
        if not len(line):
            raise InputError(f"{self.path} lists no node with a neighbour. Export it again.")
        ends = {"source": self.heads.take(line), "target": others.flatten()}
        columns = [Column(name, ids, self.path, self.rows[line], self.unit) for name, ids in ends.items()]
        return Table(self.path, columns)


def _lines(path: Path, text: str, delimiter: str | None, marked: bool = False) -> Lines:
    cells, rows, _ = read_rows(text, delimiter)
    lines = Lines(path, cells, rows, marked)
    return lines.where(lines.lengths > 0)


def lines_of_text(path: Path, text: str, nodes: Nodes) -> Lines:
    """Cut the lines in the way that makes most cells ids, since `a: b, c` and `a<tab>b,c` mix their separators."""
    top = "\n".join(text[:50_000].split("\n")[:100])
    has_colons = 2 * len(re.findall(r"(?m)^[^#%\n]+:", top)) > len(re.findall(r"(?m)^[^#%\n]", top))
    ways: list[Callable[[str], Lines]] = [
        lambda text: _lines(path, text, None),
        lambda text: _lines(path, re.sub(r"[,;|\[\]']", " ", text), " "),
    ]
    if has_colons:
        ways += [
            lambda text: _lines(path, re.sub(_BEFORE_COLON, r"\1 ", text), " ", marked=True),
            lambda text: _lines(path, re.sub(_BEFORE_COLON, r"\1,", text), ",", marked=True),
            lambda text: _lines(path, re.sub(r"[:,;|\[\]']", " ", text), " ", marked=True),
        ]

    def found(way: Callable[[str], Lines]) -> float:
        lines = way(top)
        return nodes.share(lines.cells.flatten()) + nodes.share(lines.heads)

    return max(ways, key=found)(text)


def lines_of_grid(grid: Grid) -> Lines:
    width, height = len(grid.columns), len(grid.rows)
    cells = pa.concat_arrays(grid.columns).take(np.arange(width * height).reshape(width, height).T.ravel())
    filled = np.asarray(pc.not_equal(cells, ""))
    offsets = np.r_[0, filled.reshape(height, width).sum(axis=1).cumsum()].astype(np.int32)
    return Lines(grid.path, pa.ListArray.from_arrays(offsets, cells.filter(filled)), grid.rows)


def read_sif(path: Path, text: str) -> Table:
    """Where there are tabs, names may hold spaces. A line of one name is a node with no edge."""
    return sif_edges(_lines(path, text, "\t" if "\t" in text else " "))


def sif_edges(lines: Lines) -> Table:
    if (at := first(lines.lengths == 2)) is not None:
        raise InputError(
            f"{lines.path}, row {lines.rows[at]} has two cells. In SIF a row is a node, a type of edge and the nodes "
            "that it leads to. Add the missing cell."
        )
    return lines.edges(start=2)


def is_sif(lines: Lines, nodes: Nodes) -> bool:
    types, targets = lines.column(1), pc.list_slice(lines.cells, 2).flatten()
    return not (lines.lengths == 2).any() and nodes.share(types) == 0 and nodes.share(targets) >= 0.9


def below_titles(lines: Lines, nodes: Nodes, header: bool | None) -> tuple[Lines, list[str]]:
    """The lines less a first one that has no id, and that line's cells."""
    top = lines.cells[0].as_py() if len(lines.rows) else []
    if header is None:
        header = (
            bool(top)
            and not top[0].isdigit()
            and (nodes.share(top[1:] or top) == 0)
            and (nodes.share(top[:1]) == 0 or word(top[0]) in names.IN_HEADERS or len(top) > 2)
        )
    return (lines.where(np.arange(len(lines.rows)) > 0), top) if header and top else (lines, [])


def names_two_ends(header: list[str]) -> bool:
    return any({*pair} <= {*map(word, header)} for pair in names.ENDS)


def could_be_lists(lines: Lines, nodes: Nodes) -> bool:
    """No node begins two lines, and nearly every cell is an id."""
    return len(lines.heads.unique()) == len(lines.rows) > 1 and nodes.share(lines.cells.flatten()) >= 0.9


def lack_their_nodes(lines: Lines, nodes: Nodes) -> bool:
    """About one list for each node, and yet many begin alike: their first cells are neighbours too."""
    count = len(lines.rows)
    one_each = 0.8 * min(nodes.sizes) <= count <= max(nodes.sizes)
    return one_each and lines.lengths.max() > 2 and len(lines.heads.unique()) < 0.9 * count


def vary_in_length(lines: Lines) -> bool:
    """More than an edge table would, in which some cells are missing."""
    widths = Counter(lines.lengths.tolist())
    if max(widths) < 3 or len(widths) < 2:
        return False
    if not all_match(lines.cells.flatten()[:1000], r"^\d+$"):
        return True
    return max(widths.values()) <= 0.9 * len(lines.rows) and (len(widths) > 2 or min(widths) > 3)


def refuse_even_lists(lines: Lines, header: list[str], nodes: Nodes) -> None:
    """As many neighbours for every node look just like an edge table with more columns."""
    width = int(lines.lengths.max())
    if width < 3 or len({re.sub(r"\d+$", "", word(name)) for name in header[1 - width :]}) > 1:
        return
    distinct = [len(lines.column(at).unique()) for at in range(1, width)]
    repeats = np.mean([len(set(cells[1:])) < len(cells[1:]) for cells in lines.cells[:200].to_pylist()])
    every_node = len(lines.rows) in nodes.sizes and nodes.share(lines.cells.flatten()) == 1
    if 2 * distinct[1] < distinct[0] or repeats > 0.1 or not (every_node or (len(lines.rows) > 10 and width > 3)):
        return
    raise undecided(
        f"{lines.path}: each row could be a node and its neighbours, or one edge with more columns. State "
        "`layout: neighbours`, or the two ends, as in `source: 1` and `target: 2`.",
        {"layout": "neighbours"} if width > 3 else None,
    )


def from_list_column(table: Table, nodes: Nodes, hints: Hints) -> Table | None:
    """The edges of a table whose second column has several ids in a cell, as in `[2, 5]` or `2;5`."""
    if len(table.columns) < 2:
        return None
    source, target = (
        stated(table.columns, key, hints[key], table.path) if key in hints else table.columns[at]
        for at, key in enumerate(("source", "target"))
    )
    own = [column for column in table.columns if table.path == nodes.cells.path and lists_own_ids(column, nodes)]
    if len(own) == 1 and "target" not in hints:  # one table has the nodes and their neighbours
        target = own[0]
        source = source if "source" in hints else id_column(table, [], hints, {})
    if source.is_nested or source is target:
        return None
    if (
        not target.is_nested
        and target not in own
        and not (holds_lists(target.sample(1000), nodes) and nodes.share(source.sample(1000)) > 0.5)
    ):
        return None
    lists = target.values if target.is_nested else _split(target.text())
    if not hasattr(lists.type, "value_type"):
        return None
    line = np.flatnonzero(lists.is_valid())[np.asarray(pc.list_parent_indices(lists.drop_null()))]
    if not len(line):
        raise InputError(f"{table.path} lists no node with a neighbour. Export it again.")
    ends = [
        replace(source.take(line), name="source", number=1),
        replace(target, name="target", values=lists.flatten(), rows=target.rows[line], number=2),
    ]
    return replace(table, columns=ends, has_header=True)


def holds_lists(cells: pa.Array, nodes: Nodes) -> bool:
    """Whether the cells are lists of ids, rather than ids with a space or a comma in them."""
    if not pc.any(pc.match_substring_regex(cells, r"[\s,;|\[]")).as_py():
        return False
    whole = nodes.share(cells.filter(pc.not_equal(cells, "")))
    return whole < 1 and nodes.share(_split(cells).flatten()) >= max(0.9, whole)


def lists_own_ids(column: Column, nodes: Nodes) -> bool:
    """Whether a column of the node table has several of its ids in a cell."""
    if column.is_nested:
        return False
    cells = column.sample(1000)
    lists = _split(cells)
    items, lengths = lists.flatten(), np.asarray(lists.value_lengths())
    varied = len(items.unique()) > min(len(cells) / 4, 100) and lengths.min() < lengths.max()
    return bool(varied and 10 * (lengths > 1).sum() > len(cells) and nodes.share(items) >= 0.9)


def _split(cells: pa.Array) -> pa.ListArray:
    cells = pc.utf8_trim(cells, "[](){} ")
    has_marks = pc.any(pc.match_substring_regex(cells, "[,;|]")).as_py()
    lists = pc.split_pattern_regex(cells, "[,;|]" if has_marks else r"\s+")
    items = pc.utf8_trim(lists.flatten(), " '\"")
    filled = np.asarray(pc.not_equal(items, ""))
    return pa.ListArray.from_arrays(np.r_[0, filled.cumsum()].astype(np.int32)[lists.offsets], items.filter(filled))
