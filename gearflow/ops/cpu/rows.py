"""Kernels that compare or scale matrices row by row."""

import math

import numpy as np

from gearflow.ops.cpu.arguments import Block, Floats, at, given
from gearflow.ops.cpu.launch import Kernel, helper
from gearflow.ops.cpu.tiles import Width, dot, fma, load, size, span_of, spans, store, total, where_positive, zeros

SHORTEST = 1e-8
"""A row shorter than this counts as zero: its cosine is 0, and so is the cosine's gradient."""

LARGEST_SQUARES = 1e30
"""A kernel refuses a larger sum of squares: it may have overflowed, and gradients divided by it would underflow."""


@Kernel
def cosines(block: Block, width: Width, count: int, x: Floats, y: Floats, facts: Floats, sums: Floats) -> None:
    """facts has a row each for cos(x_i, y_i), 1 / |x_i| and 1 / |y_i|, and sums[block] = the sum of the cosines."""
    columns, dots, for_x, for_y = size(width), facts, at(facts, count), at(facts, 2 * count)
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(block.start, block.stop):
            left, right = load(at(x, i * columns), span), load(at(y, i * columns), span)
            across, own, other = dot(left, right, span), dot(left, left, span), dot(right, right, span)
            if part:
                across, own, other = across + dots[i], own + for_x[i], other + for_y[i]
            dots[i], for_x[i], for_y[i] = across, own, other
    one, zero, shortest, largest = np.float32(1), np.float32(0), np.float32(SHORTEST), np.float32(LARGEST_SQUARES)
    too_large = 0
    for i in range(block.start, block.stop):
        too_large += (for_x[i] > largest) | (for_y[i] > largest)
        x_length, y_length = math.sqrt(for_x[i]), math.sqrt(for_y[i])
        x_inverse = zero if x_length < shortest else one / x_length
        y_inverse = zero if y_length < shortest else one / y_length
        dots[i], for_x[i], for_y[i] = dots[i] * x_inverse * y_inverse, x_inverse, y_inverse
    if too_large:
        raise OverflowError
    sums[block.number] = _sum(at(dots, block.start), block.stop - block.start)


@helper
def _sum(numbers: Floats, count: int) -> float:
    running = 0.0
    for k in range(count):
        running += numbers[k]
    return running


@Kernel
def add_by_similarity(
    block: Block,
    width: int,
    count: int,
    parts: int,
    sums: Floats,
    offset: float,
    x: Floats,
    y: Floats,
    factor: Floats,
    out: Floats,
) -> None:
    """out = factor x + y, where factor = exp(the mean cosine + offset), from the `sums` of `cosines`."""
    weight = np.float32(math.exp(_sum(sums, parts) / count + offset))
    if block.number == 0:
        factor[0] = weight
    for k in range(block.start * width, block.stop * width):
        out[k] = weight * x[k] + y[k]


@Kernel
def cosine_gradients(
    block: Block,
    width: Width,
    count: int,
    parts: int,
    products: Floats,
    factor: Floats,
    facts: Floats,
    x: Floats,
    y: Floats,
    gradient: Floats,
    plus: Floats,
    x_gradient: Floats,
    y_gradient: Floats,
    sums: Floats,
) -> None:
    """The gradients through `add_by_similarity`, given the parts of Σ gradient x. `plus` is added to that of y.

    With `sums`, that of x is kept only where x > 0, and sums[block] = its column sums.
    """
    columns, weight = size(width), factor[0]
    per_cosine = np.float32(weight * _sum(products, parts) / count)
    for part in range(spans(width)):
        span = span_of(width, part)
        running = zeros(span)
        for i in range(block.start, block.stop):
            cosine, x_inverse, y_inverse, row = facts[i], facts[count + i], facts[2 * count + i], i * columns
            across, along = per_cosine * x_inverse * y_inverse, -per_cosine * cosine
            left, right = load(at(x, row), span), load(at(y, row), span)
            for_x = fma(weight, load(at(gradient, row), span), fma(across, right, along * x_inverse * x_inverse * left))
            for_y = fma(across, left, along * y_inverse * y_inverse * right)
            if given(sums):
                for_x = where_positive(left, for_x)
                running = running + for_x
            store(at(y_gradient, row), span, for_y + load(at(plus, row), span) if given(plus) else for_y)
            store(at(x_gradient, row), span, for_x)
        if given(sums):
            store(at(sums, block.number * columns), span, running)


@Kernel
def inner_product(block: Block, width: Width, x: Floats, y: Floats, sums: Floats) -> None:
    """sums[block] = Σ x y over all entries."""
    columns = size(width)
    sums[block.number] = 0
    for part in range(spans(width)):
        span = span_of(width, part)
        running = zeros(span)
        for i in range(block.start, block.stop):
            running = fma(load(at(x, i * columns), span), load(at(y, i * columns), span), running)
        sums[block.number] += total(running, span)


@Kernel
def normalise(
    block: Block, width: Width, x: Floats, centre: bool, share: float, epsilon: float, inverses: Floats, out: Floats
) -> None:
    """out_i = c_i inverses_i, where inverses_i = (epsilon + share |c_i|²)^-½ and c_i is x_i, perhaps centred."""
    columns = size(width)
    for i in range(block.start, block.stop):
        row = at(x, i * columns)
        mean = square = np.float32(0)
        if centre:
            for part in range(spans(width)):
                span = span_of(width, part)
                mean += total(load(row, span), span) / np.float32(columns)
        for part in range(spans(width)):
            span = span_of(width, part)
            tile = load(row, span) - mean
            square += dot(tile, tile, span)
        if square > LARGEST_SQUARES:
            raise OverflowError
        inverses[i] = np.float32(1) / math.sqrt(epsilon + share * square)
        for part in range(spans(width)):
            span = span_of(width, part)
            store(at(out, i * columns), span, (load(row, span) - mean) * inverses[i])


@Kernel
def normalise_gradient(
    block: Block, width: Width, y: Floats, gradient: Floats, centre: bool, share: float, inverses: Floats, out: Floats
) -> None:
    """The gradient through `normalise`, whose result was y."""
    columns = size(width)
    for i in range(block.start, block.stop):
        row, incoming = at(y, i * columns), at(gradient, i * columns)
        mean = along = np.float32(0)
        for part in range(spans(width)):
            span = span_of(width, part)
            along -= share * dot(load(incoming, span), load(row, span), span)
            if centre:
                mean += total(load(incoming, span), span) / np.float32(columns)
        for part in range(spans(width)):
            span = span_of(width, part)
            store(at(out, i * columns), span, fma(along, load(row, span), load(incoming, span) - mean) * inverses[i])
