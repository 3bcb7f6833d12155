"""Applying PyTorch's and PyG's `Linear` modules with the kernels."""

from torch import Tensor

from gearflow.ops.aggregate import aggregate
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, Sparse, sparse_below

# Only input features, such as a bag of words, are wide and empty enough to repay the search for their entries.
_NARROWEST, _FULLEST = 256, 0.1
_MOST_WEIGHTS = 512 * 512  # more do not stay in the cache, and BLAS is as fast or faster


def sparse_if_faster(x: Tensor) -> Features:
    return sparse_below(_FULLEST, x) if x.shape[1] > _NARROWEST else x


def mapped(x: Features, weight: Tensor, bias: Tensor | None = None, relu: bool = False) -> Tensor:
    """ReLU(x weightᵀ + bias)."""
    if weight.numel() > _MOST_WEIGHTS and isinstance(x, Tensor):
        return plain_epilogue(x @ weight.t(), bias, relu)
    return linear(x, weight.t(), bias, relu=relu)


def mapped_sums(matrix: Sparse, x: Features, weight: Tensor, bias: Tensor | None, plus: Tensor | None) -> Tensor:
    """matrix x weightᵀ + bias + plus, multiplied in the cheaper order."""
    (targets, sources), (outputs, inputs), edges = matrix.shape, weight.shape, matrix.pattern.entries
    if not isinstance(x, Tensor) or (sources - targets) * inputs * outputs <= edges * (inputs - outputs):
        return aggregate(matrix, mapped(x, weight), bias, plus=plus)
    out = mapped(aggregate(matrix, x), weight, bias)
    return out if plus is None else out + plus
