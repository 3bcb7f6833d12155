"""What kernels share: tiles of whole rows, the ReLU, and adding up an earlier launch's partial sums."""

import triton.language as tl

from gearflow.ops.cuda.launch import helper

SUMS_EACH = tl.constexpr(16)
"""How many totals one program of `add_up` finishes."""

_PARTS_AT_ONCE = tl.constexpr(64)


@helper
def program() -> tl.tensor:
    return tl.program_id(0).to(tl.int64)


@helper
def tile_at(
    top: tl.tensor, rows: tl.tensor, WIDTH: tl.constexpr, ROWS: tl.constexpr, COLUMNS: tl.constexpr
) -> tl.tuple:
    """The places of ROWS whole rows from `top` on, padded to COLUMNS, and which of them lie inside the matrix."""
    row, column = top + tl.arange(0, ROWS)[:, None], tl.arange(0, COLUMNS)[None, :]
    return row * WIDTH + column, (row < rows) & (column < WIDTH)


@helper
def load_row(row: tl.tensor, WIDTH: tl.constexpr, COLUMNS: tl.constexpr) -> tl.tensor:
    column = tl.arange(0, COLUMNS)[None, :]
    return tl.load(row + column, column < WIDTH, 0.0)


@helper
def store_row(row: tl.tensor, values: tl.tensor, WIDTH: tl.constexpr, COLUMNS: tl.constexpr) -> None:
    column = tl.arange(0, COLUMNS)[None, :]
    tl.store(row + column, values, column < WIDTH)


@helper
def where_positive(test: tl.tensor, tile: tl.tensor) -> tl.tensor:
    """`tile`, with 0 where `test` is 0 or less. NaN passes, so that a run that diverges shows it."""
    return tl.where(test <= 0, 0.0, tile)


@helper
def add_up(parts: tl.tensor, total: tl.tensor, count: tl.tensor, size: tl.tensor) -> None:
    """This program's share of total = the sum of the `count` rows of `parts`.

    The first programs of the next launch do this, which saves a launch for each gradient of a weight or a bias.
    """
    if parts is not None:
        place, top = program() * SUMS_EACH + tl.arange(0, SUMS_EACH), tl.zeros((), tl.int64)
        running = tl.zeros((_PARTS_AT_ONCE, SUMS_EACH), tl.float32)
        while top < count:
            part = top + tl.arange(0, _PARTS_AT_ONCE)[:, None]
            running += tl.load(parts + part * size + place[None, :], (part < count) & (place[None, :] < size), 0.0)
            top += _PARTS_AT_ONCE
        tl.store(total + place, tl.sum(running, 0), place < size)
