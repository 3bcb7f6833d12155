"""Standardising a matrix's columns or its rows, and scaling its columns afterwards."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.overflow import excess


def plain_standardise_columns(
    x: Tensor, gain: Tensor, bias: Tensor, pooled: bool, epsilon: float, relu: bool
) -> tuple[Tensor, Tensor, Tensor]:
    divisor = excess(x, (0, 1) if pooled else 0)[0]
    x = x / divisor
    variance, mean = torch.var_mean(x, dim=0, correction=0)
    spread = variance.sum() if pooled else variance
    out = plain_epilogue((x - mean) * (gain * torch.rsqrt(spread + epsilon)), bias, relu)
    return out, mean.detach() * divisor, variance.detach() * divisor * divisor


def standardise_columns(
    x: Tensor, gain: Tensor, bias: Tensor, *, pooled: bool, epsilon: float, relu: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """ReLU(gain (x − mean) / sqrt(v + epsilon) + bias), then each column's mean and variance, outside autograd.

    v is the column's variance or, if `pooled`, the sum of all columns' variances.
    """
    if kernels := kernels_for(x, gain, bias):
        with suppress(OverflowError):
            gain, bias = checked(gain, x.shape[1]), checked(bias, x.shape[1])
            return _Columns.run(readable(x), gain, bias, pooled, epsilon, relu, kernels)
    return plain_standardise_columns(x, gain, bias, pooled, epsilon, relu)


def plain_normalise_rows(x: Tensor, centre: bool, share: float, epsilon: float) -> Tensor:
    x = x - x.mean(1, keepdim=True) if centre else x
    x = x / excess(x, 1)
    return x * torch.rsqrt(epsilon + share * x.square().sum(1, keepdim=True))


def normalise_rows(x: Tensor, *, epsilon: float, centre: bool = False, share: float = 1.0) -> Tensor:
    """c_i / sqrt(epsilon + share |c_i|²), where c_i is row i, less the mean of its entries if `centre`."""
    if kernels := kernels_for(x):
        with suppress(OverflowError):
            return _Rows.run(readable(x), centre, share, epsilon, kernels)
    return plain_normalise_rows(x, centre, share, epsilon)


def scale_columns(x: Tensor, gain: Tensor, bias: Tensor, relu: bool) -> Tensor:
    """ReLU(gain x + bias), with a gain and a bias for each column."""
    if not (kernels := kernels_for(x, gain, bias)):
        return plain_epilogue(gain * x, bias, relu)
    return _Scale.run(readable(x), checked(gain, x.shape[1]), checked(bias, x.shape[1]), relu, kernels)


class _Columns(Fused):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, gain: Tensor, bias: Tensor, pooled: bool, epsilon: float, relu: bool, kernels: Kernels
    ) -> tuple[Tensor, Tensor, Tensor]:
        out, mean, variance, *factors = kernels.standardise(x, gain, bias, pooled, epsilon, relu)
        ctx.save_for_backward(x, mean, out if relu else None, *factors)
        ctx.mark_non_differentiable(mean, variance)
        ctx.set_materialize_grads(False)
        ctx.pooled, ctx.kernels = pooled, kernels
        return out, mean, variance

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, mean, gate, *factors = ctx.saved_tensors
        return *ctx.kernels.standardise_gradients(x, mean, factors, gate, gradient, ctx.pooled), None, None, None, None


class _Scale(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gain: Tensor, bias: Tensor, relu: bool, kernels: Kernels) -> Tensor:
        out = kernels.scale(x, gain, bias, relu)
        ctx.save_for_backward(x, gain, out if relu else None)
        ctx.kernels = kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *ctx.kernels.scale_gradients(*ctx.saved_tensors, gradient), None, None


class _Rows(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, centre: bool, share: float, epsilon: float, kernels: Kernels) -> Tensor:
        out, inverses = kernels.normalise(x, centre, share, epsilon)
        ctx.save_for_backward(out, inverses)
        ctx.centre, ctx.share, ctx.kernels = centre, share, kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return (
            ctx.kernels.normalise_gradient(*ctx.saved_tensors, gradient, ctx.centre, ctx.share),
            None,
            None,
            None,
            None,
        )
