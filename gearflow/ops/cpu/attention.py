"""Kernels that turn scores on a CSR matrix's entries into attention weights. Here a row has a column for each head."""

import numpy as np

from gearflow.ops.cpu.arguments import Block, Floats, Ints, at
from gearflow.ops.cpu.entrywise import exp_of_negative
from gearflow.ops.cpu.launch import Kernel
from gearflow.ops.cpu.tiles import Width, load, maximum, size, span_of, spans, store, where_positive, zeros

LEAK = 0.2


@Kernel
def additive_scores(
    block: Block, width: Width, starts: Ints, rows: Ints, columns: Ints, halves: Floats, out: Floats
) -> None:
    """out[entry (i, j), head] = LeakyReLU(halves[i, 0, head] + halves[j, 1, head])."""
    heads = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        for entry in range(starts[block.start], starts[block.stop]):
            own, other = at(halves, 2 * rows[entry] * heads), at(halves, (2 * columns[entry] + 1) * heads)
            score = load(own, span) + load(other, span)
            store(at(out, entry * heads), span, maximum(score, np.float32(LEAK) * score))


@Kernel
def additive_gradient(
    block: Block, width: Width, entries: int, rows: Ints, columns: Ints, scores: Floats, gradient: Floats, out: Floats
) -> None:
    """Add the gradient of `halves` to out. It scatters, so it is launched as a single block."""
    heads = size(width)
    for part in range(spans(width)):
        span = span_of(width, part)
        for entry in range(entries):
            incoming = load(at(gradient, entry * heads), span)
            passed = where_positive(load(at(scores, entry * heads), span), incoming)
            amount = passed + np.float32(LEAK) * (incoming - passed)
            own, other = at(out, 2 * rows[entry] * heads), at(out, (2 * columns[entry] + 1) * heads)
            store(own, span, load(own, span) + amount)
            store(other, span, load(other, span) + amount)


@Kernel
def softmax(
    block: Block, width: Width, starts: Ints, rows: Ints, weights: Floats, scores: Floats, spare: Floats, out: Floats
) -> None:
    """out = weights exp(scores), over its sum in each row. `spare` has a number for each row and head.

    The loops run over entries, not rows: short loops of uneven length would end in a mispredicted branch each.
    """
    heads, first, stop = size(width), starts[block.start], starts[block.stop]
    for k in range(block.start * heads, block.stop * heads):
        spare[k] = -np.inf
    for part in range(spans(width)):
        span = span_of(width, part)
        lowest = zeros(span) - np.inf
        for entry in range(first, stop):
            highest, score = at(spare, rows[entry] * heads), load(at(scores, entry * heads), span)
            store(highest, span, maximum(score if weights[entry] else lowest, load(highest, span)))
        for entry in range(first, stop):
            below = load(at(scores, entry * heads), span) - load(at(spare, rows[entry] * heads), span)
            store(at(out, entry * heads), span, where_positive(zeros(span) - below, below))
    for k in range(first * heads, stop * heads):
        out[k] = exp_of_negative(out[k])
    for k in range(block.start * heads, block.stop * heads):
        spare[k] = 0
    for part in range(spans(width)):
        span = span_of(width, part)
        for entry in range(first, stop):
            summed = at(spare, rows[entry] * heads)
            store(summed, span, load(summed, span) + weights[entry] * load(at(out, entry * heads), span))
        for entry in range(first, stop):
            share = at(out, entry * heads)
            store(share, span, weights[entry] * load(share, span) / load(at(spare, rows[entry] * heads), span))


@Kernel
def softmax_gradient(
    block: Block, width: Width, starts: Ints, rows: Ints, shares: Floats, gradient: Floats, spare: Floats, out: Floats
) -> None:
    """The gradient through `softmax`, whose result was `shares`."""
    heads, first, stop = size(width), starts[block.start], starts[block.stop]
    for k in range(block.start * heads, block.stop * heads):
        spare[k] = 0
    for part in range(spans(width)):
        span = span_of(width, part)
        for entry in range(first, stop):
            mean, k = at(spare, rows[entry] * heads), entry * heads
            store(mean, span, load(mean, span) + load(at(shares, k), span) * load(at(gradient, k), span))
        for entry in range(first, stop):
            mean, k = at(spare, rows[entry] * heads), entry * heads
            store(at(out, k), span, load(at(shares, k), span) * (load(at(gradient, k), span) - load(mean, span)))
