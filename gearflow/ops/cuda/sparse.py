"""Kernels over the entries of a CSR matrix. With several heads, each entry has a value for each head."""

import triton.language as tl

from gearflow.ops.cuda.launch import Kernel, helper, with_warps
from gearflow.ops.cuda.tiles import add_up, program, where_positive

HUB = tl.constexpr(128)
"""A row with more entries is shared by several programs, which take this many at a time."""


@helper
def bounds(starts: tl.tensor, row: tl.tensor, rows: tl.tensor) -> tl.tuple:
    """A row's first entry and the one after its last. A row past the end has none."""
    first = tl.load(starts + row, row < rows, 0)
    return first.to(tl.int64), tl.load(starts + row + 1, row < rows, 0).to(tl.int64)


@helper
def _row_product(
    first: tl.tensor,
    stop: tl.tensor,
    column: tl.tensor,
    columns: tl.tensor,
    values: tl.tensor,
    x: tl.tensor,
    WIDTH: tl.constexpr,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
) -> tl.tensor:
    """Σ value x_j over the entries from `first` to `stop`, at x's columns `column`."""
    running = tl.zeros(column.shape, tl.float32)
    while first < stop:
        entry = first + tl.arange(0, ENTRIES)[:, None]
        inside = (entry < stop) & (column[None, :] < WIDTH)
        source = tl.load(columns + entry, entry < stop, 0).to(tl.int64)
        if HEADS == 1:
            factor = tl.load(values + entry, entry < stop, 0.0)
        else:
            factor = tl.load(values + entry * HEADS + column[None, :] // (WIDTH // HEADS), inside, 0.0)
        running += tl.sum(factor * tl.load(x + source * WIDTH + column[None, :], inside, 0.0), 0)
        first += ENTRIES
    return running


@helper
def _finish_row(
    tile: tl.tensor,
    row: tl.tensor,
    column: tl.tensor,
    bias: tl.tensor,
    plus: tl.tensor,
    plus_factor: tl.tensor,
    out: tl.tensor,
    RELU: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    if plus is not None:
        tile += plus_factor * tl.load(plus + row * WIDTH + column, column < WIDTH, 0.0)
    if bias is not None:
        tile += tl.load(bias + column, column < WIDTH, 0.0)
    if RELU:
        tile = where_positive(tile, tile)
    tl.store(out + row * WIDTH + column, tile, column < WIDTH)


@with_warps(1)
def multiply(
    starts: tl.tensor,
    columns: tl.tensor,
    values: tl.tensor,
    x: tl.tensor,
    bias: tl.tensor,
    plus: tl.tensor,
    plus_factor: tl.float32,
    out: tl.tensor,
    rows: tl.int64,
    adders: tl.int64,
    parts: tl.tensor,
    total: tl.tensor,
    part_count: tl.int64,
    part_size: tl.int64,
    RELU: tl.constexpr,
    WIDTH: tl.constexpr,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
    TEAM: tl.constexpr,
) -> None:
    """out = relu(A x + plus_factor plus + bias). The first `adders` programs `add_up`.

    Each other program has COLUMNS columns of one row, with the rows padded to whole teams. A hub would keep its program
    busy long after the rest, so the TEAM programs of neighbouring rows each take a slice of its columns.
    """
    if program() < adders:
        add_up(parts, total, part_count, part_size)
    else:
        ACROSS: tl.constexpr = (WIDTH + COLUMNS - 1) // COLUMNS
        row, left = (program() - adders) // ACROSS, ((program() - adders) % ACROSS).to(tl.int32) * COLUMNS
        first, stop = bounds(starts, row, rows)
        if (row < rows) & (stop - first <= HUB):
            column = left + tl.arange(0, COLUMNS)
            tile = _row_product(first, stop, column, columns, values, x, WIDTH, HEADS, ENTRIES)
            _finish_row(tile, row, column, bias, plus, plus_factor, out, RELU, WIDTH)

        top = row - row % TEAM
        firsts, stops = bounds(starts, top + tl.arange(0, TEAM), rows)
        if tl.max(stops - firsts) > HUB:
            share = left + (row - top).to(tl.int32) * (COLUMNS // TEAM) + tl.arange(0, COLUMNS // TEAM)
            for member in range(TEAM):
                start, end = bounds(starts, top + member, rows)
                if end - start > HUB:
                    piece = _row_product(start, end, share, columns, values, x, WIDTH, HEADS, HUB)
                    _finish_row(piece, top + member, share, bias, plus, plus_factor, out, RELU, WIDTH)


@Kernel
def entry_dots(
    rows: tl.tensor,
    columns: tl.tensor,
    x: tl.tensor,
    y: tl.tensor,
    out: tl.tensor,
    entries: tl.int64,
    HEADS: tl.constexpr,
    WIDTH: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out[entry (i, j), head] = x_i · y_j over the head's WIDTH columns. The grid has the entries, then the heads."""
    entry, head = program() * ENTRIES + tl.arange(0, ENTRIES), tl.program_id(1)
    own = tl.load(rows + entry, entry < entries, 0).to(tl.int64)
    other = tl.load(columns + entry, entry < entries, 0).to(tl.int64)
    column = tl.arange(0, COLUMNS)[None, :]
    inside = (entry[:, None] < entries) & (column < WIDTH)
    left = tl.load(x + (own[:, None] * HEADS + head) * WIDTH + column, inside, 0.0)
    right = tl.load(y + (other[:, None] * HEADS + head) * WIDTH + column, inside, 0.0)
    tl.store(out + entry * HEADS + head, tl.sum(left * right, 1), entry < entries)


@helper
def _sources(
    first: tl.tensor,
    stop: tl.tensor,
    column: tl.tensor,
    columns: tl.tensor,
    values: tl.tensor,
    WIDTH: tl.constexpr,
    ENTRIES: tl.constexpr,
) -> tl.tuple:
    """The places in a dense matrix that the next ENTRIES entries name, and which count: those that are not zero."""
    entry = first + tl.arange(0, ENTRIES)[:, None]
    source = tl.load(columns + entry, entry < stop, 0).to(tl.int64)
    present = tl.load(values + entry, entry < stop, 0.0) != 0
    return source * WIDTH + column[None, :], present & (column[None, :] < WIDTH)


@with_warps(1)
def largest(
    starts: tl.tensor,
    columns: tl.tensor,
    values: tl.tensor,
    x: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out_i = the entrywise maximum of x_j over row i's non-zero entries, or 0 if it has none."""
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    first, stop = bounds(starts, program(), rows)
    highest, broken = tl.full((COLUMNS,), -float("inf"), tl.float32), tl.zeros((COLUMNS,), tl.float32)
    while first < stop:
        places, present = _sources(first, stop, column, columns, values, WIDTH, ENTRIES)
        tile = tl.load(x + places, present, -float("inf"))
        highest = tl.maximum(highest, tl.max(tile, 0))
        broken += tl.sum(tl.where(tile == tile, 0.0, tile), 0)  # Triton's maximum skips NaN
        first += ENTRIES
    tl.store(
        out + program() * WIDTH + column, tl.where(highest == -float("inf"), 0.0, highest) + broken, column < WIDTH
    )


@with_warps(1)
def sum_where_equal(
    starts: tl.tensor,
    columns: tl.tensor,
    values: tl.tensor,
    x: tl.tensor,
    y: tl.tensor,
    z: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out_i = Σ z_j, or Σ 1 without z, over row i's non-zero entries, in the columns where x_i = y_j."""
    column = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    first, stop = bounds(starts, program(), rows)
    own, running = tl.load(x + program() * WIDTH + column, column < WIDTH, 0.0), tl.zeros((COLUMNS,), tl.float32)
    while first < stop:
        places, present = _sources(first, stop, column, columns, values, WIDTH, ENTRIES)
        equal = present & (tl.load(y + places, present, 0.0) == own[None, :])
        if z is None:
            running += tl.sum(equal.to(tl.float32), 0)
        else:
            running += tl.sum(tl.load(z + places, equal, 0.0), 0)
        first += ENTRIES
    tl.store(out + program() * WIDTH + column, running, column < WIDTH)
