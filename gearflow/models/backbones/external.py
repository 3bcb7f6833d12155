"""A PyG convolution, or the user's own layer, as a backbone."""

import inspect
from typing import Any

from torch import Tensor, nn

from gearflow.catalogue.options import WHOLE_MODEL
from gearflow.catalogue.settings import Settings
from gearflow.models.external import Wrapped, construct, find, named, stated_options
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.sparse import Features, as_dense
from gearflow.plugins.references import is_reference


class External(Backbone):
    """layer(dropout(H), edge_index). A layer with `heads` shares a hidden width among them, and averages at the output.

    A layer that takes a network `nn`, as GINConv does, gets a two-layer MLP.
    """

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        kind = find(settings.layer.backbone)
        names, stated = inspect.signature(kind).parameters, _layer_arguments(kind, settings)
        sizes: dict[str, object] = {"in_channels": inputs, "out_channels": outputs}
        if {"heads", "concat"} <= names.keys():
            heads = stated.get("heads", settings.layer.heads)
            shared = not is_output and outputs % heads == 0 and stated.get("concat", True)
            sizes |= {"concat": shared, "out_channels": outputs // heads if shared else outputs}
        if settings.edge_width and "edge_dim" not in stated:
            sizes["edge_dim"] = settings.edge_width
        if "nn" in names:
            width = settings.size.width
            sizes["nn"] = nn.Sequential(nn.Linear(inputs, width), nn.ReLU(), nn.Linear(width, outputs))
        if is_reference(settings.layer.backbone):
            layer = construct(kind, settings, **sizes)
        else:
            layer = kind(**named(kind, {"hidden_channels": settings.size.width}) | stated | named(kind, sizes))
        self.layer = Wrapped(layer, outputs)
        if settings.edge_width and "edge_dim" in names and "edge_attr" in self.layer.names:
            self.layer.weights_as["edge_attr"] = True  # GINEConv shows no sign of the size that it was given

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        return plain_epilogue(self.layer(graph, dropout(as_dense(x), mask), graph.edges[0]), None, relu)


def _layer_arguments(kind: type, settings: Settings) -> dict[str, Any]:
    """What the spec says of the layer itself. `bias: true` is everyone's default, and says nothing."""
    options = {name: value for name, value in stated_options(settings).items() if name not in WHOLE_MODEL}
    if settings.layer.bias:
        options.pop("bias", None)
    return named(kind, options) | dict(settings.layer.backbone_args or {})
