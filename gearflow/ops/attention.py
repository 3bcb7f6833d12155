"""Scores on a graph's edges, and their softmax over each node's neighbours."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import attention as kernels
from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import takes_cpu_kernels
from gearflow.ops.sparse import Pattern, Sparse


def plain_additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    own, other = halves.chunk(2, dim=1)
    return F.leaky_relu(own.index_select(0, pattern.rows) + other.index_select(0, pattern.columns), kernels.LEAK)


def additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    """LeakyReLU(a_i + b_j) for each entry (i, j) and head, where halves = [a | b] is (nodes, 2 heads)."""
    if not takes_cpu_kernels(halves):
        return plain_additive_scores(pattern, halves)
    return _AdditiveScores.run(checked(halves, max(pattern.shape), halves.shape[1] // 2 * 2), pattern)


def plain_edge_softmax(edges: Sparse, scores: Tensor) -> Tensor:
    rows, weights = edges.pattern.rows, edges.values.unsqueeze(1)
    scores = scores.masked_fill(weights == 0, -torch.inf)
    blank = scores.new_zeros(edges.shape[0], scores.shape[1])
    places = rows.long().unsqueeze(1).expand_as(scores)
    highest = blank.scatter_reduce(0, places, scores.detach(), "amax", include_self=False)
    shares = weights * torch.exp(scores - highest.index_select(0, rows))
    return shares / blank.index_add(0, rows, shares).index_select(0, rows)


def edge_softmax(edges: Sparse, scores: Tensor) -> Tensor:
    """w_ij exp(s_ij) / Σ_k w_ik exp(s_ik) for each head. Every row needs an entry of positive weight w."""
    if not takes_cpu_kernels(scores, edges.values):
        return plain_edge_softmax(edges, scores)
    entries = edges.pattern.entries
    return _Softmax.run(checked(scores, entries, scores.shape[1]), edges.pattern, checked(edges.values, entries))


class _AdditiveScores(Fused):
    @staticmethod
    def forward(ctx: Any, halves: Tensor, pattern: Pattern) -> Tensor:
        heads = halves.shape[1] // 2
        out = new_floats(pattern.entries, heads)
        kernels.additive_scores(pattern.shape[0], heads, pattern.starts, pattern.rows, pattern.columns, halves, out)
        ctx.save_for_backward(out)
        ctx.pattern = pattern
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (scores,), pattern = ctx.saved_tensors, ctx.pattern
        entries, heads = scores.shape
        out = scores.new_zeros(max(pattern.shape), 2 * heads)
        kernels.additive_gradient(1, heads, entries, pattern.rows, pattern.columns, scores, gradient, out)
        return out, None


class _Softmax(Fused):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, pattern: Pattern, weights: Tensor) -> Tensor:
        spare, out = new_floats(pattern.shape[0], scores.shape[1]), new_floats(*scores.shape)
        kernels.softmax(pattern.shape[0], scores.shape[1], pattern.starts, pattern.rows, weights, scores, spare, out)
        ctx.save_for_backward(out)
        ctx.pattern = pattern
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        (shares,), pattern = ctx.saved_tensors, ctx.pattern
        rows, heads = pattern.shape[0], shares.shape[1]
        spare, out = new_floats(rows, heads), new_floats(*shares.shape)
        kernels.softmax_gradient(rows, heads, pattern.starts, pattern.rows, shares, gradient, spare, out)
        return out, None, None
