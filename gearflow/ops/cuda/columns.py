"""Kernels that sum or scale a matrix column by column. Of P programs, each takes every P-th tile of whole rows."""

import triton.language as tl

from gearflow.ops.cuda.launch import Kernel, helper
from gearflow.ops.cuda.tiles import load_row, program, store_row, tile_at, where_positive


@helper
def _gated(x: tl.tensor, gate: tl.tensor, places: tl.tensor, inside: tl.tensor) -> tl.tensor:
    tile = tl.load(x + places, inside, 0.0)
    if gate is not None:
        tile = where_positive(tl.load(gate + places, inside, 0.0), tile)
    return tile


@helper
def _store_sums(parts: tl.tensor, number: tl.tensor, tile: tl.tensor, WIDTH: tl.constexpr) -> None:
    store_row(parts + number * WIDTH, tl.sum(tile, 0, keep_dims=True), WIDTH, tile.shape[1])


@Kernel
def gate_and_sum(
    x: tl.tensor,
    gate: tl.tensor,
    out: tl.tensor,
    parts: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = x where gate > 0, and parts[program] = its column sums. Without a gate, only the sums of x."""
    top, running = program() * ROWS, tl.zeros((ROWS, COLUMNS), tl.float32)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile = _gated(x, gate, places, inside)
        if gate is not None:
            tl.store(out + places, tile, inside)
        running += tile
        top += tl.num_programs(0) * ROWS
    _store_sums(parts, program(), running, WIDTH)


@Kernel
def moments(
    x: tl.tensor,
    parts: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """parts[program] = the column sums of d and of d², where d = x − x_0.

    In float64 one pass will do: squares do not overflow, and a variance far below them keeps its digits.
    """
    top, origin = program() * ROWS, load_row(x, WIDTH, COLUMNS).to(tl.float64)
    first, second = tl.zeros((ROWS, COLUMNS), tl.float64), tl.zeros((ROWS, COLUMNS), tl.float64)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile = tl.where(inside, tl.load(x + places, inside, 0.0).to(tl.float64) - origin, 0.0)
        first += tile
        second += tile * tile
        top += tl.num_programs(0) * ROWS
    _store_sums(parts, 2 * program(), first, WIDTH)
    _store_sums(parts, 2 * program() + 1, second, WIDTH)


@Kernel
def standardise(
    x: tl.tensor,
    sums: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    epsilon: tl.float32,
    means: tl.tensor,
    variances: tl.tensor,
    inverses: tl.tensor,
    out: tl.tensor,
    POOLED: tl.constexpr,
    RELU: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = relu(gain (x − means) inverses + bias), with inverses = (variance + epsilon)^-½ from `moments`' sums."""
    offset = load_row(sums, WIDTH, COLUMNS) / rows.to(tl.float64)
    variance = load_row(sums + WIDTH, WIDTH, COLUMNS) / rows.to(tl.float64) - offset * offset
    variance = where_positive(variance, variance)
    spread = variance
    if POOLED:
        spread = tl.broadcast_to(tl.sum(variance, 1, keep_dims=True), (1, COLUMNS))
    mean = (load_row(x, WIDTH, COLUMNS).to(tl.float64) + offset).to(tl.float32)
    inverse = (1 / tl.sqrt(spread + epsilon)).to(tl.float32)
    if program() == 0:
        store_row(means, mean, WIDTH, COLUMNS)
        store_row(variances, variance.to(tl.float32), WIDTH, COLUMNS)
        store_row(inverses, inverse, WIDTH, COLUMNS)
    slope = load_row(gain, WIDTH, COLUMNS) * inverse
    _affine(x, mean, slope, load_row(bias, WIDTH, COLUMNS), out, rows, RELU, WIDTH, ROWS, COLUMNS)


@Kernel
def scale(
    x: tl.tensor,
    gain: tl.tensor,
    bias: tl.tensor,
    out: tl.tensor,
    RELU: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    slope, shift = load_row(gain, WIDTH, COLUMNS), load_row(bias, WIDTH, COLUMNS)
    _affine(x, tl.zeros_like(slope), slope, shift, out, rows, RELU, WIDTH, ROWS, COLUMNS)


@helper
def _affine(
    x: tl.tensor,
    centre: tl.tensor,
    slope: tl.tensor,
    shift: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    RELU: tl.constexpr,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    top = program() * ROWS
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile = (tl.load(x + places, inside, 0.0) - centre) * slope + shift
        if RELU:
            tile = where_positive(tile, tile)
        tl.store(out + places, tile, inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def gradient_sums(
    x: tl.tensor,
    means: tl.tensor,
    inverses: tl.tensor,
    gradient: tl.tensor,
    gate: tl.tensor,
    gain: tl.tensor,
    out: tl.tensor,
    parts: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """parts[program] = the column sums of g and of g z, with g = gradient where gate > 0.

    After `standardise`, z = (x − means) inverses. After `scale`, z = x, and out = gain g is the whole gradient of x.
    """
    top = program() * ROWS
    first, second = tl.zeros((ROWS, COLUMNS), tl.float32), tl.zeros((ROWS, COLUMNS), tl.float32)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile, incoming = tl.load(x + places, inside, 0.0), _gated(gradient, gate, places, inside)
        if means is None:
            tl.store(out + places, load_row(gain, WIDTH, COLUMNS) * incoming, inside)
        else:
            tile = (tile - load_row(means, WIDTH, COLUMNS)) * load_row(inverses, WIDTH, COLUMNS)
        first += incoming
        second += tl.where(inside, incoming * tile, 0.0)
        top += tl.num_programs(0) * ROWS
    _store_sums(parts, 2 * program(), first, WIDTH)
    _store_sums(parts, 2 * program() + 1, second, WIDTH)


@Kernel
def standardise_gradient(
    x: tl.tensor,
    means: tl.tensor,
    inverses: tl.tensor,
    gradient: tl.tensor,
    gate: tl.tensor,
    gain: tl.tensor,
    sums: tl.tensor,
    out: tl.tensor,
    POOLED: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The gradient of x through `standardise`, from the totals of `gradient_sums`."""
    mean, inverse = load_row(means, WIDTH, COLUMNS), load_row(inverses, WIDTH, COLUMNS)
    slope = load_row(gain, WIDTH, COLUMNS) * inverse
    level = load_row(sums, WIDTH, COLUMNS) / rows.to(tl.float32)
    pull = slope * load_row(sums + WIDTH, WIDTH, COLUMNS) / rows.to(tl.float32)
    if POOLED:
        pull = tl.broadcast_to(tl.sum(pull, 1, keep_dims=True), (1, COLUMNS))
    top = program() * ROWS
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        standard = (tl.load(x + places, inside, 0.0) - mean) * inverse
        tl.store(out + places, slope * (_gated(gradient, gate, places, inside) - level) - pull * standard, inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def at_least(
    x: tl.tensor,
    floor: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    top, lowest = program() * ROWS, load_row(floor, WIDTH, COLUMNS)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile = tl.load(x + places, inside, 0.0)
        tl.store(out + places, tl.where(tile <= lowest, lowest, tile), inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def at_least_gradient(
    y: tl.tensor,
    floor: tl.tensor,
    gradient: tl.tensor,
    out: tl.tensor,
    parts: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = gradient where y > floor, and parts[program] = the column sums of the rest."""
    top, lowest, running = program() * ROWS, load_row(floor, WIDTH, COLUMNS), tl.zeros((ROWS, COLUMNS), tl.float32)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        incoming, raised = tl.load(gradient + places, inside, 0.0), tl.load(y + places, inside, 0.0) <= lowest
        tl.store(out + places, tl.where(raised, 0.0, incoming), inside)
        running += tl.where(raised, incoming, 0.0)
        top += tl.num_programs(0) * ROWS
    _store_sums(parts, program(), running, WIDTH)
