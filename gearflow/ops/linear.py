"""A linear map, with the dropout before it and the bias and ReLU after it."""

from typing import Any

from torch import Tensor

from gearflow.ops.aggregate import aggregate
from gearflow.ops.cpu.launch import summed
from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.dropout import KEEP_ALL, Mask, dropout, sparse_dropout
from gearflow.ops.epilogue import epilogue_gradients, plain_epilogue
from gearflow.ops.gathering import gatherer, leave, take
from gearflow.ops.sparse import Features, Sparse
from gearflow.ops.streamed import Streamed


def plain_linear(x: Tensor, weight: Tensor, bias: Tensor | None, mask: Mask, relu: bool) -> Tensor:
    return plain_epilogue(dropout(x, mask) @ weight, bias, relu)


def linear(
    x: Features, weight: Tensor, bias: Tensor | None = None, *, mask: Mask = KEEP_ALL, relu: bool = False
) -> Tensor:
    """ReLU(mask(x) weight + bias), with weight as (inputs, outputs). A sparse x is masked on its entries alone."""
    if isinstance(x, Streamed):
        return x.changed(lambda rows: linear(rows, weight, bias, mask=mask, relu=relu))
    if isinstance(x, Sparse):
        return aggregate(sparse_dropout(x, mask), weight, bias, relu=relu)
    if not (kernels := kernels_for(x, weight, bias)):
        return plain_linear(x, weight, bias, mask, relu)
    inputs, outputs = weight.shape
    bias = None if bias is None else checked(bias, outputs)
    return _Linear.run(checked(x, x.shape[0], inputs), checked(weight, inputs, outputs), bias, mask, relu, kernels)


class _Linear(Fused):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor | None, mask: Mask, relu: bool, kernels: Kernels
    ) -> Tensor:
        out = kernels.linear(x, mask, weight, bias, relu)
        ctx.save_for_backward(x, weight, out if relu else None)
        ctx.mask, ctx.kernels, ctx.gated, ctx.gatherer = mask, kernels, [] if relu else None, gatherer(x)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, weight, activated), kernels = ctx.saved_tensors, ctx.kernels
        for_x, for_weight, for_bias = ctx.needs_input_grad[:3]
        gradient, bias_parts = epilogue_gradients(ctx, gradient, activated, for_bias)
        if for_weight:
            parts, transposed = kernels.weight_gradient_parts(x, ctx.mask, gradient, weight if for_x else None)
        else:
            parts, transposed = None, weight.T.contiguous()
        if for_x:
            so_far, weight_gradient = kernels.linear_gradient(gradient, ctx.mask, transposed, parts, take(ctx.gatherer))
            x_gradient = leave(ctx.gatherer, so_far)
        else:
            x_gradient, weight_gradient = None, None if parts is None else summed(parts)
        return x_gradient, weight_gradient, None if bias_parts is None else summed(bias_parts), None, None, None
