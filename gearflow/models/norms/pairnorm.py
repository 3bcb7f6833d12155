"""PairNorm (Zhao and Akoglu, 2020). Below, m is the mean row of H, C = H − m, and s is `norm_scale`.

In a collection, each graph has its own means.
"""

import torch
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.models.slots import Norm
from gearflow.models.topology import Topology
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.normalise import normalise_rows, scale_columns, standardise_columns

EPSILON = 1e-6


class PairNorm(Norm):
    """PN: s C / √(ε + mean_i |C_i|²)."""

    shared = True
    scale: Tensor
    shift: Tensor

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__(width, settings)
        self.register_buffer("scale", torch.full((width,), float(settings.depth.norm_scale)), persistent=False)
        self.register_buffer("shift", torch.zeros(width), persistent=False)

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        if not (members := graph.members):
            return standardise_columns(x, self.scale, self.shift, pooled=True, epsilon=EPSILON, relu=relu)[0]
        centred = x - _mean_row(x, graph)
        factors = torch.rsqrt(EPSILON + members.mean(centred.square().sum(1, keepdim=True)))
        return scale_columns(centred * members.spread(factors), self.scale, self.shift, relu)


class ScaleIndividually(PairNorm):
    """PN-SI: s C_i / √(ε + |C_i|²)."""

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        return scale_columns(normalise_rows(x - _mean_row(x, graph), epsilon=EPSILON), self.scale, self.shift, relu)


class ScaleAndCentre(PairNorm):
    """PN-SCS: s H_i / √(ε + |H_i|²) − m."""

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        unit, mean = normalise_rows(x, epsilon=EPSILON), _mean_row(x, graph)
        if graph.members:
            return plain_epilogue(self.scale * unit, -mean, relu)
        return scale_columns(unit, self.scale, -mean, relu)


def _mean_row(x: Tensor, graph: Topology) -> Tensor:
    return graph.members.spread(graph.members.mean(x)) if graph.members else x.mean(0)
