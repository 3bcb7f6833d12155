"""The cells of a text file or a sheet, and finding the header among them."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from itertools import dropwhile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Table, distinct_names, shown, word
from gearflow.errors import InputError

TOP_ROWS = 40
_NUMBER = re.compile(r"[-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?")


class Ragged(InputError):
    """The rows differ in their number of cells, so the file is no table. It may still be lists."""


class Line(NamedTuple):
    """A line above the table: a remark, or one with another number of cells."""

    row: int
    cells: list[str]
    remark: bool


@dataclass
class Grid:
    """Columns of text, before it is known which row is the header. Empty rows and columns are left out."""

    path: Path
    columns: list[pa.Array]
    rows: np.ndarray
    above: list[Line] = field(default_factory=list)
    delimiter: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        filled = [np.asarray(pc.not_equal(column, "")) for column in self.columns]
        used = [position for position, flags in enumerate(filled) if flags.any()]
        if not used:
            raise InputError(f"{self.path} holds no rows. Export it again.")
        self.columns = self.columns[used[0] : used[-1] + 1]
        if not (flags := reduce(np.logical_or, filled)).all():
            self.columns, self.rows = [column.filter(flags) for column in self.columns], self.rows[flags]

    @cached_property
    def top(self) -> list[list[str]]:
        return [list(row) for row in zip(*(column[:TOP_ROWS].to_pylist() for column in self.columns), strict=True)]

    @cached_property
    def first_full_row(self) -> int:
        """The first row that is no title, as far as its empty cells tell."""
        most = max(sum(map(bool, row)) for row in self.top)
        full = (position for position, row in enumerate(self.top) if any(row[1:]) and 2 * sum(map(bool, row)) >= most)
        return next(full, 0)

    @property
    def may_have_default_names(self) -> bool:
        """Its first row is 0, or 0 and 1, or 0 to 2: a data frame's names for its columns, or else data."""
        return len(self.columns) <= 3 and len(self.rows) > 1 and _is_count(self.top[0]) and not self.has_default_names

    @property
    def has_default_names(self) -> bool:
        """Its first row counts from 0, and is no data: it is long, lacks an id, or stands over decimals."""
        row = self.top[0]
        if not _is_count(list(dropwhile(lambda cell: not cell, row))):
            return False
        has_point = ["." in cell for other in self.top[1:] for cell in other if cell]
        return len(row) > 3 or not row[0] or (bool(has_point) and all(has_point))

    def count(self, cell: str, columns: int, start: int = 0) -> int:
        """How often a cell occurs in the first few columns, from the row `start` on."""
        return sum(pc.equal(column[start:], cell).true_count for column in self.columns[:columns]) if cell else 0

    def table(self, header: bool | None, stated_names: Collection[str], is_data: Callable[[list[str]], bool]) -> Table:
        """The table below the header. `is_data` knows rows by their ids, and `header` overrules every guess."""
        if strays := [line for line in self.above if self._is_stray_row(line, is_data)]:
            return self._with_rows(strays).table(header, stated_names, is_data)
        words = names.IN_HEADERS | {word(name) for name in stated_names if not name.isdigit()}
        position = None if header is False else self._header_row(words, is_data)
        cells = self._header_above(words) if position is None and header is not False else None
        if header and position is None and cells is None:
            position = self.first_full_row
        if position is None:
            start = titles = self._titles_over_data(is_data)
        else:
            cells, start, titles = list(self.top[position]), position + 1, position
            cells[0] = cells[0].lstrip("#").strip()
        if start == len(self.rows):
            raise InputError(f"{self.path} has a header and no rows. Export it again.")

        titles += sum(not line.remark and ["", *line.cells] != cells for line in self.above)
        notes = [f"title rows skipped: {titles}"] if titles else []
        if cells is None:
            notes.append("read as having no header")
        column_names = distinct_names(cells or [""] * len(self.columns))
        rows, semicolons = self.rows[start:], self.delimiter == ";"
        columns = [
            Column(name, values[start:], self.path, rows, decimal=self.decimal, semicolons=semicolons, number=number)
            for number, (name, values) in enumerate(zip(column_names, self.columns, strict=True), 1)
        ]
        table = Table(self.path, columns, has_header=cells is not None, notes=notes)
        if position is None or all(map(_NUMBER.fullmatch, self.top[position])):  # numbers may recur as data
            return table
        return _without_repeats(table, self.top[position])

    def _is_stray_row(self, line: Line, is_data: Callable[[list[str]], bool]) -> bool:
        """A first edge with a space in it, above edges with tabs, is no title."""
        cells = " ".join(line.cells).split()
        fits = self.delimiter == "\t" and not line.remark and len(cells) == len(self.columns)
        return fits and all(is_data([cell] * len(cells)) for cell in cells[:2])

    def _with_rows(self, lines: list[Line]) -> "Grid":
        cells = zip(*(" ".join(line.cells).split() for line in lines), strict=True)
        columns = [pa.concat_arrays([pa.array(new), old]) for new, old in zip(cells, self.columns, strict=True)]
        rows = np.r_[[line.row for line in lines], self.rows]
        return replace(self, columns=columns, rows=rows, above=[line for line in self.above if line not in lines])

    def _titles_over_data(self, is_data: Callable[[list[str]], bool]) -> int:
        """In a table with no header, a half-empty first row is a title only if an empty row sets it apart."""
        start = self.first_full_row
        set_apart = start and self.rows[start] > self.rows[start - 1] + 1
        return start if set_apart and not any(map(is_data, self.top[:start])) else 0

    def _header_row(self, words: Collection[str], is_data: Callable[[list[str]], bool]) -> int | None:
        """The top row with the most of these `words`, or else the first full row, unless that holds data."""
        if self.has_default_names and not any(word(cell) in words for row in self.top[1:3] for cell in row):
            return 0
        start = self.first_full_row
        named = []
        for position, row in enumerate(self.top[: start + 6]):
            if position >= start and (is_data(row) or (position > start and self._looks_like_data(position))):
                break
            if any(row[1:]) and (count := sum(word(cell) in words for cell in row)):
                named.append((count, -position))
        if named:
            return -max(named)[1]

        row = self.top[start]
        counted = row[1:] if _is_count(row[1:]) and not _NUMBER.fullmatch(row[0]) else row
        if _is_count(counted) and (len(row) > 3 or not row[0]):
            return start  # a data frame's default names
        if is_data(row) or self._looks_like_data(start):
            return None
        # A title as wide as the table shows itself by the empty row and the second line of text below it.
        for position in range(start + 1, min(start + 6, len(self.top) - 1)):
            if is_data(self.top[position]) or self._looks_like_data(position):
                break
            if self.rows[position] > self.rows[position - 1] + 1 and self._text_over_numbers(position):
                return position
        return start

    def _numeric_columns(self, position: int) -> list[int]:
        below = [[cell for cell in column if cell] for column in zip(*self.top[position + 1 :], strict=True)]
        return [at for at, cells in enumerate(below) if 2 * sum(bool(_NUMBER.fullmatch(c)) for c in cells) > len(cells)]

    def _text_over_numbers(self, position: int) -> list[int]:
        row = self.top[position]
        return [at for at in self._numeric_columns(position) if row[at] and not _NUMBER.fullmatch(row[at])]

    def _looks_like_data(self, position: int) -> bool:
        """Its cells recur in their columns, or are numbers wherever the rows below have numbers."""
        row, below = self.top[position], self.top[position + 1 :]
        recurs = [bool(cell) and any(cell == other[at] for other in below) for at, cell in enumerate(row)]
        if odd := self._text_over_numbers(position):
            return odd == [0] and recurs[-1]  # an id that is text may stand among ids that are numbers
        return any(recurs) or any(row[at] for at in self._numeric_columns(position))

    def _header_above(self, words: Collection[str]) -> list[str] | None:
        """A header in a remark, as NumPy writes it, or one with no name for the ids, as R does."""
        if not self.above:
            return None
        line, width = self.above[-1], len(self.columns)
        all_text = not any(_NUMBER.fullmatch(cell) for cell in line.cells)
        if line.remark:
            is_header = len(line.cells) == width and all_text
            return line.cells if is_header and any(word(cell) in words for cell in line.cells) else None
        if len(line.cells) == width - 1 > 1 and all_text and word(line.cells[0]) not in names.ID:
            return ["", *line.cells]
        if len(line.cells) == 1 or (self.delimiter == " " and not _NUMBER.fullmatch(line.cells[0])):
            return None  # a title, or the number of nodes
        raise Ragged(
            f"{self.path}, row {line.row}: {shown((self.delimiter or ',').join(line.cells))} has {len(line.cells)} "
            f"cells, and the rows below have {width}. Give each row all its cells, or start a remark with '# '."
        )


def _without_repeats(table: Table, header: list[str]) -> Table:
    """Files that were joined end to end repeat their header."""
    repeats = np.ones(len(table), bool)
    for column, name in zip(table.columns, header, strict=True):
        repeats &= np.asarray(pc.equal(column.values, name))
        if not repeats.any():
            return table
    return table.without(repeats, "repeats of the header")


def _is_count(cells: list[str]) -> bool:
    return cells == [str(number) for number in range(len(cells))]
