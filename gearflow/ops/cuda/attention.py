"""Kernels that turn scores on a CSR matrix's entries into attention weights. Here a row has a column for each head."""

import triton.language as tl

from gearflow.ops.cpu.attention import LEAK
from gearflow.ops.cuda.launch import Kernel, helper, with_warps
from gearflow.ops.cuda.sparse import bounds
from gearflow.ops.cuda.tiles import program, store_row, tile_at

_LEAK = tl.constexpr(LEAK)


@Kernel
def additive_scores(
    rows: tl.tensor,
    columns: tl.tensor,
    halves: tl.tensor,
    out: tl.tensor,
    entries: tl.int64,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out[entry (i, j), head] = LeakyReLU(halves[i, 0, head] + halves[j, 1, head])."""
    entry, head = program() * ENTRIES + tl.arange(0, ENTRIES)[:, None], tl.arange(0, COLUMNS)[None, :]
    inside = (entry < entries) & (head < HEADS)
    own = tl.load(rows + entry, entry < entries, 0).to(tl.int64)
    other = tl.load(columns + entry, entry < entries, 0).to(tl.int64)
    score = tl.load(halves + 2 * own * HEADS + head, inside, 0.0)
    score += tl.load(halves + (2 * other + 1) * HEADS + head, inside, 0.0)
    tl.store(out + entry * HEADS + head, tl.where(score > 0, score, _LEAK * score), inside)


@with_warps(1)
def additive_gradient(
    starts: tl.tensor,
    moved: tl.tensor,
    scores: tl.tensor,
    gradient: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The gradient of a node's first half or, given the transpose's `starts` and its entries' places, of its second."""
    first, stop = bounds(starts, program(), rows)
    head, running = tl.arange(0, COLUMNS)[None, :], tl.zeros((ENTRIES, COLUMNS), tl.float32)
    while first < stop:
        entry = first + tl.arange(0, ENTRIES)[:, None]
        inside = (entry < stop) & (head < HEADS)
        if moved is not None:
            entry = tl.load(moved + entry, entry < stop, 0).to(tl.int64)
        incoming = tl.load(gradient + entry * HEADS + head, inside, 0.0)
        running += tl.where(tl.load(scores + entry * HEADS + head, inside, 0.0) > 0, incoming, _LEAK * incoming)
        first += ENTRIES
    half = 2 * program()
    if moved is not None:
        half += 1
    store_row(out + half * HEADS, tl.sum(running, 0, keep_dims=True), HEADS, COLUMNS)


@helper
def _scored(
    top: tl.tensor,
    stop: tl.tensor,
    weights: tl.tensor,
    scores: tl.tensor,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> tl.tuple:
    """The next entries' weights, and their scores, which are −∞ where the weight is 0."""
    entry = top + tl.arange(0, ENTRIES)[:, None]
    weight = tl.load(weights + entry, entry < stop, 0.0)
    places, inside = tile_at(top, stop, HEADS, ENTRIES, COLUMNS)
    return weight, tl.where(weight != 0, tl.load(scores + places, inside, 0.0), -float("inf"))


@with_warps(1)
def softmax(
    starts: tl.tensor,
    weights: tl.tensor,
    scores: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """out = weights exp(scores), over its sum in each row. The sum is scaled down whenever a higher score turns up."""
    first, stop = bounds(starts, program(), rows)
    highest, total = tl.full((1, COLUMNS), -3e38, tl.float32), tl.zeros((1, COLUMNS), tl.float32)
    top = first
    while top < stop:
        weight, score = _scored(top, stop, weights, scores, HEADS, ENTRIES, COLUMNS)
        higher = tl.maximum(highest, tl.max(score, 0, keep_dims=True))
        total = total * tl.exp(highest - higher) + tl.sum(weight * tl.exp(score - higher), 0, keep_dims=True)
        highest = higher
        top += ENTRIES
    while first < stop:
        weight, score = _scored(first, stop, weights, scores, HEADS, ENTRIES, COLUMNS)
        places, inside = tile_at(first, stop, HEADS, ENTRIES, COLUMNS)
        tl.store(out + places, weight * tl.exp(score - highest) / total, inside)
        first += ENTRIES


@with_warps(1)
def softmax_gradient(
    starts: tl.tensor,
    shares: tl.tensor,
    gradient: tl.tensor,
    out: tl.tensor,
    rows: tl.int64,
    HEADS: tl.constexpr,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    """The gradient through `softmax`, whose result was `shares`."""
    first, stop = bounds(starts, program(), rows)
    top, running = first, tl.zeros((ENTRIES, COLUMNS), tl.float32)
    while top < stop:
        places, inside = tile_at(top, stop, HEADS, ENTRIES, COLUMNS)
        running += tl.load(shares + places, inside, 0.0) * tl.load(gradient + places, inside, 0.0)
        top += ENTRIES
    mean = tl.sum(running, 0, keep_dims=True)
    while first < stop:
        places, inside = tile_at(first, stop, HEADS, ENTRIES, COLUMNS)
        share = tl.load(shares + places, inside, 0.0)
        tl.store(out + places, share * (tl.load(gradient + places, inside, 0.0) - mean), inside)
        first += ENTRIES
