"""Sums over neighbours: a sparse matrix times a dense one, with what usually follows it."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gearflow.ops.cpu.launch import summed
from gearflow.ops.cpu.tensors import checked, has_kernels
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.epilogue import epilogue_gradients, plain_epilogue
from gearflow.ops.gathering import gatherer, leave
from gearflow.ops.sparse import Pattern, Sparse


def plain_aggregate(
    matrix: Sparse, x: Tensor, bias: Tensor | None, plus: Tensor | None, plus_factor: float, relu: bool
) -> Tensor:
    pattern, values, heads = matrix.pattern, matrix.values, matrix.heads
    if not x.is_cpu and heads == 1 and not values.requires_grad and has_kernels(x, values, device=x.device):
        out = _RowSums.apply(matrix, x)
    else:
        messages = x.index_select(0, pattern.columns).unflatten(1, (heads, -1)) * values.view(-1, heads, 1)
        out = x.new_zeros(pattern.shape[0], x.shape[1]).index_add(0, pattern.rows, messages.flatten(1))
    return plain_epilogue(out if plus is None else out + plus_factor * plus, bias, relu)


def aggregate(
    matrix: Sparse,
    x: Tensor,
    bias: Tensor | None = None,
    *,
    plus: Tensor | None = None,
    plus_factor: float = 1.0,
    relu: bool = False,
) -> Tensor:
    """ReLU(matrix x + plus_factor plus + bias). With several heads, each weighs its own share of the columns."""
    if not (kernels := kernels_for(x, matrix.values, bias, plus)):
        return plain_aggregate(matrix, x, bias, plus, plus_factor, relu)
    (rows, columns), width = matrix.shape, x.shape[1]
    values = checked(matrix.values, matrix.pattern.entries, *matrix.values.shape[1:])
    bias = None if bias is None else checked(bias, width)
    plus = None if plus is None else checked(plus, rows, width)
    return _Aggregate.run(values, checked(x, columns, width), bias, plus, matrix, plus_factor, relu, kernels)


def plain_entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int) -> Tensor:
    products = x.index_select(0, pattern.rows) * y.index_select(0, pattern.columns)
    return products.unflatten(1, (heads, -1)).sum(2)


def entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int = 1) -> Tensor:
    """x_i · y_j for each entry (i, j) and head, as (entries, heads)."""
    if not (kernels := kernels_for(x, y)):
        return plain_entry_dots(pattern, x, y, heads)
    (rows, columns), width = pattern.shape, x.shape[1]
    return _EntryDots.run(checked(x, rows, width), checked(y, columns, width), pattern, heads, kernels)


class _RowSums(torch.autograd.Function):
    """matrix x in PyTorch's own ops. On a GPU, `index_add` would hold a message for each entry, and sort them."""

    @staticmethod
    def forward(ctx: Any, matrix: Sparse, x: Tensor) -> Tensor:
        ctx.matrix, pattern, values = matrix, matrix.pattern, matrix.values.flatten()
        return F.embedding_bag(pattern.columns, x.detach(), pattern.starts[:-1], mode="sum", per_sample_weights=values)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        return None, _RowSums.apply(ctx.matrix.transposed, gradient)


class _Aggregate(Fused):
    @staticmethod
    def forward(
        ctx: Any,
        values: Tensor,
        x: Tensor,
        bias: Tensor | None,
        plus: Tensor | None,
        matrix: Sparse,
        plus_factor: float,
        relu: bool,
        kernels: Kernels,
    ) -> Tensor:
        out = kernels.aggregate(matrix, x, bias, plus, plus_factor, relu)
        ctx.save_for_backward(x if values.requires_grad else None, out if relu else None)
        ctx.matrix, ctx.plus_factor, ctx.kernels = matrix, plus_factor, kernels
        ctx.gated, ctx.gatherer = [] if relu else None, gatherer(x)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, activated = ctx.saved_tensors
        for_values, for_x, for_bias, for_plus = ctx.needs_input_grad[:4]
        matrix, factor, kernels = ctx.matrix, ctx.plus_factor, ctx.kernels
        gradient, parts = epilogue_gradients(ctx, gradient, activated, for_bias)
        dots = (
            kernels.entry_dots(matrix.pattern, gradient, x, matrix.heads).view_as(matrix.values) if for_values else None
        )
        if for_x:
            x_gradient, bias_gradient = kernels.aggregate_gradient(matrix, gradient, parts)
            x_gradient = leave(ctx.gatherer, x_gradient)
        else:
            x_gradient, bias_gradient = None, None if parts is None else summed(parts)
        plus_gradient = (gradient if factor == 1 else gradient * factor) if for_plus else None
        return dots, x_gradient, bias_gradient, plus_gradient, None, None, None, None


class _EntryDots(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, pattern: Pattern, heads: int, kernels: Kernels) -> Tensor:
        ctx.save_for_backward(x, y)
        ctx.pattern, ctx.kernels = pattern, kernels
        return kernels.entry_dots(pattern, x, y, heads)

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        matrix = Sparse(ctx.pattern, gradient)
        return ctx.kernels.aggregate(matrix, y), ctx.kernels.aggregate(matrix.transposed, x), None, None, None
