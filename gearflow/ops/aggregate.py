"""Sums over neighbours: a sparse matrix times a dense one, with what usually follows it."""

from typing import Any

from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import sparse as kernels
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
from gearflow.ops.epilogue import epilogue_gradients, plain_epilogue
from gearflow.ops.sparse import Pattern, Sparse

_CACHED_ENTRIES = 500_000  # rows of a larger matrix are worth asking for ahead of their use


def plain_aggregate(
    matrix: Sparse, x: Tensor, bias: Tensor | None, plus: Tensor | None, plus_factor: float, relu: bool
) -> Tensor:
    pattern, heads = matrix.pattern, _heads(matrix)
    messages = x.index_select(0, pattern.columns).unflatten(1, (heads, -1)) * matrix.values.view(-1, heads, 1)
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
    if not takes_cpu_kernels(x, matrix.values, bias, plus):
        return plain_aggregate(matrix, x, bias, plus, plus_factor, relu)
    (rows, columns), width = matrix.shape, x.shape[1]
    values = checked(matrix.values, matrix.pattern.entries, *matrix.values.shape[1:])
    bias = None if bias is None else checked(bias, width)
    plus = None if plus is None else checked(plus, rows, width)
    return _Aggregate.run(values, checked(x, columns, width), bias, plus, matrix, plus_factor, relu)


def plain_entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int) -> Tensor:
    products = x.index_select(0, pattern.rows) * y.index_select(0, pattern.columns)
    return products.unflatten(1, (heads, -1)).sum(2)


def entry_dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int = 1) -> Tensor:
    """x_i · y_j for each entry (i, j) and head, as (entries, heads)."""
    if not takes_cpu_kernels(x, y):
        return plain_entry_dots(pattern, x, y, heads)
    (rows, columns), width = pattern.shape, x.shape[1]
    return _EntryDots.run(checked(x, rows, width), checked(y, columns, width), pattern, heads)


def _heads(matrix: Sparse) -> int:
    return 1 if matrix.values.ndim == 1 else matrix.values.shape[1]


def _head_width(x: Tensor, heads: int) -> int:
    if x.shape[1] % heads:
        raise ValueError(f"{heads} heads cannot share {x.shape[1]} columns")
    return x.shape[1] // heads


def _multiply(
    matrix: Sparse,
    x: Tensor,
    bias: Tensor | None = None,
    plus: Tensor | None = None,
    plus_factor: float = 1.0,
    relu: bool = False,
) -> Tensor:
    pattern, heads = matrix.pattern, _heads(matrix)
    out = new_floats(pattern.shape[0], x.shape[1])
    entries = (heads, pattern.starts, pattern.columns, readable(matrix.values))
    distant = x.numel() > _CACHED_ENTRIES
    kernels.multiply(pattern.shape[0], _head_width(x, heads), *entries, x, distant, bias, plus, plus_factor, relu, out)
    return out


def _dots(pattern: Pattern, x: Tensor, y: Tensor, heads: int) -> Tensor:
    out = new_floats(pattern.entries, heads)
    kernels.entry_dots(pattern.shape[0], _head_width(x, heads), heads, pattern.starts, pattern.columns, x, y, out)
    return out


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
    ) -> Tensor:
        out = _multiply(matrix, x, bias, plus, plus_factor, relu)
        ctx.save_for_backward(x if values.requires_grad else None, out if relu else None)
        ctx.matrix, ctx.plus_factor = matrix, plus_factor
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, activated = ctx.saved_tensors
        for_values, for_x, for_bias, for_plus = ctx.needs_input_grad[:4]
        matrix, factor = ctx.matrix, ctx.plus_factor
        gradient, bias_gradient = epilogue_gradients(gradient, activated, for_bias)
        return (
            _dots(matrix.pattern, gradient, x, _heads(matrix)).view_as(matrix.values) if for_values else None,
            _multiply(matrix.transposed, gradient) if for_x else None,
            bias_gradient,
            (gradient if factor == 1 else gradient * factor) if for_plus else None,
            None,
            None,
            None,
        )


class _EntryDots(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, y: Tensor, pattern: Pattern, heads: int) -> Tensor:
        ctx.save_for_backward(x, y)
        ctx.pattern = pattern
        return _dots(pattern, x, y, heads)

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, y = ctx.saved_tensors
        matrix = Sparse(ctx.pattern, gradient)
        return _multiply(matrix, y), _multiply(matrix.transposed, x), None, None
