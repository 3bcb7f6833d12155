"""Dir-GNN's layer (Rossi et al., 2023)."""

from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.models.dense import new_bias, new_weight
from gearflow.models.operators import normalised
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import Mask
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, Sparse


class TwoWay(Backbone):
    """H' = α P H W_out + (1 − α) Pᵀ H W_in + b, where P = D_out^-½ A D_in^-½, and A_uv is the edge u → v.

    α is `out_weight`. With `aggregation: mean`, D_out⁻¹ A and D_in⁻¹ Aᵀ take the places of P and Pᵀ, and the node's own
    H V is added.
    """

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        layer = settings.layer
        self.aggregation = layer.aggregation
        shares = {"out": layer.out_weight, "in": 1 - layer.out_weight}
        self.shares = {side: share for side, share in shares.items() if share}
        self.weights = nn.ParameterDict({side: new_weight(inputs, outputs, layer.init) for side in self.shares})
        self.own_weight = new_weight(inputs, outputs, layer.init) if self.aggregation == "mean" else None
        self.bias = new_bias(inputs, outputs, layer.init, layer.bias)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        out = None if self.own_weight is None else linear(x, self.own_weight, mask=mask)
        for number, (side, share) in enumerate(self.shares.items(), start=1):
            operator = graph.constant(_operator, side, self.aggregation, share)
            bias, activated = (self.bias, relu) if number == len(self.shares) else (None, False)
            out = aggregate(operator, linear(x, self.weights[side], mask=mask), bias, plus=out, relu=activated)
        assert out is not None
        return out


def _operator(graph: Topology, side: str, aggregation: str, share: float) -> Sparse:
    edges = graph.operator("sum", self_loops=False)
    return normalised(edges.transposed if side == "out" else edges, aggregation, share)
