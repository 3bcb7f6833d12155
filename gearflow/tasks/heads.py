"""From a model's node vectors to the outputs of examples."""

from torch import Tensor, nn

from gearflow.models.topology import Topology


class Head(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.width = width
        """Of the node vectors that it needs."""

    def forward(self, vectors: Tensor, keys: Tensor, graph: Topology) -> Tensor:
        """`graph` is the one that the vectors were computed on."""
        raise NotImplementedError


class Rows(Head):
    """An example is a node, and its output is that node's vector."""

    def forward(self, vectors: Tensor, keys: Tensor, graph: Topology) -> Tensor:
        return vectors.index_select(0, keys)
