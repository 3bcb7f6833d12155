"""Edge files that begin with their numbers of nodes and edges, and lists of neighbours that only count the nodes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy.sparse import coo_array

from gearflow.data.columns.column import Hints, shown
from gearflow.data.formats.grid import Grid, Line
from gearflow.data.formats.layouts.adjacency import Adjacency
from gearflow.data.formats.layouts.headers import header_doubt, stated_header
from gearflow.data.formats.layouts.neighbours import Lines, lack_their_nodes
from gearflow.data.formats.layouts.nodes import Nodes
from gearflow.data.formats.lines import read_rows
from gearflow.data.formats.matching.ids import whole_numbers
from gearflow.data.formats.opening import kind

_FEW_NODES = 10
_MOST_REMARKS = 100


def _are_counts(cells: list[str], nodes: Nodes) -> bool:
    numbers = whole_numbers(pa.array(cells, pa.string()))
    return numbers is not None and 2 <= len(cells) <= 4 and numbers[0] in nodes.sizes


def without_counts(grid: Grid, nodes: Nodes, hints: Hints) -> Grid | None:
    """The edges below a first line `n m` or `n n m`, if there is one."""
    header = stated_header(hints, "edges")
    above = [line for line in grid.above if not line.remark]
    line = above[-1] if above else Line(grid.rows[0], [cell for cell in grid.top[0] if cell], False)
    cells, rows = line.cells, len(grid.rows) - (0 if above else 1)
    if (header is False and not above) or not rows or not _are_counts(cells, nodes) or len(set(cells[:-1])) > 1:
        return None
    count, edges = int(cells[0]), int(cells[-1])
    may_be_edge = not above and nodes.share(cells) == 1
    problem = f"its first line, {shown(' '.join(cells))}, may be an edge or the numbers of nodes and edges"
    if rows not in (edges, 2 * edges):
        if above or header or may_be_edge or len(cells) > 2 or "unknown_ids" in hints:
            return None
        raise header_doubt(grid.path, "edges", f"{problem}, though {rows:,} edges follow. Check that it is whole")
    if may_be_edge and not header:
        if rows != edges or (len(cells) > 2 and count < _FEW_NODES):
            return None
        if count < _FEW_NODES or edges == count - 1:  # as a ring that is listed backwards begins
            raise header_doubt(grid.path, "edges", problem)
    start = 0 if above else 1
    columns, remarks = [column[start:] for column in grid.columns], [each for each in grid.above if each.remark]
    return replace(grid, columns=columns, rows=grid.rows[start:], above=remarks)


def is_like_metis(lines: Lines, nodes: Nodes) -> bool:
    """A line of counts, and then lists that do not begin with their nodes."""
    return (
        len(lines.rows) > 1
        and _are_counts(lines.cells[0].as_py(), nodes)
        and lack_their_nodes(lines.where(np.arange(len(lines.rows)) > 0), nodes)
    )


def lists_in_text(path: Path, text: str, nodes: Nodes) -> Adjacency | None:
    """METIS's format, with its first line of counts or without."""
    if text.count("\n") > max(nodes.sizes) + _MOST_REMARKS:
        return None
    lists = read_rows(text).cells
    top = lists[0].as_py() if len(lists) else []
    below = lists_by_place(path, lists[1:], nodes) if _are_counts(top, nodes) else None
    return below or lists_by_place(path, lists, nodes)


def lists_by_place(path: Path, lists: pa.ListArray, nodes: Nodes) -> Adjacency | None:
    """If list i has the neighbours of node i. That shows itself: each edge is then in the lists of both its ends."""
    numbers = whole_numbers(lists.flatten())
    if numbers is None:
        return None
    lengths = np.asarray(lists.value_lengths())
    if lengths.max() <= 2 and kind(path) not in (".graph", ".metis"):  # a ring's edges, listed backwards, would pass
        return None
    owners = np.repeat(np.arange(len(lists)), lengths)
    size = next((size for size in nodes.sizes if size > owners[-1]), 0)
    start = int(numbers.min() - owners[0])
    if size < _FEW_NODES or start not in (0, 1) or numbers.max() - start != owners[-1]:
        return None
    joined = coo_array((np.ones(len(owners), bool), (owners, numbers - start)), shape=(size, size)).tocsr()
    # Lists that begin with their own node would fill the diagonal.
    if 2 * joined.diagonal().sum() >= len(np.unique(owners)) or (joined != joined.T).nnz:
        return None
    return Adjacency(path, coo_array(joined.astype(np.float64)))
