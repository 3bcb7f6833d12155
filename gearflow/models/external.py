"""Building and calling modules that were written for PyG: its own layers, and users' plug-ins."""

import importlib
import inspect
import warnings
from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from gearflow.catalogue.options import OPTIONS, ours
from gearflow.catalogue.parts import note_use
from gearflow.catalogue.settings import Settings
from gearflow.models.topology import Topology
from gearflow.plugins import loading
from gearflow.plugins.references import is_reference
from gearflow.plugins.signatures import ATTRIBUTE_SIZES, WEIGHT_NAMES


def find(name: str) -> type:
    return loading.load(name) if is_reference(name) else getattr(importlib.import_module("torch_geometric.nn"), name)


def construct(kind: type, settings: Settings, **sizes: Any) -> nn.Module:
    """Pass the sizes and options that the constructor names."""
    common = {"hidden_channels": "width", "num_layers": "layers"}
    options = stated_options(settings)
    if settings.edge_width:
        options = {"edge_dim": settings.edge_width} | options
    known = {**options, **{name: options[option] for name, option in common.items() if option in options}, **sizes}
    return kind(**named(kind, known))


def stated_options(settings: Settings) -> dict[str, Any]:
    """Without our newer ones: a constructor that was written before them means something else by their names."""
    options = settings.options
    newer = {name for name in options if ours(name, options) and OPTIONS[name].is_newer(settings.architecture)}
    return {name: value for name, value in options.items() if name not in newer}


def named(function: Any, known: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `known` values that the function has a parameter for."""
    return {name: known[name] for name in inspect.signature(function).parameters if name in known}


def weight_parameters(module: nn.Module) -> dict[str, bool]:
    """The names under which a module's `forward` takes the edges' weights, and whether it cannot do without."""
    parameters = inspect.signature(module.forward).parameters
    found = {name: each.default is each.empty for name, each in parameters.items() if name in WEIGHT_NAMES}
    if not module.forward.__module__.startswith("torch_geometric."):
        if not found and any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
            note_use("interface", "edge attributes")
            return {"edge_weight": False}
    elif "edge_attr" in found:  # most of PyG's layers name it, but have a place for it only if they know its size
        if any(getattr(each, size, None) for each in module.modules() for size in (*ATTRIBUTE_SIZES, "lin_edge")):
            note_use("interface", "sized attributes")
            found["edge_attr"] = True
        elif not found["edge_attr"]:
            del found["edge_attr"]
    if "edge_attr" in found:
        note_use("interface", "edge attributes")
    return found


class Wrapped(nn.Module):
    """Calls a module with the extras that its `forward` names, and checks the shape of what comes back."""

    recordable = False  # it may draw, count or branch on the host
    narrows = False  # `edge_index` needs a row for each node

    def __init__(self, module: nn.Module, width: int, given_edges: bool = True) -> None:
        """Without `given_edges`, it gets the edges only by naming them."""
        super().__init__()
        self.module, self.width = module, width
        self.names = set(inspect.signature(module.forward).parameters)
        self.weights_as = weight_parameters(module)
        self.ignores_weights = not self.weights_as and (given_edges or "edge_index" in self.names)

    def forward(self, graph: Topology, *arguments: Tensor, **extras: Any) -> Tensor:
        return self.checked(self.call(graph, *arguments, **extras), graph)

    def call(self, graph: Topology, *arguments: Tensor, **extras: Any) -> Any:
        extras = {name: value for name, value in extras.items() if name in self.names}
        if self.ignores_weights and graph.weighted:
            warnings.warn(f"{type(self.module).__name__} runs without the graph's edge weights.", stacklevel=1)
        for name, required in self.weights_as.items():
            if graph.weighted or required or (name == "edge_attr" and graph.edge_features is not None):
                extras[name] = graph.edges[1] if name == "edge_weight" else graph.edge_attr
        if graph.members and "batch" in self.names:
            extras["batch"] = graph.members.batch
        # Copies, since a module that works in place would change the features, the graph or an earlier layer.
        copies = {name: value.clone() if isinstance(value, Tensor) else value for name, value in extras.items()}
        return self.module(*map(Tensor.clone, arguments), **copies)

    def checked(self, out: Any, graph: Topology, may_pool: bool = False) -> Tensor:
        shapes = {"node": (graph.nodes, self.width)}
        if may_pool and graph.members and "batch" in self.names:
            shapes["graph"] = graph.members.count, self.width
        if not isinstance(out, Tensor) or out.shape not in shapes.values():
            wanted = ", or ".join(f"of shape {shape}, a row a {each}" for each, shape in shapes.items())
            name = type(self.module).__name__
            raise ValueError(f"{name} must return one tensor {wanted}, but returned {described(out)}")
        return out


def ignoring_weights(network: nn.Module) -> list[str]:
    """The classes in a network that use the edges, and take no weights."""
    wrapped = (each for each in network.modules() if isinstance(each, Wrapped))
    return sorted({type(each.module).__name__ for each in wrapped if each.ignores_weights})


def described(value: Any) -> str:
    return f"shape {tuple(value.shape)}" if isinstance(value, Tensor) else f"a {type(value).__name__}"
