"""Entrywise maxima: over neighbours, and with a floor."""

from typing import Any

import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import columns
from gearflow.ops.cpu import sparse as kernels
from gearflow.ops.cpu.launch import partials, summed
from gearflow.ops.cpu.tensors import checked, readable
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
from gearflow.ops.sparse import Sparse


def plain_neighbour_max(edges: Sparse, x: Tensor) -> Tensor:
    messages = x.index_select(0, edges.pattern.columns).masked_fill(edges.values.unsqueeze(1) == 0, -torch.inf)
    places = edges.pattern.rows.long().unsqueeze(1).expand_as(messages)
    out = x.new_full((edges.shape[0], x.shape[1]), -torch.inf).scatter_reduce(0, places, messages, "amax")
    return out.masked_fill(out == -torch.inf, 0)


def neighbour_max(edges: Sparse, x: Tensor) -> Tensor:
    """max_j x_j over the entries (i, j) that are not zero, or 0 where there is none. Ties share the gradient."""
    if not takes_cpu_kernels(x, edges.values):
        return plain_neighbour_max(edges, x)
    if (values := checked(edges.values, edges.pattern.entries)) is not edges.values:
        edges = Sparse(edges.pattern, values)
    return _NeighbourMax.run(checked(x, edges.shape[1], x.shape[1]), edges)


def at_least(x: Tensor, floor: Tensor) -> Tensor:
    """max(x, floor), with a floor for each column. Where they are equal, the floor takes the gradient."""
    if not takes_cpu_kernels(x, floor):
        return torch.where(x <= floor, floor, x)
    return _AtLeast.run(readable(x), checked(floor, x.shape[1]))


def _sum_where_equal(edges: Sparse, x: Tensor, y: Tensor, z: Tensor | None) -> Tensor:
    pattern, out = edges.pattern, new_floats(*x.shape)
    kernels.sum_where_equal(x.shape[0], x.shape[1], pattern.starts, pattern.columns, edges.values, x, y, z, out)
    return out


class _NeighbourMax(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, edges: Sparse) -> Tensor:
        pattern, out = edges.pattern, new_floats(edges.shape[0], x.shape[1])
        kernels.largest(edges.shape[0], x.shape[1], pattern.starts, pattern.columns, edges.values, x, out)
        ctx.save_for_backward(x, out)
        ctx.edges = edges
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        x, out = ctx.saved_tensors
        shares = gradient / _sum_where_equal(ctx.edges, out, x, None)
        return _sum_where_equal(ctx.edges.transposed, x, out, shares), None


class _AtLeast(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, floor: Tensor) -> Tensor:
        out = new_floats(*x.shape)
        columns.at_least(x.shape[0], x.shape[1], x, floor, out)
        ctx.save_for_backward(out, floor)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        out, floor = ctx.saved_tensors
        rows, width = out.shape
        for_x, sums = new_floats(*out.shape), partials(out, width)
        columns.at_least_gradient(rows, width, out, floor, gradient, for_x, sums)
        return for_x, summed(sums)
