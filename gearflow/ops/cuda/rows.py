"""Kernels that compare or scale matrices row by row. Of P programs, each takes every P-th tile of whole rows."""

import triton.language as tl

from gearflow.ops.cpu.rows import SHORTEST
from gearflow.ops.cuda.launch import Kernel, helper
from gearflow.ops.cuda.tiles import program, tile_at

MOST_PROGRAMS = tl.constexpr(1024)

_SHORTEST = tl.constexpr(SHORTEST)
_LARGEST = tl.constexpr(2.0**32)


@helper
def _shrinkage(tile: tl.tensor) -> tl.tensor:
    """1 / `ops.overflow.excess` for each row."""
    return _LARGEST / tl.maximum(tl.max(tl.abs(tile), 1, keep_dims=True), _LARGEST)


@helper
def _unit(tile: tl.tensor) -> tl.tuple:
    """The rows at length 1, and 1 / their lengths. Both are 0 for a zero row."""
    shrinkage = _shrinkage(tile)
    tile *= shrinkage
    length = tl.sqrt(tl.sum(tile * tile, 1, keep_dims=True))
    inverse = tl.where(length < _SHORTEST, 0.0, 1 / tl.maximum(length, _SHORTEST))
    return tile * inverse, inverse * shrinkage


@helper
def _mean_over_rows(sums: tl.tensor, rows: tl.tensor) -> tl.tensor:
    """From the sums of an earlier launch with the same grid. Every program works out the same bits."""
    part = tl.arange(0, MOST_PROGRAMS)
    return tl.sum(tl.load(sums + part, part < tl.num_programs(0), 0.0)) / rows.to(tl.float32)


@Kernel
def sum_products(
    x: tl.tensor,
    y: tl.tensor,
    sums: tl.tensor,
    UNIT: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """sums[program] = Σ x_i · y_i or, if UNIT, Σ cos(x_i, y_i)."""
    top, running = program() * ROWS, tl.zeros((ROWS, COLUMNS), tl.float32)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        left, right = tl.load(x + places, inside, 0.0), tl.load(y + places, inside, 0.0)
        if UNIT:
            left, _ = _unit(left)
            right, _ = _unit(right)
        running += left * right
        top += tl.num_programs(0) * ROWS
    tl.store(sums + program(), tl.sum(running))


@Kernel
def add_by_similarity(
    x: tl.tensor,
    skipped: tl.tensor,
    cosines: tl.tensor,
    offset: tl.float32,
    factor: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = factor x + skipped, where factor = exp(the mean cosine + offset)."""
    top, weight = program() * ROWS, tl.exp(_mean_over_rows(cosines, rows) + offset)
    if program() == 0:
        tl.store(factor, weight)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        tile = weight * tl.load(x + places, inside, 0.0) + tl.load(skipped + places, inside, 0.0)
        tl.store(out + places, tile, inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def similarity_gradients(
    x: tl.tensor,
    y: tl.tensor,
    gradient: tl.tensor,
    factor: tl.tensor,
    products: tl.tensor,
    x_gradient: tl.tensor,
    y_gradient: tl.tensor,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The gradients through `add_by_similarity`, whose cosines were of x and y. `products` has Σ gradient_i · x_i."""
    top, weight = program() * ROWS, tl.load(factor)
    per_cosine = weight * _mean_over_rows(products, rows)
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        left, x_inverse = _unit(tl.load(x + places, inside, 0.0))
        right, y_inverse = _unit(tl.load(y + places, inside, 0.0))
        cosine, direct = tl.sum(left * right, 1, keep_dims=True), weight * tl.load(gradient + places, inside, 0.0)
        tl.store(x_gradient + places, per_cosine * x_inverse * (right - cosine * left) + direct, inside)
        tl.store(y_gradient + places, per_cosine * y_inverse * (left - cosine * right), inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def normalise(
    x: tl.tensor,
    share: tl.float32,
    epsilon: tl.float32,
    inverses: tl.tensor,
    out: tl.tensor,
    CENTRE: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out_i = c_i inverses_i, where inverses_i = (epsilon + share |c_i|²)^-½ and c_i is x_i, perhaps centred."""
    top = program() * ROWS
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        row, tile = top + tl.arange(0, ROWS)[:, None], tl.load(x + places, inside, 0.0)
        if CENTRE:
            tile = tl.where(inside, tile - tl.sum(tile, 1, keep_dims=True) / WIDTH, 0.0)
        shrinkage = _shrinkage(tile)
        tile *= shrinkage
        inverse = tl.rsqrt(epsilon + share * tl.sum(tile * tile, 1, keep_dims=True))
        tl.store(inverses + row, inverse * shrinkage, row < rows)
        tl.store(out + places, tile * inverse, inside)
        top += tl.num_programs(0) * ROWS


@Kernel
def normalise_gradient(
    y: tl.tensor,
    gradient: tl.tensor,
    share: tl.float32,
    inverses: tl.tensor,
    out: tl.tensor,
    CENTRE: tl.constexpr,
    rows: tl.int64,
    WIDTH: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The gradient through `normalise`, whose result was y."""
    top = program() * ROWS
    while top < rows:
        places, inside = tile_at(top, rows, WIDTH, ROWS, COLUMNS)
        row = top + tl.arange(0, ROWS)[:, None]
        result, incoming = tl.load(y + places, inside, 0.0), tl.load(gradient + places, inside, 0.0)
        tile = incoming - share * tl.sum(incoming * result, 1, keep_dims=True) * result
        if CENTRE:
            tile -= tl.sum(incoming, 1, keep_dims=True) / WIDTH
        tl.store(out + places, tile * tl.load(inverses + row, row < rows, 0.0), inside)
        top += tl.num_programs(0) * ROWS
