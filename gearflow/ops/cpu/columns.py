"""Kernels that sum or scale a matrix column by column."""

import math

from gearflow.ops.cpu.arguments import Block, Floats, at, given
from gearflow.ops.cpu.launch import Kernel
from gearflow.ops.cpu.rows import LARGEST_SQUARES
from gearflow.ops.cpu.tiles import Width, fma, load, maximum, size, span_of, spans, store, total, where_positive, zeros


@Kernel
def gate_and_sum(block: Block, width: Width, x: Floats, gate: Floats, out: Floats, sums: Floats) -> None:
    """out = x where gate > 0, and sums[block] = its column sums. Without a gate, only the sums of x."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        running = zeros(span)
        for i in range(block.start, block.stop):
            tile = load(at(x, i * columns), span)
            if given(gate):
                tile = where_positive(load(at(gate, i * columns), span), tile)
                store(at(out, i * columns), span, tile)
            running = running + tile
        store(at(sums, block.number * columns), span, running)


@Kernel
def moments(block: Block, width: Width, x: Floats, centre: Floats, y: Floats, gate: Floats, sums: Floats) -> None:
    """sums[block] = the column sums of g and of g (x − centre), with g = y where gate > 0, or x − centre without y."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        middle = load(centre, span)
        first = second = zeros(span)
        for i in range(block.start, block.stop):
            centred = load(at(x, i * columns), span) - middle
            tile = load(at(y, i * columns), span) if given(y) else centred
            if given(gate):
                tile = where_positive(load(at(gate, i * columns), span), tile)
            first = first + tile
            second = fma(tile, centred, second)
        if not given(y) and total(second, span) > LARGEST_SQUARES:
            raise OverflowError
        store(at(sums, 2 * block.number * columns), span, first)
        store(at(sums, (2 * block.number + 1) * columns), span, second)


@Kernel
def means(block: Block, width: int, count: int, centre: Floats, sums: Floats, out: Floats) -> None:
    """From the `moments` of `count` rows about `centre`. This and the next two are launched as a single block."""
    for k in range(width):
        out[k] = centre[k] + sums[k] / count


@Kernel
def slopes(
    block: Block,
    width: int,
    count: int,
    sums: Floats,
    gain: Floats,
    pooled: bool,
    epsilon: float,
    variance: Floats,
    inverse: Floats,
    out: Floats,
) -> None:
    """out = gain inverse, where inverse = (variance + epsilon)^-½, from the `moments` about the means."""
    together = 0.0
    for k in range(width):
        variance[k] = sums[width + k] / count
        together += variance[k]
    for k in range(width):
        inverse[k] = 1 / math.sqrt((together if pooled else variance[k]) + epsilon)
        out[k] = gain[k] * inverse[k]


@Kernel
def slopes_gradient(
    block: Block,
    width: int,
    count: int,
    sums: Floats,
    inverse: Floats,
    slope: Floats,
    pooled: bool,
    x_slope: Floats,
    shift: Floats,
    for_gain: Floats,
) -> None:
    """From a gradient's `moments`: that of the gain, and the coefficients with which `affine` gives that of x."""
    together = 0.0
    for k in range(width):
        together += slope[k] * sums[width + k]
    for k in range(width):
        x_slope[k] = (together if pooled else slope[k] * sums[width + k]) * inverse[k] * inverse[k] / -count
        shift[k], for_gain[k] = slope[k] * sums[k] / -count, sums[width + k] * inverse[k]


@Kernel
def affine(
    block: Block,
    width: Width,
    x: Floats,
    centre: Floats,
    slope: Floats,
    shift: Floats,
    y: Floats,
    gate: Floats,
    y_slope: Floats,
    relu: bool,
    out: Floats,
) -> None:
    """out = relu((x − centre) slope + shift + g y_slope), with g = y where gate > 0, and a coefficient a column."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        middle, factor, offset = load(centre, span), load(slope, span), load(shift, span)
        for i in range(block.start, block.stop):
            tile = fma(load(at(x, i * columns), span) - middle, factor, offset)
            if given(y):
                other = load(at(y, i * columns), span)
                if given(gate):
                    other = where_positive(load(at(gate, i * columns), span), other)
                tile = fma(other, load(y_slope, span), tile)
            store(at(out, i * columns), span, where_positive(tile, tile) if relu else tile)


@Kernel
def at_least(block: Block, width: Width, x: Floats, floor: Floats, out: Floats) -> None:
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        lowest = load(floor, span)
        for i in range(block.start, block.stop):
            store(at(out, i * columns), span, maximum(lowest, load(at(x, i * columns), span)))


@Kernel
def at_least_gradient(
    block: Block, width: Width, y: Floats, floor: Floats, gradient: Floats, out: Floats, sums: Floats
) -> None:
    """out = gradient where y > floor, and sums[block] = the column sums of the rest."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        lowest, running = load(floor, span), zeros(span)
        for i in range(block.start, block.stop):
            incoming = load(at(gradient, i * columns), span)
            passed = where_positive(load(at(y, i * columns), span) - lowest, incoming)
            store(at(out, i * columns), span, passed)
            running = running + (incoming - passed)
        store(at(sums, block.number * columns), span, running)
