"""A virtual node (Gilmer et al., 2017), as the Open Graph Benchmark has it."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense
from gearflow.models.norms.batch import BatchNorm
from gearflow.models.topology import Topology
from gearflow.ops.dropout import draw_mask, dropout


class VirtualNode(nn.Module):
    """Each graph has a vector r, which starts from a learned one. A graph layer reads H_v + r in place of H_v.

    Between two layers, r ← dropout(MLP(r + Σ_v (H_v + r))), where the MLP is Linear, BatchNorm and ReLU, twice.
    A layer that reads the raw features has no r.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, self.rate = settings.size.width, settings.size.dropout
        self.first = 0 if settings.layer.pre_layers else 1
        self.start = nn.Parameter(torch.zeros(width))
        self.updates = nn.ModuleList(
            nn.ModuleList(_Half(width, settings) for _ in range(2))
            for _ in range(settings.size.layers - self.first - 1)
        )

    def forward(self, index: int, x: Tensor, gathered: Tensor | None, graph: Topology) -> tuple[Tensor, Tensor]:
        """What graph layer `index` reads, and r + Σ_v (H_v + r), which is `gathered` for the next."""
        members, width = graph.members, len(self.start)
        assert members
        if gathered is None:
            r = self.start.expand(members.count, width)
        else:
            first, second = self.updates[index - self.first - 1].children()
            r = dropout(second(first(gathered, graph), graph), draw_mask(self.rate, self.training))
        x = members.spread(F.pad(r, (0, x.shape[1] - width)), plus=x)  # a skip that concatenates has widened x
        return x, r + members.sum(x)[:, :width]


class _Half(nn.Module):
    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self.dense, self.norm = Dense(width, width, bias=False), BatchNorm(width, settings)

    def forward(self, x: Tensor, graph: Topology) -> Tensor:
        return self.norm(self.dense(x), graph, True)
