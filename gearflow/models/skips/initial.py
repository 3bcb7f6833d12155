"""The initial residual."""

from torch import Tensor

from gearflow.models.slots import History, Skip
from gearflow.models.topology import Topology


class Initial(Skip):
    """H(l) = H̃(l) + H(1)."""

    def forward(self, x: Tensor, history: History, graph: Topology) -> Tensor:
        return x + history.first
