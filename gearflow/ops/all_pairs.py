"""A sum over all pairs of nodes that never holds a nodes × nodes matrix."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd.function import once_differentiable

from gearflow.ops.cpu import entrywise
from gearflow.ops.dispatch import on_cpu
from gearflow.ops.dispatch.paths import kernels_for
from gearflow.ops.linear import linear

_COLUMNS_AT_ONCE = 128
_ENTRIES_AT_ONCE = 2**24  # on a GPU, where a launch costs more than a cache saves


def exp_gram_product(u: Tensor, v: Tensor) -> Tensor:
    """exp(U Uᵀ) V, a few columns of the exponential at a time. No row of U may be longer than 1."""
    return _ExpGramProduct.apply(u, v)


def _stretches(u: Tensor) -> Iterator[tuple[slice, Tensor]]:
    count = _COLUMNS_AT_ONCE if u.is_cpu else max(_COLUMNS_AT_ONCE, _ENTRIES_AT_ONCE // len(u))
    for start in range(0, len(u), count):
        columns = slice(start, start + count)
        weights = linear(u, u[columns].T)
        if kernels_for(weights) is on_cpu:
            entrywise.exp_within_one(weights.shape[0], weights.shape[1], weights)
        else:
            weights.exp_()
        yield columns, weights


class _ExpGramProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, u: Tensor, v: Tensor) -> Tensor:
        ctx.save_for_backward(u, v)
        out = torch.zeros_like(v)
        for columns, weights in _stretches(u):
            out += linear(weights, v[columns])
        return out

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        """E = exp(U Uᵀ) is symmetric, so V's gradient is E G, and U's is (E ⊙ (G Vᵀ + V Gᵀ)) U."""
        u, v = ctx.saved_tensors
        left, right = torch.cat([gradient, v], dim=1), torch.cat([v, gradient], dim=1)
        for_u, for_v = torch.zeros_like(u), torch.zeros_like(v)
        for columns, weights in _stretches(u):
            for_v += linear(weights, gradient[columns])
            for_u += linear(weights.mul_(linear(left, right[columns].T)), u[columns])
        return for_u, for_v
