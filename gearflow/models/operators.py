"""Operators of a directed graph, where a node's edges in are not its edges out."""

from torch import Tensor

from gearflow.ops.aggregate import aggregate
from gearflow.ops.sparse import Sparse


def normalised(edges: Sparse, kind: str, factor: float) -> Sparse:
    """factor R⁻¹ M (`mean`) or factor R^-½ M C^-½ (`symmetric`), with M's row sums in R and its column sums in C."""
    pattern, power = edges.pattern, -1.0 if kind == "mean" else -0.5
    values = factor * edges.values * _row_sums(edges, power).index_select(0, pattern.rows)
    if kind == "symmetric":
        values = values * _row_sums(edges.transposed, power).index_select(0, pattern.columns)
    return Sparse(pattern, values)


def _row_sums(matrix: Sparse, power: float) -> Tensor:
    """A sum of 0 gives 0."""
    sums = aggregate(matrix, matrix.values.new_ones(matrix.shape[1], 1)).view(-1)
    return sums.pow(power).masked_fill_(sums == 0, 0)
