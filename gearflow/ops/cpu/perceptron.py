"""Kernels for a sum over neighbours and two normalised linear maps, on a matrix that one thread works through.

Only the two products and the result are stored. All else is worked out for a strip of rows, in the nearest cache, and
again in the backward pass. A norm's `facts` are four rows: the mean, 1/σ, the gain over σ, and the bias.
"""

from gearflow.ops.cpu.arguments import Block, Floats, Ints, at, given
from gearflow.ops.cpu.launch import Kernel, helper
from gearflow.ops.cpu.panels import PANEL_ROWS, add_outer, panel_of, pop_row
from gearflow.ops.cpu.tiles import Width, fma, load, size, span_of, spans, store, where_positive, zeros

STRIP = 48
FACTS = 4


@helper
def _gather(width: Width, height: int, starts: Ints, columns: Ints, values: Floats, x: Floats, out: Floats) -> None:
    """out = A x."""
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(height):
            tile = zeros(span)
            for entry in range(starts[i], starts[i + 1]):
                tile = fma(values[entry], load(at(x, columns[entry] * size(width)), span), tile)
            store(at(out, i * size(width)), span, tile)


@helper
def _scatter(width: Width, height: int, starts: Ints, columns: Ints, values: Floats, x: Floats, out: Floats) -> None:
    """out += Aᵀ x."""
    for part in range(spans(width)):
        span = span_of(width, part)
        for i in range(height):
            tile = load(at(x, i * size(width)), span)
            for entry in range(starts[i], starts[i + 1]):
                row = at(out, columns[entry] * size(width))
                store(row, span, fma(values[entry], tile, load(row, span)))


@helper
def _product(
    width: Width, height: int, depth: int, x: Floats, down: int, across: int, y: Floats, adds: bool, out: Floats
) -> None:
    """out = X y, or out += X y, where X has `height` rows and X[i, k] = x[i down + k across]."""
    for part in range(spans(width)):
        span = span_of(width, part)
        for first in range(0, height, PANEL_ROWS):
            rows, panel = min(PANEL_ROWS, height - first), panel_of(zeros(span))
            for k in range(depth):
                factors = load(at(y, k * size(width)), span)
                panel = add_outer(panel, at(x, first * down + k * across), down, rows, factors)
            for r in range(PANEL_ROWS):
                tile, panel = pop_row(panel)
                if r < rows:
                    row = at(out, (first + r) * size(width))
                    store(row, span, tile + load(row, span) if adds else tile)


@helper
def _add_moments(width: Width, height: int, z: Floats, centre: Floats, sums: Floats) -> None:
    """Add the column sums of z − centre to the first row of `sums`, and those of its square to the second."""
    for part in range(spans(width)):
        span = span_of(width, part)
        middle, first, second = load(centre, span), load(sums, span), load(at(sums, size(width)), span)
        for i in range(height):
            centred = load(at(z, i * size(width)), span) - middle
            first, second = first + centred, fma(centred, centred, second)
        store(sums, span, first)
        store(at(sums, size(width)), span, second)


@helper
def _settle(
    columns: int,
    count: int,
    centre: Floats,
    gain: Floats,
    bias: Floats,
    running_mean: Floats,
    running_variance: Floats,
    momentum: float,
    epsilon: float,
    facts: Floats,
) -> None:
    """Turn the moments in `facts` into the facts. Without momentum, they come from the running statistics."""
    for k in range(columns):
        mean, variance = running_mean[k], running_variance[k]
        if momentum:
            offset = facts[k] / count
            mean, variance = centre[k] + offset, max(facts[columns + k] / count - offset * offset, 0)
            running_mean[k] += momentum * (mean - running_mean[k])
            running_variance[k] += momentum * (variance * count / max(count - 1, 1) - running_variance[k])
        inverse = 1 / (variance + epsilon) ** 0.5
        facts[k], facts[columns + k] = mean, inverse
        facts[2 * columns + k], facts[3 * columns + k] = gain[k] * inverse, bias[k]


@helper
def _activate(width: Width, height: int, z: Floats, facts: Floats, out: Floats) -> None:
    """out = ReLU(norm(z))."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        mean, slope, bias = load(facts, span), load(at(facts, 2 * columns), span), load(at(facts, 3 * columns), span)
        for i in range(height):
            tile = fma(load(at(z, i * columns), span) - mean, slope, bias)
            store(at(out, i * columns), span, where_positive(tile, tile))


@helper
def _add_norm_gradients(width: Width, height: int, z: Floats, facts: Floats, gradient: Floats, sums: Floats) -> None:
    """Add the gain's gradient to the first row of `sums`, and the bias's to the second."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        mean, slope, bias = load(facts, span), load(at(facts, 2 * columns), span), load(at(facts, 3 * columns), span)
        for_gain = for_bias = zeros(span)
        for i in range(height):
            centred = load(at(z, i * columns), span) - mean
            gated = where_positive(fma(centred, slope, bias), load(at(gradient, i * columns), span))
            for_gain, for_bias = fma(gated, centred, for_gain), for_bias + gated
        store(sums, span, fma(for_gain, load(at(facts, columns), span), load(sums, span)))
        store(at(sums, columns), span, for_bias + load(at(sums, columns), span))


@helper
def _back_through_norm(
    width: Width, height: int, count: int, z: Floats, facts: Floats, gradient: Floats, sums: Floats, out: Floats
) -> None:
    """out = the gradient of z, from that of ReLU(norm(z)) and the finished `sums` of `_add_norm_gradients`."""
    columns = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        mean, slope, bias = load(facts, span), load(at(facts, 2 * columns), span), load(at(facts, 3 * columns), span)
        share = slope * (-1 / count)
        pull, shift = share * load(sums, span) * load(at(facts, columns), span), share * load(at(sums, columns), span)
        for i in range(height):
            centred = load(at(z, i * columns), span) - mean
            gated = where_positive(fma(centred, slope, bias), load(at(gradient, i * columns), span))
            store(at(out, i * columns), span, fma(gated, slope, fma(centred, pull, shift)))


@helper
def _transpose(columns: int, weight: Floats, out: Floats) -> None:
    for i in range(columns):
        for k in range(columns):
            out[i * columns + k] = weight[k * columns + i]


@helper
def _clear(count: int, out: Floats) -> None:
    for k in range(count):
        out[k] = 0


@Kernel
def forward(
    block: Block,
    width: Width,
    count: int,
    starts: Ints,
    senders: Ints,
    values: Floats,
    x: Floats,
    first: Floats,
    first_gain: Floats,
    first_bias: Floats,
    second: Floats,
    second_gain: Floats,
    second_bias: Floats,
    first_mean: Floats,
    first_variance: Floats,
    second_mean: Floats,
    second_variance: Floats,
    momentum: float,
    epsilon: float,
    kept: Floats,
    out: Floats,
) -> None:
    """`kept` has 2 (count + FACTS) + STRIP rows: the two products, the two norms' facts, and a strip to work in."""
    columns = size(width)
    y, z = kept, at(kept, count * columns)
    y_facts = at(z, count * columns)
    z_facts = at(y_facts, FACTS * columns)
    strip = at(z_facts, FACTS * columns)
    _clear(2 * FACTS * columns, y_facts)
    for top in range(0, count, STRIP):
        height, here = min(STRIP, count - top), top * columns
        _gather(width, height, at(starts, top), senders, values, x, strip if given(first) else at(y, here))
        if given(first):
            _product(width, height, columns, strip, columns, 1, first, False, at(y, here))
        _add_moments(width, height, at(y, here), y, y_facts)
    _settle(columns, count, y, first_gain, first_bias, first_mean, first_variance, momentum, epsilon, y_facts)
    for top in range(0, count, STRIP):
        height, here = min(STRIP, count - top), top * columns
        _activate(width, height, at(y, here), y_facts, strip)
        _product(width, height, columns, strip, columns, 1, second, False, at(z, here))
        _add_moments(width, height, at(z, here), z, z_facts)
    _settle(columns, count, z, second_gain, second_bias, second_mean, second_variance, momentum, epsilon, z_facts)
    _activate(width, count, z, z_facts, out)


@Kernel
def backward(
    block: Block,
    width: Width,
    count: int,
    starts: Ints,
    senders: Ints,
    values: Floats,
    x: Floats,
    first: Floats,
    second: Floats,
    kept: Floats,
    gradient: Floats,
    spare: Floats,
    for_weights: Floats,
    for_norms: Floats,
    for_x: Floats,
) -> None:
    """`spare` has count + 2 STRIP + width rows. `for_norms` gets the first gain's and bias's, then the second's."""
    columns = size(width)
    y, z = kept, at(kept, count * columns)
    y_facts = at(z, count * columns)
    z_facts = at(y_facts, FACTS * columns)
    hidden, strip = spare, at(spare, count * columns)
    back = at(strip, STRIP * columns)
    transposed = at(back, STRIP * columns)
    for_second, z_sums = at(for_weights, columns * columns), at(for_norms, 2 * columns)
    _clear(4 * columns, for_norms)

    _add_norm_gradients(width, count, z, z_facts, gradient, z_sums)
    _transpose(columns, second, transposed)
    for top in range(0, count, STRIP):
        height, here = min(STRIP, count - top), top * columns
        _back_through_norm(width, height, count, at(z, here), z_facts, at(gradient, here), z_sums, back)
        _activate(width, height, at(y, here), y_facts, strip)
        _product(width, columns, height, strip, 1, columns, back, top > 0, for_second)
        _product(width, height, columns, back, columns, 1, transposed, False, at(hidden, here))
        _add_norm_gradients(width, height, at(y, here), y_facts, at(hidden, here), for_norms)

    _clear(count * columns, for_x)
    if given(first):
        _transpose(columns, first, transposed)
    for top in range(0, count, STRIP):
        height, here = min(STRIP, count - top), top * columns
        _back_through_norm(width, height, count, at(y, here), y_facts, at(hidden, here), for_norms, back)
        if given(first):
            _gather(width, height, at(starts, top), senders, values, x, strip)
            _product(width, columns, height, strip, 1, columns, back, top > 0, for_weights)
            _product(width, height, columns, back, columns, 1, transposed, False, strip)
        _scatter(width, height, at(starts, top), senders, values, strip if given(first) else back, for_x)
