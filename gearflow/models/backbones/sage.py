"""GraphSAGE (Hamilton et al., 2017)."""

import torch
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.models.backbones.aggregation import pool, pools_first
from gearflow.models.dense import new_bias, new_weight
from gearflow.models.hops import beside_own, first_rows
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.gathering import gathering
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, as_dense


class SAGE(Backbone):
    """H'_i = H_i V + ⊕_j H_j W + b over the neighbours of i."""

    narrows = True

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        self.aggregation = settings.layer.aggregation
        self.weight = new_weight(inputs, outputs, settings.layer.init)
        self.own_weight = new_weight(inputs, outputs, settings.layer.init)
        self.bias = new_bias(inputs, outputs, settings.layer.init, settings.layer.bias)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        if pools_first(self.aggregation, graph, x):
            both = aggregate(beside_own(graph, self.aggregation), dropout(as_dense(x), mask)).view(graph.nodes, -1)
            return linear(both, torch.cat([self.own_weight, self.weight]), self.bias, relu=relu)
        x = gathering(x) if isinstance(x, Tensor) else x
        messages = linear(x, self.weight, mask=mask)
        own = first_rows(linear(x, self.own_weight, mask=mask), graph.nodes)
        return pool(self.aggregation, graph, messages, self_loops=False, bias=self.bias, plus=own, relu=relu)
