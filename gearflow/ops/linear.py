"""A linear map, with the dropout before it and the bias and ReLU after it."""

from typing import Any

from torch import Tensor

from gearflow.ops.aggregate import aggregate
from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import dense as kernels
from gearflow.ops.cpu.launch import partials, summed
from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
from gearflow.ops.dropout import KEEP_ALL, Mask, dropout, sparse_dropout
from gearflow.ops.epilogue import epilogue_gradients, plain_epilogue
from gearflow.ops.sparse import Features, Sparse


def plain_linear(x: Tensor, weight: Tensor, bias: Tensor | None, mask: Mask, relu: bool) -> Tensor:
    return plain_epilogue(dropout(x, mask) @ weight, bias, relu)


def linear(
    x: Features, weight: Tensor, bias: Tensor | None = None, *, mask: Mask = KEEP_ALL, relu: bool = False
) -> Tensor:
    """ReLU(mask(x) weight + bias), with weight as (inputs, outputs). A sparse x is masked on its entries alone."""
    if isinstance(x, Sparse):
        return aggregate(sparse_dropout(x, mask), weight, bias, relu=relu)
    if not takes_cpu_kernels(x, weight, bias):
        return plain_linear(x, weight, bias, mask, relu)
    inputs, outputs = weight.shape
    bias = None if bias is None else checked(bias, outputs)
    return _Linear.run(checked(x, x.shape[0], inputs), checked(weight, inputs, outputs), bias, mask, relu)


def _multiply(x: Tensor, before: Mask, weight: Tensor, bias: Tensor | None, relu: bool, after: Mask) -> Tensor:
    rows, (depth, width) = x.shape[0], weight.shape
    out = new_floats(rows, width)
    scratch = None if before is after is KEEP_ALL else partials(out, kernels.STRIP * max(depth, width))
    kernels.multiply(rows, width, depth, x, before, weight, bias, relu, after, scratch, out)
    return out


def _weight_gradient(x: Tensor, mask: Mask, gradient: Tensor) -> Tensor:
    (rows, depth), width = x.shape, gradient.shape[1]
    sums = partials(gradient, depth, width)
    scratch = None if mask is KEEP_ALL else partials(gradient, kernels.STRIP * depth)
    kernels.multiply_transposed(rows, width, depth, x, mask, gradient, scratch, sums)
    return summed(sums)


class _Linear(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, mask: Mask, relu: bool) -> Tensor:
        out = _multiply(x, mask, weight, bias, relu, KEEP_ALL)
        ctx.save_for_backward(x, weight, out if relu else None)
        ctx.mask = mask
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, weight, activated = ctx.saved_tensors
        for_x, for_weight, for_bias = ctx.needs_input_grad[:3]
        gradient, bias_gradient = epilogue_gradients(gradient, activated, for_bias)
        weight_gradient = _weight_gradient(x, ctx.mask, gradient) if for_weight else None
        x_gradient = _multiply(gradient, KEEP_ALL, weight.T.contiguous(), None, False, ctx.mask) if for_x else None
        return x_gradient, weight_gradient, bias_gradient, None, None
