"""Calling the CPU kernels. `on_gpu` has the same functions, and an op's autograd function serves both.

Parts are partial sums, which add up along their first axis.
"""

from collections.abc import Sequence
from functools import lru_cache

import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import attention, columns, dense, descent, entrywise, rows, sparse
from gearflow.ops.cpu.arguments import KEEP_ALL, Mask
from gearflow.ops.cpu.launch import blocks, partials, summed
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.sparse import Pattern, Sparse, head_width

_CACHED_ENTRIES = 500_000  # rows of a larger matrix are worth asking for ahead of their use


def drop(x: Tensor, mask: Mask) -> Tensor:
    width = x.shape[-1] if x.ndim > 1 else 1
    out = new_floats(*x.shape)
    entrywise.drop(x.numel() // width, width, x, mask, out)
    return out


def descend(
    rule: str,
    values: Tensor,
    gradient: Tensor,
    moments: Tensor,
    decays: Tensor,
    factors: Tensor | None,
    scalars: Sequence[float] | Tensor,
) -> None:
    means, squares = None if rule in ("sgd", "rmsprop") else moments[0], None if rule == "sgd" else moments[1]
    numbers = checked(scalars, 3) if isinstance(scalars, Tensor) else values.new_tensor(scalars)
    descent.descend(values.numel(), 1, values, gradient, means, squares, decays, factors, numbers, rule == "adamw")


def gate_and_sum(gradient: Tensor, activated: Tensor | None) -> tuple[Tensor, Tensor]:
    """The gradient before the ReLU that gave `activated`, if there was one, and the parts of its column sums."""
    count, width = gradient.shape
    gated = gradient if activated is None else new_floats(count, width)
    parts = partials(gradient, width)
    columns.gate_and_sum(count, width, gradient, activated, gated, parts)
    return gated, parts


def linear(x: Tensor, mask: Mask, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    return _multiply(x, mask, weight, bias, relu, KEEP_ALL)


def linear_gradient(
    gradient: Tensor, mask: Mask, transposed: Tensor, parts: Tensor | None, plus: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    """mask(gradient transposed) + plus, and the sum of `parts`, which a GPU adds up in the same launch."""
    total = None if parts is None else summed(parts)
    return _multiply(gradient, KEEP_ALL, transposed, None, False, mask, plus), total


def weight_gradient_parts(
    x: Tensor, mask: Mask, gradient: Tensor, weight: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    """The parts of mask(x)ᵀ gradient, and weightᵀ, which a GPU copies in the same launch."""
    (count, depth), width = x.shape, gradient.shape[1]
    body, tail = dense.split(width, depth)
    shares = len(blocks(count, body))
    parts, scratch = new_floats(shares, depth, width), new_floats(shares, dense.STRIP, dense.WIDEST_SPAN + 2 * depth)
    dense.multiply_transposed(count, body, tail, depth, x, mask, gradient, scratch, parts)
    return parts, None if weight is None else weight.T


def _multiply(
    x: Tensor, before: Mask, weight: Tensor, bias: Tensor | None, relu: bool, after: Mask, plus: Tensor | None = None
) -> Tensor:
    count, (depth, width) = x.shape[0], weight.shape
    body, tail = dense.split(width, depth)
    packed, out = new_floats(dense.packed_size(body, depth)), new_floats(count, width)
    dense.pack_weights(1, body, tail, depth, weight, *weight.stride(), bias, packed)
    masked = not (before is after is KEEP_ALL)
    scratch = new_floats(len(blocks(count, body)), dense.STRIP, max(depth, width)) if masked else None
    dense.multiply(count, body, tail, depth, x, before, packed, bias, relu, after, plus, scratch, out)
    return out


def aggregate(
    matrix: Sparse,
    x: Tensor,
    bias: Tensor | None = None,
    plus: Tensor | None = None,
    plus_factor: float = 1.0,
    relu: bool = False,
) -> Tensor:
    pattern, heads = matrix.pattern, matrix.heads
    out = new_floats(pattern.shape[0], x.shape[1])
    entries = (heads, pattern.starts, pattern.columns, readable(matrix.values))
    source = x, x.numel() > _CACHED_ENTRIES, matrix.thinned
    sparse.multiply(pattern.shape[0], head_width(x, heads), *entries, *source, bias, plus, plus_factor, relu, out)
    return out


def aggregate_gradient(matrix: Sparse, gradient: Tensor, parts: Tensor | None) -> tuple[Tensor, Tensor | None]:
    """matrixᵀ gradient, and the sum of `parts`, which a GPU adds up in the same launch."""
    total = None if parts is None else summed(parts)
    return aggregate(matrix.transposed, gradient), total


def entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int) -> Tensor:
    out = new_floats(pattern.entries, heads)
    entries = pattern.starts, pattern.rows, pattern.columns
    sparse.entry_dots(pattern.shape[0], head_width(x, heads), heads, *entries, x, y, out)
    return out


def largest(edges: Sparse, x: Tensor) -> Tensor:
    pattern, out = edges.pattern, new_floats(edges.shape[0], x.shape[1])
    sparse.largest(edges.shape[0], x.shape[1], pattern.starts, pattern.columns, edges.values, x, out)
    return out


def sum_where_equal(edges: Sparse, x: Tensor, y: Tensor, z: Tensor | None) -> Tensor:
    pattern, out = edges.pattern, new_floats(*x.shape)
    sparse.sum_where_equal(x.shape[0], x.shape[1], pattern.starts, pattern.columns, edges.values, x, y, z, out)
    return out


def at_least(x: Tensor, floor: Tensor) -> Tensor:
    out = new_floats(*x.shape)
    columns.at_least(x.shape[0], x.shape[1], x, floor, out)
    return out


def at_least_gradients(y: Tensor, floor: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    count, width = y.shape
    out, parts = new_floats(count, width), partials(y, width)
    columns.at_least_gradient(count, width, y, floor, gradient, out, parts)
    return out, summed(parts)


def additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    heads = halves.shape[1] // 2
    out = new_floats(pattern.entries, heads)
    attention.additive_scores(pattern.shape[0], heads, pattern.starts, pattern.rows, pattern.columns, halves, out)
    return out


def additive_gradient(pattern: Pattern, scores: Tensor, gradient: Tensor) -> Tensor:
    entries, heads = scores.shape
    out = scores.new_zeros(max(pattern.shape), 2 * heads)
    attention.additive_gradient(1, heads, entries, pattern.rows, pattern.columns, scores, gradient, out)
    return out


def softmax(pattern: Pattern, weights: Tensor, scores: Tensor) -> Tensor:
    spare, out = new_floats(pattern.shape[0], scores.shape[1]), new_floats(*scores.shape)
    attention.softmax(pattern.shape[0], scores.shape[1], pattern.starts, pattern.rows, weights, scores, spare, out)
    return out


def softmax_gradient(pattern: Pattern, shares: Tensor, gradient: Tensor) -> Tensor:
    count, heads = pattern.shape[0], shares.shape[1]
    spare, out = new_floats(count, heads), new_floats(*shares.shape)
    attention.softmax_gradient(count, heads, pattern.starts, pattern.rows, shares, gradient, spare, out)
    return out


def standardise(x: Tensor, gain: Tensor, bias: Tensor, pooled: bool, epsilon: float, relu: bool) -> tuple[Tensor, ...]:
    """The result, the means and the variances, then the `factors` that `standardise_gradients` needs."""
    count, width = x.shape
    # Two passes: over-smoothed columns have a variance far below the square of their mean.
    mean, variance, inverse, slope = new_floats(width), new_floats(width), new_floats(width), new_floats(width)
    columns.means(1, width, count, x, _moments(x, x), mean)
    columns.slopes(1, width, count, _moments(x, mean), gain, pooled, epsilon, variance, inverse, slope)
    out = new_floats(count, width)
    columns.affine(count, width, x, mean, slope, bias, None, None, None, relu, out)
    return out, mean, variance, inverse, slope


def standardise_gradients(
    x: Tensor, mean: Tensor, factors: list[Tensor], gate: Tensor | None, gradient: Tensor, pooled: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """Those of x, the gain and the bias."""
    (count, width), (inverse, slope) = x.shape, factors
    out = new_floats(count, width)
    sums, x_slope, shift, for_gain = _moments(x, mean, gradient, gate), *(new_floats(width) for _ in range(3))
    columns.slopes_gradient(1, width, count, sums, inverse, slope, pooled, x_slope, shift, for_gain)
    columns.affine(count, width, x, mean, x_slope, shift, gradient, gate, slope, False, out)
    return out, for_gain, sums[0]


def scale(x: Tensor, gain: Tensor, bias: Tensor, relu: bool) -> Tensor:
    out = new_floats(*x.shape)
    columns.affine(x.shape[0], x.shape[1], x, _zeros(x.shape[1]), gain, bias, None, None, None, relu, out)
    return out


def scale_gradients(x: Tensor, gain: Tensor, gate: Tensor | None, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Those of x, the gain and the bias."""
    zero, out = _zeros(x.shape[1]), new_floats(*x.shape)
    for_bias, for_gain = _moments(x, zero, gradient, gate).unbind()
    columns.affine(x.shape[0], x.shape[1], x, zero, zero, zero, gradient, gate, gain, False, out)
    return out, for_gain, for_bias


@lru_cache(64)
def _zeros(width: int) -> Tensor:
    return torch.zeros(width, dtype=torch.float32, device="cpu")


def _moments(x: Tensor, centre: Tensor, y: Tensor | None = None, gate: Tensor | None = None) -> Tensor:
    count, width = x.shape
    parts = partials(x, 2, width)
    columns.moments(count, width, x, centre, y, gate, parts)
    return summed(parts)


def normalise(x: Tensor, centre: bool, share: float, epsilon: float) -> tuple[Tensor, Tensor]:
    """The result, and the factor that each row got."""
    inverses, out = new_floats(x.shape[0]), new_floats(*x.shape)
    rows.normalise(x.shape[0], x.shape[1], x, centre, share, epsilon, inverses, out)
    return out, inverses


def normalise_gradient(y: Tensor, inverses: Tensor, gradient: Tensor, centre: bool, share: float) -> Tensor:
    out = new_floats(*y.shape)
    rows.normalise_gradient(y.shape[0], y.shape[1], y, gradient, centre, share, inverses, out)
    return out


def add_by_similarity(x: Tensor, reference: Tensor, skipped: Tensor, offset: float) -> tuple[Tensor, Tensor, Tensor]:
    """The result, the factor on x, and the `facts` that `similarity_gradients` needs."""
    count, width = x.shape
    facts, parts, factor, out = new_floats(3, count), partials(x), new_floats(1), new_floats(count, width)
    rows.cosines(count, width, count, x, reference, facts, parts)
    rows.add_by_similarity(count, width, count, parts.shape[0], parts, offset, x, skipped, factor, out)
    return out, factor, facts


def similarity_gradients(
    x: Tensor, reference: Tensor, factor: Tensor, facts: Tensor, gradient: Tensor, plus: Tensor | None, gated: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    """That of x, and `plus` with that of the reference. If `gated`, the first and the last are as `gate_and_sum`'s."""
    count, width = x.shape
    parts = partials(x)
    rows.inner_product(count, width, gradient, x, parts)
    results = new_floats(count, width), new_floats(count, width), partials(x, width) if gated else None
    rows.cosine_gradients(
        count, width, count, parts.shape[0], parts, factor, facts, x, reference, gradient, plus, *results
    )
    return results
