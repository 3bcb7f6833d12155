"""Entrywise maxima: over neighbours, and with a floor."""

from typing import Any

import torch
from torch import Tensor

from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.sparse import Sparse


def plain_neighbour_max(edges: Sparse, x: Tensor) -> Tensor:
    messages = x.index_select(0, edges.pattern.columns).masked_fill(edges.values.unsqueeze(1) == 0, -torch.inf)
    places = edges.pattern.rows.long().unsqueeze(1).expand_as(messages)
    out = x.new_full((edges.shape[0], x.shape[1]), -torch.inf).scatter_reduce(0, places, messages, "amax")
    return out.masked_fill(out == -torch.inf, 0)


def neighbour_max(edges: Sparse, x: Tensor) -> Tensor:
    """max_j x_j over the entries (i, j) that are not zero, or 0 where there is none. Ties share the gradient."""
    if not (kernels := kernels_for(x, edges.values)):
        return plain_neighbour_max(edges, x)
    if (values := checked(edges.values, edges.pattern.entries)) is not edges.values:
        edges = Sparse(edges.pattern, values)
    return _NeighbourMax.run(checked(x, edges.shape[1], x.shape[1]), edges, kernels)


def at_least(x: Tensor, floor: Tensor) -> Tensor:
    """max(x, floor), with a floor for each column. Where they are equal, the floor takes the gradient."""
    if not (kernels := kernels_for(x, floor)):
        return torch.where(x <= floor, floor, x)
    return _AtLeast.run(readable(x), checked(floor, x.shape[1]), kernels)


class _NeighbourMax(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, edges: Sparse, kernels: Kernels) -> Tensor:
        out = kernels.largest(edges, x)
        ctx.save_for_backward(x, out)
        ctx.edges, ctx.kernels = edges, kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        x, out = ctx.saved_tensors
        shares = gradient / ctx.kernels.sum_where_equal(ctx.edges, out, x, None)
        return ctx.kernels.sum_where_equal(ctx.edges.transposed, x, out, shares), None, None


class _AtLeast(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, floor: Tensor, kernels: Kernels) -> Tensor:
        out = kernels.at_least(x, floor)
        ctx.save_for_backward(out, floor)
        ctx.kernels = kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return *ctx.kernels.at_least_gradients(*ctx.saved_tensors, gradient), None
