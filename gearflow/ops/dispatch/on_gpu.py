"""Calling the Triton kernels, through the same functions as `on_cpu`, which describes them.

Nothing here reads the device, and grids follow from shapes alone, so a CUDA graph can hold every call.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from triton import cdiv, next_power_of_2

from gearflow.ops.cpu.arguments import KEEP_ALL, Mask
from gearflow.ops.cpu.tensors import readable
from gearflow.ops.cuda import attention, columns, dense, entrywise, rows, sparse
from gearflow.ops.cuda.launch import Kernel
from gearflow.ops.cuda.tiles import SUMS_EACH
from gearflow.ops.sparse import Pattern, Sparse, head_width

_TILE = 1024  # entries that a program holds at a time
_SECTOR = 8  # floats in the smallest read from a GPU's memory
_BUSY = 512  # programs of a dense product that fill a large card


def _tile(width: int, entries: int = _TILE) -> tuple[int, int]:
    """The rows and the padded columns of a tile of whole rows."""
    padded = next_power_of_2(width)
    return max(entries // padded, 1), padded


def _programs(x: Tensor) -> int:
    return min(cdiv(x.shape[0], _tile(x.shape[1])[0]), rows.MOST_PROGRAMS.value)


def _over_rows(kernel: Kernel, x: Tensor, *arguments: Tensor | float | None) -> None:
    kernel((_programs(x),), x, *arguments, *x.shape, *_tile(x.shape[1]))


def _mask(mask: Mask) -> tuple[Any, ...]:
    return (None, 0, 1.0) if mask is KEEP_ALL else mask


def _adding_up(parts: Tensor | None) -> tuple[int, Tensor | None, Tensor | None, int, int]:
    """The programs that `add_up` takes, then its arguments."""
    if parts is None:
        return 0, None, None, 0, 0
    total = parts.new_empty(parts.shape[1:])
    return cdiv(total.numel(), SUMS_EACH.value), parts, total, parts.shape[0], total.numel()


def drop(x: Tensor, mask: Mask) -> Tensor:
    out = x.new_empty(x.shape)
    entrywise.drop((cdiv(x.numel(), entrywise.STRETCH.value),), x, *mask, out, x.numel())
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
    count, numbers = values.numel(), scalars.unbind() if isinstance(scalars, Tensor) else map(float, scalars)
    grid = (cdiv(count, entrywise.STRETCH.value),)
    entrywise.descend(grid, values, gradient, means, squares, decays, factors, *numbers, count, rule == "adamw")


def gate_and_sum(gradient: Tensor, activated: Tensor | None) -> tuple[Tensor, Tensor]:
    gated = gradient if activated is None else gradient.new_empty(gradient.shape)
    parts = gradient.new_empty(_programs(gradient), gradient.shape[1])
    _over_rows(columns.gate_and_sum, gradient, activated, gated, parts)
    return gated, parts


def linear(x: Tensor, mask: Mask, weight: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    return _multiply(x, mask, weight, bias, None, relu=relu, backward=False)[0]


def linear_gradient(
    gradient: Tensor, mask: Mask, transposed: Tensor, parts: Tensor | None, plus: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    out, total = _multiply(gradient, mask, transposed, None, parts, relu=False, backward=True)
    return out if plus is None else out.add_(plus), total


def weight_gradient_parts(
    x: Tensor, mask: Mask, gradient: Tensor, weight: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    (count, depth), width = x.shape, gradient.shape[1]
    tiles, span = _dense_tiles(depth, width)
    parts = x.new_empty(min(cdiv(_BUSY, tiles), cdiv(count, 2 * dense.STEP.value)), depth, width)
    grid, transposed = (tiles, parts.shape[0]), None if weight is None else x.new_empty(width, depth)
    dense.multiply_transposed(grid, x, *_mask(mask), gradient, parts, weight, transposed, count, depth, width, span)
    return parts, transposed


def _dense_tiles(height: int, width: int) -> tuple[int, int]:
    """How many tiles a product has, and how wide each is."""
    span = min(max(next_power_of_2(width), 16), 64)
    return cdiv(height, dense.ROWS.value) * cdiv(width, span), span


def _multiply(
    x: Tensor, mask: Mask, weight: Tensor, bias: Tensor | None, parts: Tensor | None, *, relu: bool, backward: bool
) -> tuple[Tensor, Tensor | None]:
    (count, depth), width = x.shape, weight.shape[1]
    (tiles, span), adding, out = _dense_tiles(count, width), _adding_up(parts), x.new_empty(count, width)
    grid = (adding[0] + tiles,)
    dense.multiply(grid, x, weight, bias, *_mask(mask), out, count, depth, width, *adding, relu, backward, span)
    return out, adding[2]


def aggregate(
    matrix: Sparse,
    x: Tensor,
    bias: Tensor | None = None,
    plus: Tensor | None = None,
    plus_factor: float = 1.0,
    relu: bool = False,
) -> Tensor:
    return _gather(matrix, x, (bias, plus, plus_factor), relu, None)[0]


def aggregate_gradient(matrix: Sparse, gradient: Tensor, parts: Tensor | None) -> tuple[Tensor, Tensor | None]:
    return _gather(matrix.transposed, gradient, (None, None, 1.0), False, parts)


def _entries(matrix: Sparse) -> tuple[Tensor, Tensor, Tensor]:
    return matrix.pattern.starts, matrix.pattern.columns, readable(matrix.values)


def _sparse_tile(width: int) -> tuple[int, int]:
    """The entries and the columns that a row's program takes at a time."""
    span = min(next_power_of_2(width), 128)
    return min(_TILE // span, 32), span


def _gather(
    matrix: Sparse, x: Tensor, added: tuple[Tensor | None, Tensor | None, float], relu: bool, parts: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    count, width = matrix.shape[0], matrix.heads * head_width(x, matrix.heads)
    (step, span), adding, out = _sparse_tile(width), _adding_up(parts), x.new_empty(count, width)
    team = cdiv(span, _SECTOR)
    grid = (adding[0] + cdiv(count, team) * team * cdiv(width, span),)
    sparse.multiply(
        grid, *_entries(matrix), x, *added, out, count, *adding, relu, width, matrix.heads, step, span, team
    )
    return out, adding[2]


def entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int) -> Tensor:
    width, out = head_width(x, heads), x.new_empty(pattern.entries, heads)
    step, span = _tile(width)
    grid = (cdiv(pattern.entries, step), heads)
    sparse.entry_dots(grid, pattern.rows, pattern.columns, x, y, out, pattern.entries, heads, width, step, span)
    return out


def _over_neighbours(kernel: Kernel, edges: Sparse, x: Tensor, *others: Tensor | None) -> Tensor:
    count, width = edges.shape[0], x.shape[1]
    (step, span), out = _sparse_tile(width), x.new_empty(count, width)
    kernel((count, cdiv(width, span)), *_entries(edges), x, *others, out, count, width, step, span)
    return out


def largest(edges: Sparse, x: Tensor) -> Tensor:
    return _over_neighbours(sparse.largest, edges, x)


def sum_where_equal(edges: Sparse, x: Tensor, y: Tensor, z: Tensor | None) -> Tensor:
    return _over_neighbours(sparse.sum_where_equal, edges, x, y, z)


def at_least(x: Tensor, floor: Tensor) -> Tensor:
    out = x.new_empty(x.shape)
    _over_rows(columns.at_least, x, floor, out)
    return out


def at_least_gradients(y: Tensor, floor: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    out, parts = y.new_empty(y.shape), y.new_empty(_programs(y), y.shape[1])
    _over_rows(columns.at_least_gradient, y, floor, gradient, out, parts)
    return out, parts.sum(0)


def additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    entries, heads = pattern.entries, halves.shape[1] // 2
    (step, span), out = _tile(heads), halves.new_empty(entries, heads)
    grid = (cdiv(entries, step),)
    attention.additive_scores(grid, pattern.rows, pattern.columns, halves, out, entries, heads, step, span)
    return out


def _over_scores(kernel: Kernel, nodes: int, pattern: Pattern, heads: int, *tensors: Tensor | None) -> None:
    kernel((nodes,), pattern.starts, *tensors, pattern.shape[0], heads, *_tile(heads, _TILE // 8))


def additive_gradient(pattern: Pattern, scores: Tensor, gradient: Tensor) -> Tensor:
    nodes, heads = max(pattern.shape), scores.shape[1]
    out = scores.new_empty(nodes, 2 * heads)
    for side, places in ((pattern, None), pattern.transposed):
        _over_scores(attention.additive_gradient, nodes, side, heads, places, scores, gradient, out)
    return out


def softmax(pattern: Pattern, weights: Tensor, scores: Tensor) -> Tensor:
    out = scores.new_empty(scores.shape)
    _over_scores(attention.softmax, pattern.shape[0], pattern, scores.shape[1], weights, scores, out)
    return out


def softmax_gradient(pattern: Pattern, shares: Tensor, gradient: Tensor) -> Tensor:
    out = shares.new_empty(shares.shape)
    _over_scores(attention.softmax_gradient, pattern.shape[0], pattern, shares.shape[1], shares, gradient, out)
    return out


def standardise(x: Tensor, gain: Tensor, bias: Tensor, pooled: bool, epsilon: float, relu: bool) -> tuple[Tensor, ...]:
    parts, out = x.new_empty(_programs(x), 2, x.shape[1], dtype=torch.float64), x.new_empty(x.shape)
    mean, variance, inverse = (x.new_empty(x.shape[1]) for _ in range(3))
    _over_rows(columns.moments, x, parts)
    _over_rows(columns.standardise, x, parts.sum(0), gain, bias, epsilon, mean, variance, inverse, out, pooled, relu)
    return out, mean, variance, inverse, gain


def standardise_gradients(
    x: Tensor, mean: Tensor, factors: list[Tensor], gate: Tensor | None, gradient: Tensor, pooled: bool
) -> tuple[Tensor, Tensor, Tensor]:
    (inverse, gain), parts, out = factors, x.new_empty(_programs(x), 2, x.shape[1]), x.new_empty(x.shape)
    _over_rows(columns.gradient_sums, x, mean, inverse, gradient, gate, None, None, parts)
    sums = parts.sum(0)
    _over_rows(columns.standardise_gradient, x, mean, inverse, gradient, gate, gain, sums, out, pooled)
    return out, sums[1], sums[0]


def scale(x: Tensor, gain: Tensor, bias: Tensor, relu: bool) -> Tensor:
    out = x.new_empty(x.shape)
    _over_rows(columns.scale, x, gain, bias, out, relu)
    return out


def scale_gradients(x: Tensor, gain: Tensor, gate: Tensor | None, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    parts, out = x.new_empty(_programs(x), 2, x.shape[1]), x.new_empty(x.shape)
    _over_rows(columns.gradient_sums, x, None, None, gradient, gate, gain, out, parts)
    for_bias, for_gain = parts.sum(0)
    return out, for_gain, for_bias


def normalise(x: Tensor, centre: bool, share: float, epsilon: float) -> tuple[Tensor, Tensor]:
    inverses, out = x.new_empty(x.shape[0]), x.new_empty(x.shape)
    _over_rows(rows.normalise, x, share, epsilon, inverses, out, centre)
    return out, inverses


def normalise_gradient(y: Tensor, inverses: Tensor, gradient: Tensor, centre: bool, share: float) -> Tensor:
    out = y.new_empty(y.shape)
    _over_rows(rows.normalise_gradient, y, gradient, share, inverses, out, centre)
    return out


def add_by_similarity(x: Tensor, reference: Tensor, skipped: Tensor, offset: float) -> tuple[Tensor, Tensor, None]:
    """The factor stays on the device. No facts are kept, since the backward pass reads the same rows anyway."""
    parts, factor, out = x.new_empty(_programs(x)), x.new_empty(()), x.new_empty(x.shape)
    _over_rows(rows.sum_products, x, reference, parts, True)
    _over_rows(rows.add_by_similarity, x, skipped, parts, offset, factor, out)
    return out, factor, None


def similarity_gradients(
    x: Tensor, reference: Tensor, factor: Tensor, facts: None, gradient: Tensor, plus: Tensor | None, gated: bool
) -> tuple[Tensor, Tensor, Tensor | None]:
    parts, for_x, for_reference = x.new_empty(_programs(x)), x.new_empty(x.shape), x.new_empty(x.shape)
    _over_rows(rows.sum_products, x, gradient, parts, False)
    _over_rows(rows.similarity_gradients, x, reference, gradient, factor, parts, for_x, for_reference)
    for_x, sums = gate_and_sum(for_x, x) if gated else (for_x, None)
    return for_x, for_reference if plus is None else for_reference.add_(plus), sums
