"""Set pooling (Zaheer et al., 2017)."""

from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.models.backbones.aggregation import pool
from gearflow.models.dense import MLP, Dense
from gearflow.models.hops import first_rows
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.sparse import Features


class SetPooling(Backbone):
    """H'_i = H_i V + φ(⊕_j θ(H_j)) over the neighbours of i, where θ and φ are MLPs of two layers."""

    narrows = True

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        width, init, bias = settings.size.width, settings.layer.init, settings.layer.bias
        self.aggregation = settings.layer.aggregation
        self.before = MLP([inputs, width, width], init, bias)
        self.after = MLP([width, width, outputs], init, bias)
        self.own = Dense(inputs, outputs, init, bias=False)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        pooled = pool(self.aggregation, graph, self.before(x, mask), self_loops=False)
        return plain_epilogue(self.after(pooled) + first_rows(self.own(x, mask), graph.nodes), None, relu)
