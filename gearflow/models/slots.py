"""The kinds of part that fill a layer of the stack."""

from typing import NamedTuple

from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask
from gearflow.ops.sparse import Features


class Backbone(nn.Module):
    """A graph layer. It applies the dropout before it and the ReLU after it, so that ops can fuse them."""

    narrows = False
    """Whether it works on a `Hop`, which has fewer rows than x."""

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__()

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        raise NotImplementedError

    def normalised(self, x: Features, graph: Topology, mask: Mask, norm: "Norm", relu: bool) -> Tensor:
        """The layer and then a norm, for which it may have a single op."""
        return norm(self(x, graph, mask, False), graph, relu)


class Norm(nn.Module):
    """It sits between the backbone and the activation, and applies a ReLU itself."""

    shared = False
    """Whether one instance serves all layers."""

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        raise NotImplementedError


class History(NamedTuple):
    """The hidden representations before layer l."""

    first: Tensor
    recent: tuple[Tensor, ...]
    """H(l−1), then H(l−2) if there is one."""


class Skip(nn.Module):
    """Combines the activated output of layer `number`, counted from 1, with earlier ones."""

    def __init__(self, number: int, width: int, settings: Settings) -> None:
        super().__init__()

    def forward(self, x: Tensor, history: History, graph: Topology) -> Tensor:
        raise NotImplementedError

    def output_width(self, width: int, previous: int) -> int:
        return width

    def layer_weight(self, x: Tensor, history: History, graph: Topology) -> float | None:
        """The factor on x, for skips that have a single one."""
        return None
