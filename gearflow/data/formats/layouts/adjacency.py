"""Edges as an adjacency matrix, with or without the nodes' ids along its sides."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array

from gearflow.data.columns.column import Column, Hints, Table, first, shown
from gearflow.data.columns.numbers import as_numbers
from gearflow.data.formats.grid import Grid
from gearflow.data.formats.layouts.nodes import Nodes
from gearflow.data.formats.matching.ids import without_decimals
from gearflow.data.formats.matching.shape import PIVOT_ADVICE
from gearflow.errors import InputError

_LARGE = 8
"""A square of numbers smaller than this may as well be a few edges with their attributes."""
_ZERO = r"^(0(\.0*)?(e\+0+)?|(?i:false))?$"


@dataclass(frozen=True)
class Adjacency:
    path: Path
    entries: coo_array
    row_ids: pa.Array | None = None
    column_ids: pa.Array | None = None
    rows: np.ndarray | None = None
    """The number that each row has in a text file or a sheet."""

    @property
    def size(self) -> int:
        return self.entries.shape[0]

    def table(self, row_ids: pa.Array, column_ids: pa.Array, hints: Hints) -> Table:
        """An edge for each entry that is neither 0 nor missing, with a `weight` unless all are 1."""
        filled = (self.entries.data != 0) & ~np.isnan(self.entries.data)
        row, column, values = self.entries.row[filled], self.entries.col[filled], self.entries.data[filled]
        if not len(values):
            raise InputError(f"{self.path} is a matrix of zeros, so it has no edges. Export it again.")
        rows = row + 1 if self.rows is None else self.rows[row]
        cells = {"source": row_ids.take(row), "target": column_ids.take(column)}
        if hints.get("weight") is not False and (values != 1).any():
            if (at := first((values < 0) | np.isinf(values))) is not None:
                raise InputError(
                    f"{self.path}, row {rows[at]}: {values[at]:g}, between the nodes '{row_ids[row[at]]}' and "
                    f"'{column_ids[column[at]]}', is not a finite weight of 0 or more. Mend it, or state "
                    "`weight: false` to use none."
                )
            cells["weight"] = pa.array(values.astype(np.float64))
        return Table(self.path, [Column(name, values, self.path, rows) for name, values in cells.items()])


def not_square(path: Path, rows: int, columns: int) -> InputError:
    return InputError(
        f"{path} has {rows:,} rows of {columns:,} numbers, and an adjacency matrix is square, with the same nodes "
        f"along both sides. Check that it is whole. {PIVOT_ADVICE} If each row is an edge, name its ends as `source` "
        "and `target`."
    )


def is_adjacency(entries: coo_array, nodes: Nodes, has_ids: bool = False) -> bool:
    """Whether a square of numbers is a matrix, and not some edges that happen to have as many columns."""
    size, filled = entries.shape[0], entries.data != 0
    typical = not entries.diagonal().any() or _is_symmetric(entries) or 2 * filled.sum() < size**2
    if size < 3:
        return False
    if size in nodes.sizes:
        return bool(typical or size >= _LARGE or (entries.data[filled] == 1).all())
    return bool(typical and (has_ids or size >= _LARGE))


def _is_symmetric(entries: coo_array) -> bool:
    return (entries.tocsr() != entries.tocsr().T).nnz == 0


def read_adjacency(grid: Grid, nodes: Nodes, hints: Hints) -> Adjacency | None:
    """None if the cells are some other layout. A matrix that is not square is refused."""
    stated = hints.get("layout") == "matrix"
    titles = next((at for at, row in enumerate(grid.top) if any(row[1:])), 0)
    columns, rows = [cells[titles:] for cells in grid.columns], grid.rows[titles:]
    if grid.above and len(grid.above[-1].cells) == len(columns) - 1 == len(rows):  # R writes nothing in the corner
        names = ["", *grid.above[-1].cells]
        columns = [pa.concat_arrays([pa.array([name]), cells]) for name, cells in zip(names, columns, strict=True)]
        rows = np.r_[grid.above[-1].row, rows]
    if abs(len(columns) - len(rows)) <= 1 < len(columns):
        top = pa.concat_arrays([cells[:1] for cells in columns])
        for header, side in ((1, 1), (1, 0), (0, 1), (0, 0)):
            if len(rows) - header != len(columns) - side:
                continue
            column_ids = _labels(top[side:], nodes) if header else None
            row_ids = _labels(columns[0][header:], nodes) if side else None
            if (header and column_ids is None) or (side and row_ids is None):
                continue
            if header and side and top[0].as_py().isdigit() and len(rows) - 1 not in nodes.sizes:
                continue
            if not (stated or side) and len(columns[0].unique()) == len(rows) and nodes.share(columns[0]) == 1:
                continue  # lists of neighbours in a dense graph
            entries = _entries(grid, [cells[header:] for cells in columns[side:]], rows[header:], hints, stated)
            if entries is not None and (stated or is_adjacency(entries, nodes, has_ids=bool(header and side))):
                return Adjacency(
                    grid.path, entries, *_sides(grid.path, row_ids, column_ids, entries, nodes), rows[header:]
                )
    if stated or ("source" not in hints and _mostly_zeros(grid)):
        if len(rows) == len(columns):
            raise InputError(
                f"{grid.path} looks like an adjacency matrix, but its first row and column are neither numbers nor "
                "the nodes' ids. Write the ids there as the node table has them, or state `layout: table`."
            )
        raise not_square(grid.path, len(rows), len(columns))
    return None


def _labels(cells: pa.Array, nodes: Nodes) -> pa.Array | None:
    """The cells, if they could name the nodes along one side."""
    if nodes.share(cells) == 0 and (plain := without_decimals(cells)) is not None:
        cells = plain
    return cells if len(cells.unique()) == len(cells) and (nodes.share(cells) >= 0.75 or _only_counts(cells)) else None


def _only_counts(cells: pa.Array) -> bool:
    """As the names that pandas and R give to columns do: 0, 1, 2 or V1, V2, V3."""
    numbers = [re.sub(r"^[VX]", "", cell) for cell in cells.to_pylist()]
    return any(numbers == [str(start + at) for at in range(len(numbers))] for start in (0, 1))


def _sides(
    path: Path, row_ids: pa.Array | None, column_ids: pa.Array | None, entries: coo_array, nodes: Nodes
) -> tuple[pa.Array | None, pa.Array | None]:
    """The ids along each side. One side speaks for both where the other only counts."""
    sides = [
        ids for ids in (row_ids, column_ids) if ids is not None and (nodes.share(ids) == 1 or not _only_counts(ids))
    ]
    if len(sides) < 2 or sides[0].equals(sides[1]):
        return (sides[0], sides[0]) if sides else (None, None)
    own = [ids for ids in sides if not _only_counts(ids)]
    if len(own) == 1 and _is_symmetric(entries):
        return own[0], own[0]
    order = pc.index_in(sides[1], sides[0])
    if not order.null_count:
        by_ids = coo_array((entries.data, (entries.row, np.asarray(order)[entries.col])), shape=entries.shape)
        if len(own) == 2 or _is_symmetric(by_ids):
            return sides[0], sides[1]
    raise InputError(
        f"{path}: the matrix's rows and columns do not name the same nodes in the same order. Write the same ids "
        "along both sides, or write one edge on each row."
    )


def _entries(grid: Grid, body: list[pa.Array], rows: np.ndarray, hints: Hints, stated: bool) -> coo_array | None:
    """None if the cells are not numbers."""
    size = len(body)
    cells = pa.concat_arrays(body)
    at = np.flatnonzero(pc.invert(pc.is_in(cells, pa.array(["", "0", "0.0"]))))
    row, column = at % size, at // size
    filled = Column(
        "weight", cells.take(at), grid.path, rows[row], decimal=grid.decimal, semicolons=grid.delimiter == ";"
    )
    values, strays = as_numbers(filled, hints)
    if strays.any():
        if not stated and (size < _LARGE or 10 * strays.sum() > len(strays)):
            return None
        wrong = strays.argmax()
        raise InputError(
            f"{grid.path}, row {filled.rows[wrong]}, entry {column[wrong] + 1}: {shown(filled.values[wrong])} is not a "
            "number, as each entry of an adjacency matrix must be. Mend it."
        )
    return coo_array((np.nan_to_num(values, posinf=np.inf, neginf=-np.inf), (row, column)), shape=(size, size))


def _mostly_zeros(grid: Grid) -> bool:
    """Whether no two columns could be ends, since all but the first hold little else than 0 and 1."""
    has_names = any(re.search("[a-df-z]", cell) for cell in grid.top[0][1:])
    if len(grid.columns) < (_LARGE if has_names else 5) or len(grid.top) < 4:
        return False
    cells = [cell for row in grid.top[1:] for cell in row[1:] if cell]
    ends_vary = any(len({row[at] for row in grid.top[1:]}) > len(grid.top) / 2 for at in (1, 2))
    zeros = sum(bool(re.match(_ZERO, cell)) for cell in cells)
    by_column = [sum(bool(re.match(_ZERO, row[at])) for row in grid.top[1:]) for at in range(1, len(grid.columns))]
    return 3 * zeros > len(cells) and not ends_vary and min(by_column[:2]) > 0.25 * len(grid.top)
