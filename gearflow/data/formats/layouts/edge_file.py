"""Telling how a file lays out its edges."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import coo_array

from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Hints, Table, as_text, from_records, word
from gearflow.data.formats import matrix_market
from gearflow.data.formats.arrays import read_array
from gearflow.data.formats.grid import Grid, Ragged
from gearflow.data.formats.layouts import counted, neighbours
from gearflow.data.formats.layouts.adjacency import Adjacency, is_adjacency, not_square, read_adjacency
from gearflow.data.formats.layouts.edge_index import MOST_LINES, from_rows, read_edge_index
from gearflow.data.formats.layouts.headers import below_header, header_doubt, stated_header
from gearflow.data.formats.layouts.nodes import NOT_TEXT, Nodes
from gearflow.data.formats.lines import from_multiline_lists
from gearflow.data.formats.matching.exports import own_part, with_ends_from_names
from gearflow.data.formats.matching.ids import without_decimals
from gearflow.data.formats.matching.titles import is_measure
from gearflow.data.formats.opening import NOT_TABLES, kind, open_table, read_json, read_text, reading
from gearflow.errors import InputError


class Edges(NamedTuple):
    """In every layout but `table`, the ends are known: they are the columns `source` and `target`."""

    layout: str
    content: Table | Adjacency


def open_edges(path: Path, nodes: Nodes, hints: Hints, older: Hints) -> Edges:
    layout, suffix = hints.get("layout"), kind(path)
    if suffix in matrix_market.SUFFIXES:
        return _from_array(path, matrix_market.read_matrix_market(path), nodes, hints)
    if suffix in (".npy", ".npz"):
        return _from_array(path, read_array(path, "edges"), nodes, hints)
    if suffix not in NOT_TEXT and (layout == "sif" or (suffix == ".sif" and not layout)):
        return Edges("sif", neighbours.read_sif(path, read_text(path, hints)))
    is_text = suffix not in (*NOT_TEXT, *NOT_TABLES)
    if is_text and layout in (None, "neighbours") and (found := _from_text(path, nodes, hints)):
        return found
    try:
        cells = _from_json(path, nodes, hints) if suffix == ".json" else open_table(path, "edges", hints)
        return cells if isinstance(cells, Edges) else _from_cells(cells, nodes, hints, older)
    except Ragged as error:
        if layout in ("table", "matrix") or suffix in NOT_TEXT:
            raise
        lines = neighbours.lines_of_text(path, read_text(path, hints), nodes)
        if counted.is_like_metis(lines, nodes):
            raise InputError(
                f"{path} looks like a METIS graph, which is read only if it has no weights and lists each edge at both "
                "its ends. Check that it is whole, or write one edge on each row."
            ) from error
        if found := _from_lines(lines, nodes, hints, older):
            return found
        if neighbours.lack_their_nodes(lines, nodes):
            raise InputError(f"{error} {neighbours.LACKING}") from error
        if len(lines.heads.unique()) > 0.9 * len(lines.rows):
            raise InputError(f"{error} {neighbours.ADVICE}") from error
        raise


def _from_text(path: Path, nodes: Nodes, hints: Hints) -> Edges | None:
    """The lists of neighbours whose lines could be taken for edges."""
    text = read_text(path, hints)
    if table := from_multiline_lists(path, text):
        source, target, *others = table.columns
        ends = [replace(source, name="source"), replace(target, name="target")]
        return Edges("neighbours", replace(table, columns=[*ends, *others], has_header=True))
    lists = None if "source" in hints else counted.lists_in_text(path, text, nodes)
    return Edges("neighbours", lists) if lists else None


def _from_array(path: Path, array: Any, nodes: Nodes, hints: Hints) -> Edges:
    layout = hints.get("layout")
    if array.ndim != 2:
        raise InputError(f"{path} has shape {array.shape}. Edges are 2 × E, E × 2, or a square adjacency matrix.")
    rows, columns = array.shape
    is_dense = isinstance(array, np.ndarray)
    if array.dtype.kind != "U" and (layout == "matrix" or not is_dense or (not layout and rows == columns > 2)):
        if rows != columns:
            raise not_square(path, rows, columns)
        entries = coo_array(array.astype(np.float64))
        if layout or not is_dense or rows > 3 or is_adjacency(entries, nodes):
            return Edges("matrix", Adjacency(path, entries))
    if not layout and rows == columns == 2:
        raise InputError(f"{path} is 2 × 2. State `layout: rows` if its first row has the sources, or `layout: table`.")
    if layout == "rows" or (not layout and rows in (2, 3) and columns > rows):
        if rows not in (2, 3):
            raise InputError(f"{path} has {rows:,} rows, and `layout: rows` needs a row of sources and one of targets.")
        return Edges("rows", from_rows(path, [pa.array(row) for row in array]))
    if not rows or layout not in (None, "table"):
        raise InputError(f"{path} has shape {array.shape}, which is not edges in the layout `{layout or 'table'}`.")
    if not layout and columns > 4 and "source" not in hints:
        raise not_square(path, rows, columns)
    numbers = np.arange(1, rows + 1, dtype=np.int32)
    table = [Column(f"column {at}", pa.array(cells), path, numbers, number=at) for at, cells in enumerate(array.T, 1)]
    return Edges("table", Table(path, table, has_header=False))


def _from_json(path: Path, nodes: Nodes, hints: Hints) -> Edges | Grid | Table:
    """Lists by id, NetworkX's `{id: {id: attributes}}`, lists by column, or a list of rows. Records are tables."""
    with reading(path, "JSON"):
        document = read_json(path, hints, lambda pairs: _unrepeated(path, pairs))
    entries = list(document.values()) if isinstance(document, dict) else document if isinstance(document, list) else []
    are_lists = bool(entries) and all(isinstance(entry, list) for entry in entries)
    if isinstance(document, list) and are_lists:
        if len({len(entry) for entry in entries}) > 1:
            lists = pa.array([list(map(as_text, entry)) for entry in entries], pa.list_(pa.string()))
            if by_place := counted.lists_by_place(path, lists, nodes):
                return Edges("neighbours", by_place)
            raise InputError(f'{path} holds lists of differing lengths. Write neighbours as {{"id": [ids], ...}}.')
        columns = [pa.array(map(as_text, cells), pa.string()) for cells in zip(*entries, strict=True)]
        return Grid(path, columns, np.arange(1, len(entries) + 1), decimal=".")
    if not isinstance(document, dict):
        return open_table(path, "edges", hints)
    by_column = neighbours.names_two_ends(list(document)) or "source" in hints
    if are_lists and by_column and len({len(entry) for entry in entries}) == 1 and entries[0]:
        return from_records(path, "edge", document, [{}] * len(entries[0]))
    pairs: list[tuple[str, Any, dict[str, Any]]]
    if are_lists:
        pairs = [(node, other, {}) for node, others in document.items() for other in others]
    elif entries and all(isinstance(e, dict) and all(isinstance(data, dict) for data in e.values()) for e in entries):
        pairs = [(node, other, data) for node, others in document.items() for other, data in others.items()]
    else:
        return open_table(path, "edges", hints)
    if not pairs:
        raise InputError(f"{path} lists no node with a neighbour. Export it again.")
    sources, targets, attributes = zip(*pairs, strict=True)
    return Edges("neighbours", from_records(path, "edge", {"source": sources, "target": targets}, attributes))


def _unrepeated(path: Path, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """JSON would keep only the last of a repeated key."""
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise InputError(f"{path} has the key '{key}' twice in one object. Join its two entries.")
        found[key] = value
    return found


def _from_cells(cells: Grid | Table, nodes: Nodes, hints: Hints, older: Hints) -> Edges:
    layout = hints.get("layout")
    if layout in (None, "matrix"):
        grid = cells if isinstance(cells, Grid) else _as_grid(cells, layout)
        if grid and (matrix := read_adjacency(grid, nodes, hints)):
            return Edges("matrix", matrix)
    if isinstance(cells, Grid) and layout in (None, "table") and (rest := counted.without_counts(cells, nodes, hints)):
        table = _table(rest, nodes, {**hints, "header": {}})
        table.notes.append("the first line is read as the numbers of nodes and edges")
        return Edges("table", table)
    if isinstance(cells, Grid) and layout != "table":
        lines = _lines_if_likely(cells, nodes, hints)
        if lines and (found := _from_lines(lines, nodes, hints, older, cells)):
            return found
    table = with_ends_from_names(own_part(_table(cells, nodes, hints), "edges"))
    if layout in (None, "neighbours") and (listed := neighbours.from_list_column(table, nodes, hints)):
        return Edges("neighbours", listed)
    if layout not in (None, "table"):
        raise InputError(f"{table.path} is a table, and not in the layout `{layout}`. Remove the key `layout`.")
    return Edges("table", table)


def _as_grid(table: Table, layout: str | None) -> Grid | None:
    """A table's names and cells, if it may be a matrix."""
    if any(column.is_nested for column in table.columns) or not table.has_header:
        return None
    if not layout and abs(len(table) - len(table.columns)) > 1:
        return None
    columns = [pa.concat_arrays([pa.array([column.name]), column.text()]) for column in table.columns]
    return Grid(table.path, columns, np.arange(len(table) + 1), decimal=".")


def _lines_if_likely(grid: Grid, nodes: Nodes, hints: Hints) -> neighbours.Lines | None:
    """Cutting a file anew is slow, so its top rows must give a reason."""
    heads = [row[0] for row in grid.top]
    if len(grid.columns) == 2 and not grid.above and neighbours.holds_lists(grid.columns[1][1:1000], nodes):
        return None
    lost = any(len(line.cells) > 1 and not line.remark and nodes.share(line.cells) > 0.5 for line in grid.above)
    marked = all(":" in "".join(row[:2]) for row in grid.top[1:]) and nodes.share(heads[1:]) < 1
    flat = len(grid.rows) <= MOST_LINES <= len(grid.columns)
    wide = len(grid.columns) != 2 and len(set(heads)) == len(heads) and len(grid.rows) <= max(nodes.sizes) + 1
    if not (hints.get("layout") or lost or marked or flat or wide):
        return None
    if kind(grid.path) in NOT_TEXT:
        return neighbours.lines_of_grid(grid)
    return neighbours.lines_of_text(grid.path, read_text(grid.path, hints), nodes)


def _from_lines(
    lines: neighbours.Lines, nodes: Nodes, hints: Hints, older: Hints, grid: Grid | None = None
) -> Edges | None:
    """`grid` has the same cells as a table, if they make one."""
    layout = hints.get("layout")
    if layout in (None, "rows") and not lines.marked and (table := read_edge_index(lines, nodes, hints)):
        return Edges("rows", table)
    lines, header = neighbours.below_titles(lines, nodes, stated_header(hints, "edges"))
    if not len(lines.rows) or (neighbours.names_two_ends(header) and (not layout or len(header) > 2)):
        return None
    if layout == "sif" or (not layout and not grid and not header and neighbours.is_sif(lines, nodes)):
        return Edges("sif", neighbours.sif_edges(lines))
    if layout == "neighbours" and not lines.marked and neighbours.lack_their_nodes(lines, nodes):
        raise InputError(f"{lines.path} has about a row for each node, and many begin alike. {neighbours.LACKING}")
    if layout == "neighbours" or (lines.marked and nodes.share(lines.cells.flatten()) > 0.5):
        return Edges("neighbours", lines.edges())
    if "source" in hints or not neighbours.could_be_lists(lines, nodes):
        return None
    described = any(is_measure(name) for name in header)
    if not described and (neighbours.vary_in_length(lines) or older.get("layout") == "neighbours"):
        return Edges("neighbours", lines.edges())
    if grid and len(grid.columns) > 2 and not ("source" in older and "target" in older):
        neighbours.refuse_even_lists(lines, header, nodes)
    elif grid and lines.lengths.max() > len(grid.columns):
        raise Ragged(f"{lines.path}, row {lines.rows[lines.lengths.argmax()]} has more cells than the other rows.")
    return None


def _table(cells: Grid | Table, nodes: Nodes, hints: Hints) -> Table:
    def is_edge(row: list[str]) -> bool:
        return any(mentions(nodes.cells, cell, 1) or _recurs(cells, cell) for cell in row[:2])

    table = below_header(cells, "edges", hints, is_edge)
    if isinstance(cells, Grid):
        unstated = stated_header(hints, "edges") is None and not table.has_header
        if unstated and cells.may_have_default_names and cells.delimiter == ",":
            if nodes.share(["0"]) == 0 and not _recurs(cells, "0") and "unknown_ids" not in hints:
                raise header_doubt(cells.path, "edges", "its first line may be the header that pandas writes")
            table.notes.append("the first row joins 0 and 1. If pandas wrote it, state `header: {edges: true}`")
        table.two_kinds = any(line.remark and line.cells[0].split()[:1] == ["bip"] for line in cells.above)
    # NumPy writes every number as a float. One such column alone is more likely to be weights.
    plain = {
        c: ids
        for c in table.columns[:4]
        if not c.is_nested and c.values.type == pa.string() and (ids := without_decimals(c.values)) is not None
    }
    if len(plain) > 1 and all(nodes.share(column.sample(100)) < 0.5 for column in plain):
        table.columns = [
            replace(column, values=plain[column]) if column in plain else column for column in table.columns
        ]
    return table


def mentions(cells: Grid | Table, cell: str, columns: int) -> bool:
    """Whether one of the first few columns has this cell, below any header."""
    if isinstance(cells, Grid):
        return cells.count(cell, columns, start=cells.first_full_row + 1) > 0
    single = (column for column in cells.columns[:columns] if not column.is_nested)
    return bool(cell) and any(pc.index(column.text(), cell).as_py() >= 0 for column in single)


def _recurs(edges: Grid | Table, cell: str) -> bool:
    return isinstance(edges, Grid) and word(cell) not in names.IN_HEADERS and edges.count(cell, 2) > 1
