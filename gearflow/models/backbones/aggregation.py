"""The values of `aggregation`."""

from torch import Tensor

from gearflow.models.hops import Hop
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.extremes import neighbour_max
from gearflow.ops.sparse import Features

_EXTREMES = ("max", "min")


def pools_first(kind: str, graph: Topology, x: Features) -> bool:
    """Whether to pool before a linear map and not after it: the same to rounding, with a product on fewer rows."""
    return isinstance(graph, Hop) and isinstance(x, Tensor) and kind not in _EXTREMES


def pool(
    kind: str,
    graph: Topology,
    x: Tensor,
    *,
    self_loops: bool,
    bias: Tensor | None = None,
    plus: Tensor | None = None,
    relu: bool = False,
) -> Tensor:
    """ReLU(⊕_j x_j + plus + bias) over each node's neighbours j. ⊕ of no neighbour is 0."""
    if kind not in _EXTREMES:
        return aggregate(graph.operator(kind, self_loops), x, bias, plus=plus, relu=relu)
    edges = graph.operator("sum", self_loops)
    pooled = neighbour_max(edges, x) if kind == "max" else -neighbour_max(edges, -x)
    return plain_epilogue(pooled if plus is None else pooled + plus, bias, relu)
