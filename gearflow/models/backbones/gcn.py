"""Graph convolution (Kipf and Welling, 2017)."""

from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.models.backbones.aggregation import pool, pools_first
from gearflow.models.dense import new_bias, new_weight
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, as_dense


class GCN(Backbone):
    """H'_i = ⊕_j H_j W + b over i and its neighbours. With `symmetric` this is D^-½ (A + I) D^-½ H W + b."""

    narrows = True

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        self.aggregation = settings.layer.aggregation
        self.weight = new_weight(inputs, outputs, settings.layer.init)
        self.bias = new_bias(inputs, outputs, settings.layer.init, settings.layer.bias)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        if pools_first(self.aggregation, graph, x):
            pooled = pool(self.aggregation, graph, dropout(as_dense(x), mask), self_loops=True)
            return linear(pooled, self.weight, self.bias, relu=relu)
        messages = linear(x, self.weight, mask=mask)
        return pool(self.aggregation, graph, messages, self_loops=True, bias=self.bias, relu=relu)
