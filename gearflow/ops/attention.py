"""Scores on a graph's edges, and their softmax over each node's neighbours."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from gearflow.ops.cpu.attention import LEAK
from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.sparse import Pattern, Sparse


def plain_additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    own, other = halves.chunk(2, dim=1)
    return F.leaky_relu(own.index_select(0, pattern.rows) + other.index_select(0, pattern.columns), LEAK)


def additive_scores(pattern: Pattern, halves: Tensor) -> Tensor:
    """LeakyReLU(a_i + b_j) for each entry (i, j) and head, where halves = [a | b] is (nodes, 2 heads)."""
    if not (kernels := kernels_for(halves)):
        return plain_additive_scores(pattern, halves)
    return _AdditiveScores.run(checked(halves, max(pattern.shape), halves.shape[1] // 2 * 2), pattern, kernels)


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
    if not (kernels := kernels_for(scores, edges.values)):
        return plain_edge_softmax(edges, scores)
    entries = edges.pattern.entries
    return _Softmax.run(
        checked(scores, entries, scores.shape[1]), edges.pattern, checked(edges.values, entries), kernels
    )


class _AdditiveScores(Fused):
    @staticmethod
    def forward(ctx: Any, halves: Tensor, pattern: Pattern, kernels: Kernels) -> Tensor:
        out = kernels.additive_scores(pattern, halves)
        ctx.save_for_backward(out)
        ctx.pattern, ctx.kernels = pattern, kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.kernels.additive_gradient(ctx.pattern, *ctx.saved_tensors, gradient), None, None


class _Softmax(Fused):
    @staticmethod
    def forward(ctx: Any, scores: Tensor, pattern: Pattern, weights: Tensor, kernels: Kernels) -> Tensor:
        out = kernels.softmax(pattern, weights, scores)
        ctx.save_for_backward(out)
        ctx.pattern, ctx.kernels = pattern, kernels
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return ctx.kernels.softmax_gradient(ctx.pattern, *ctx.saved_tensors, gradient), None, None, None
