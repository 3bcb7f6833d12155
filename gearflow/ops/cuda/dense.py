"""Products of a tall matrix with a small one, in IEEE float32, with the dropout worked out on the way."""

import triton.language as tl

from gearflow.ops.cuda.entrywise import masked
from gearflow.ops.cuda.launch import with_warps
from gearflow.ops.cuda.tiles import add_up, program, where_positive

ROWS = tl.constexpr(64)
STEP = tl.constexpr(16)
"""Terms of each sum at a time. Without tensor cores they are all held in registers, so more would spill."""


@with_warps(8)
def multiply(
    x: tl.tensor,
    weight: tl.tensor,
    bias: tl.tensor,
    key: tl.tensor,
    threshold: tl.int64,
    scale: tl.float32,
    out: tl.tensor,
    rows: tl.int64,
    depth: tl.int32,
    width: tl.int32,
    adders: tl.int64,
    parts: tl.tensor,
    total: tl.tensor,
    part_count: tl.int64,
    part_size: tl.int64,
    RELU: tl.constexpr,
    BACKWARD: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = relu(mask(x) weight + bias) or, if BACKWARD, mask(x weight). The first `adders` programs `add_up`."""
    if program() < adders:
        add_up(parts, total, part_count, part_size)
    else:
        number, across = (program() - adders).to(tl.int32), tl.cdiv(width, COLUMNS)
        row = (number // across).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
        column = (number % across).to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
        tile, first = tl.zeros((ROWS, COLUMNS), tl.float32), tl.zeros((), tl.int64)
        while first < depth:
            term = first + tl.arange(0, STEP)
            places = row * depth + term[None, :]
            left = tl.load(x + places, (row < rows) & (term[None, :] < depth), 0.0)
            if not BACKWARD:
                left = masked(left, places, key, threshold, scale)
            right = tl.load(weight + term[:, None] * width + column, (term[:, None] < depth) & (column < width), 0.0)
            tile = tl.dot(left, right, tile, input_precision="ieee")
            first += STEP
        if bias is not None:
            tile += tl.load(bias + column, column < width, 0.0)
        if RELU:
            tile = where_positive(tile, tile)
        if BACKWARD:
            tile = masked(tile, row * width + column, key, threshold, scale)
        tl.store(out + row * width + column, tile, (row < rows) & (column < width))


@with_warps(8)
def multiply_transposed(
    x: tl.tensor,
    key: tl.tensor,
    threshold: tl.int64,
    scale: tl.float32,
    y: tl.tensor,
    parts: tl.tensor,
    weight: tl.tensor,
    transposed: tl.tensor,
    rows: tl.int64,
    depth: tl.int32,
    width: tl.int32,
    COLUMNS: tl.constexpr,
) -> None:
    """parts[k] = mask(x)ᵀ y over a share of the rows. The grid has the tiles of the result, then the parts.

    It also copies weightᵀ for the `multiply` that follows. Read in place, its columns would collide in shared memory.
    """
    across, part = tl.cdiv(width, COLUMNS), tl.program_id(1).to(tl.int64)
    feature = (tl.program_id(0) // across).to(tl.int64) * ROWS + tl.arange(0, ROWS)[:, None]
    column = (tl.program_id(0) % across).to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    tile, top = tl.zeros((ROWS, COLUMNS), tl.float32), part * STEP
    while top < rows:
        row = top + tl.arange(0, STEP)
        places = row[None, :] * depth + feature
        left = masked(
            tl.load(x + places, (row[None, :] < rows) & (feature < depth), 0.0), places, key, threshold, scale
        )
        right = tl.load(y + row[:, None] * width + column, (row[:, None] < rows) & (column < width), 0.0)
        tile = tl.dot(left, right, tile, input_precision="ieee")
        top += tl.num_programs(1) * STEP
    inside = (feature < depth) & (column < width)
    tl.store(parts + (part * depth + feature) * width + column, tile, inside)
    if weight is not None:  # noqa: SIM102, since this one is decided while compiling
        if part == 0:
            tl.store(transposed + column * depth + feature, tl.load(weight + feature * width + column, inside), inside)
