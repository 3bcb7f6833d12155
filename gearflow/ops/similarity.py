"""A residual sum whose branch is weighted by its likeness to an earlier layer."""

import math
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import entrywise, rows
from gearflow.ops.cpu.launch import partials
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
from gearflow.ops.overflow import excess


def mean_cosine(x: Tensor, y: Tensor) -> Tensor:
    """The mean over rows of cos(x_i, y_i), counting 0 for a zero row."""

    def unit(matrix: Tensor) -> Tensor:
        matrix = matrix / excess(matrix, 1)
        length = torch.linalg.vector_norm(matrix, dim=1, keepdim=True)
        return matrix * ((length >= rows.SHORTEST) / length.clamp_min(rows.SHORTEST))

    return (unit(x) * unit(y)).sum(1).mean()


def plain_add_by_similarity(x: Tensor, reference: Tensor, offset: float, skipped: Tensor) -> Tensor:
    return torch.exp(mean_cosine(x, reference) + offset) * x + skipped


def add_by_similarity(x: Tensor, reference: Tensor, offset: float, skipped: Tensor) -> Tensor:
    """exp(mean_cosine(x, reference) + offset) x + skipped."""
    if takes_cpu_kernels(x, reference, skipped):
        with suppress(OverflowError):
            return _AddBySimilarity.run(readable(x), checked(reference, *x.shape), checked(skipped, *x.shape), offset)
    return plain_add_by_similarity(x, reference, offset, skipped)


class _AddBySimilarity(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, reference: Tensor, skipped: Tensor, offset: float) -> Tensor:
        count, width = x.shape
        facts, sums, out = new_floats(count, 3), partials(x), new_floats(*x.shape)
        rows.cosines(count, width, x, reference, facts, sums)
        ctx.weight = math.exp(sum(sums.tolist()) / count + offset)
        entrywise.scale_and_add(count, width, ctx.weight, x, skipped, out)
        ctx.save_for_backward(x, reference, facts)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        x, reference, facts = ctx.saved_tensors
        count, width = x.shape
        sums = partials(x)
        rows.inner_product(count, width, gradient, x, sums)
        for_x, for_reference = new_floats(*x.shape), new_floats(*x.shape)
        per_cosine = ctx.weight * sum(sums.tolist()) / count
        rows.cosine_gradients(count, width, x, reference, facts, per_cosine, gradient, ctx.weight, for_x, for_reference)
        return for_x, for_reference, gradient, None
