"""Concatenation, which widens the representation at each layer."""

import torch
from torch import Tensor

from gearflow.models.slots import History, Skip
from gearflow.models.topology import Topology


class Concat(Skip):
    """H(l) = [H̃(l) | H(l−1)]."""

    def forward(self, x: Tensor, history: History, graph: Topology) -> Tensor:
        return torch.cat([x, history.recent[0]], dim=1)

    def output_width(self, width: int, previous: int) -> int:
        return width + previous
