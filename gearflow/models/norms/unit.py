"""Rows of length 1, as GraphSAGE and Dir-GNN have them."""

from torch import Tensor

from gearflow.models.slots import Norm
from gearflow.models.topology import Topology
from gearflow.ops.normalise import normalise_rows


class UnitLength(Norm):
    """ReLU(H_i) / |ReLU(H_i)|, and 0 where that is 0."""

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        return normalise_rows(x.relu() if relu else x, epsilon=1e-12)
