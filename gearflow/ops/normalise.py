"""Standardising a matrix's columns or its rows, and scaling its columns afterwards."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import columns, rows
from gearflow.ops.cpu.launch import partials, summed
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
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
    if takes_cpu_kernels(x, gain, bias):
        with suppress(OverflowError):
            width = x.shape[1]
            return _Columns.run(readable(x), checked(gain, width), checked(bias, width), pooled, epsilon, relu)
    return plain_standardise_columns(x, gain, bias, pooled, epsilon, relu)


def plain_normalise_rows(x: Tensor, centre: bool, share: float, epsilon: float) -> Tensor:
    x = x - x.mean(1, keepdim=True) if centre else x
    x = x / excess(x, 1)
    return x * torch.rsqrt(epsilon + share * x.square().sum(1, keepdim=True))


def normalise_rows(x: Tensor, *, epsilon: float, centre: bool = False, share: float = 1.0) -> Tensor:
    """c_i / sqrt(epsilon + share |c_i|²), where c_i is row i, less the mean of its entries if `centre`."""
    if takes_cpu_kernels(x):
        with suppress(OverflowError):
            return _Rows.run(readable(x), centre, share, epsilon)
    return plain_normalise_rows(x, centre, share, epsilon)


def scale_columns(x: Tensor, gain: Tensor, bias: Tensor, relu: bool) -> Tensor:
    """ReLU(gain x + bias), with a gain and a bias for each column."""
    if not takes_cpu_kernels(x, gain, bias):
        return plain_epilogue(gain * x, bias, relu)
    return _Scale.run(readable(x), checked(gain, x.shape[1]), checked(bias, x.shape[1]), relu)


def _moments(x: Tensor, centre: Tensor, y: Tensor | None = None, gate: Tensor | None = None) -> tuple[Tensor, ...]:
    count, width = x.shape
    sums = partials(x, 2, width)
    columns.moments(count, width, x, centre, y, gate, sums)
    return summed(sums).unbind()


class _Columns(Fused):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, gain: Tensor, bias: Tensor, pooled: bool, epsilon: float, relu: bool
    ) -> tuple[Tensor, Tensor, Tensor]:
        count, width = x.shape
        # Two passes: over-smoothed columns have a variance far below the square of their mean.
        mean = torch.add(x[0], _moments(x, x)[0], alpha=1 / count)
        variance = _moments(x, mean)[1].div_(count)
        inverse = ((variance.sum() if pooled else variance) + epsilon).rsqrt_()
        slope, out = gain * inverse, new_floats(*x.shape)
        columns.affine(count, width, x, mean, slope, bias, None, None, None, relu, out)
        ctx.save_for_backward(x, mean, inverse, slope, out if relu else None)
        ctx.mark_non_differentiable(mean, variance)
        ctx.set_materialize_grads(False)
        ctx.pooled = pooled
        return out, mean, variance

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, mean, inverse, slope, gate = ctx.saved_tensors
        count, width = x.shape
        out = new_floats(*x.shape)
        for_bias, along = _moments(x, mean, gradient, gate)
        pull = slope * along
        pull = pull.sum().expand(width) if ctx.pooled else pull
        x_slope, shift = pull * (inverse.square() / -count), slope * for_bias / -count
        columns.affine(count, width, x, mean, x_slope, shift, gradient, gate, slope, False, out)
        return out, along * inverse, for_bias, None, None, None


class _Scale(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, gain: Tensor, bias: Tensor, relu: bool) -> Tensor:
        zero, out = torch.zeros_like(gain), new_floats(*x.shape)
        columns.affine(x.shape[0], x.shape[1], x, zero, gain, bias, None, None, None, relu, out)
        ctx.save_for_backward(x, zero, gain, out if relu else None)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, zero, gain, gate = ctx.saved_tensors
        out = new_floats(*x.shape)
        for_bias, for_gain = _moments(x, zero, gradient, gate)
        columns.affine(x.shape[0], x.shape[1], x, zero, zero, zero, gradient, gate, gain, False, out)
        return out, for_gain, for_bias, None


class _Rows(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, centre: bool, share: float, epsilon: float) -> Tensor:
        inverses, out = new_floats(x.shape[0]), new_floats(*x.shape)
        rows.normalise(x.shape[0], x.shape[1], x, centre, share, epsilon, inverses, out)
        ctx.save_for_backward(out, inverses)
        ctx.centre, ctx.share = centre, share
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        y, inverses = ctx.saved_tensors
        out = new_floats(*y.shape)
        rows.normalise_gradient(y.shape[0], y.shape[1], y, gradient, ctx.centre, ctx.share, inverses, out)
        return out, None, None, None
