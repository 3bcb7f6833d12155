"""A residual sum whose branch is weighted by its likeness to an earlier layer."""

from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from gearflow.ops.cpu import rows
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.gathering import gatherer, leave, take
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
    if kernels := kernels_for(x, reference, skipped):
        with suppress(OverflowError):
            reference, skipped = checked(reference, *x.shape), checked(skipped, *x.shape)
            return _AddBySimilarity.run(readable(x), reference, skipped, offset, kernels)
    return plain_add_by_similarity(x, reference, offset, skipped)


class _AddBySimilarity(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, reference: Tensor, skipped: Tensor, offset: float, kernels: Kernels) -> Tensor:
        out, ctx.factor, facts = kernels.add_by_similarity(x, reference, skipped, offset)
        ctx.save_for_backward(x, reference, facts)
        ctx.kernels, ctx.gatherers = kernels, (gatherer(reference), gatherer(skipped))
        # Where gradients are gathered, nobody asks for that of x either, so the ReLU before it can be seen to here.
        ctx.for_relu = getattr(x.grad_fn, "gated", None) if gatherer(reference) else None
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, reference, facts), (first, second), gated = ctx.saved_tensors, ctx.gatherers, ctx.for_relu is not None
        for_x, for_reference, parts = ctx.kernels.similarity_gradients(
            x, reference, ctx.factor, facts, gradient, take(first), gated
        )
        if gated:
            ctx.for_relu[:] = [(for_x, parts)]
        return for_x, leave(first, for_reference), leave(second, gradient), None, None
