"""The network with slots, of which GearGNN, GCN, GAT and most baselines are settings."""

import torch.nn.functional as F
from torch import Tensor, nn

from gearflow.models.dense import MLP
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.parts import part
from gearflow.models.slots import Backbone, History, Norm, Skip
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask, draw_mask
from gearflow.ops.sparse import Features
from gearflow.spec.study import Settings

_State = tuple[History | None, tuple[Tensor, ...]]
"""What one layer hands to the next: the history, and all outputs so far if a readout needs them."""


class Stack(Network):
    """H(l) = skip(σ(norm(backbone(dropout(H(l−1))))), earlier H), then a classifier.

    The classifier is the last of the `layers` graph layers. With a `readout` or `post_layers` it is an MLP instead,
    and all graph layers are hidden.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        width, readout = settings["width"], part("readout", settings)
        ends_in_mlp = bool(readout or settings["post_layers"])
        depth = settings["layers"] - (not ends_in_mlp)

        self.before = _mlp([features] + [width] * settings["pre_layers"], settings) if settings["pre_layers"] else None
        size = width if self.before else features
        self.layers = nn.ModuleList()
        norm = None
        for number in range(1, depth + 1):
            backbone = _backbone(size, width, settings, is_output=False)
            if not (norm and norm.shared) and (kind := part("norm", settings)):
                norm = kind(width, settings)
            skip = part("skip", settings)(number, width, settings) if _has_skip(number, depth, settings) else None
            self.layers.append(Layer(backbone, norm, skip, settings["activation"]))
            size = skip.output_width(width, size) if skip else width

        self.readout = readout(depth, width) if readout else None
        size = self.readout.width if self.readout else size
        if ends_in_mlp:
            self.classifier: nn.Module = _mlp([size] + [width] * (settings["post_layers"] - 1) + [classes], settings)
        else:
            self.classifier = _backbone(size, classes, settings, is_output=True)
        self.samplers = [kind(settings) for option in ("drop_edge", "neighbours") if (kind := part(option, settings))]
        # Last, so that the other initial weights are the same with and without it.
        contrast = part("contrast_weight", settings)
        self.contrast = contrast(size, classes, settings) if contrast and (depth or self.before) else None

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        graph = inputs.graph
        for sample in self.samplers if self.training else ():
            graph = sample(graph)
        layers, width = tuple(self.layers), self.settings["width"]

        def step(index: int, state: _State) -> _State:
            history, kept = state
            mask = self._mask("inner_dropout" if history else "input_dropout")
            x = layers[index](history.recent[0] if history else inputs.features, history, graph, mask, watch)
            history = History(history.first, (x, history.recent[0])) if history else History(x, (x,))
            return history, (*kept, x[:, :width]) if self.readout else kept

        state: _State = None, ()
        if self.before:
            start = self.before(inputs.features, self._mask("input_dropout"), relu=True)
            state = History(start, (start,)), ()
        history, kept = self.through(len(layers), step, state)

        if history is None:
            scores = self.classifier(inputs.features, graph, self._mask("input_dropout"), False)
            return Output(scores, scores)
        embedding, mask = self.readout(kept) if self.readout else history.recent[0], self._mask("dropout")
        if isinstance(self.classifier, MLP):
            return Output(self.classifier(embedding, mask), embedding)
        return Output(self.classifier(embedding, graph, mask, False), embedding)

    def penalty(self, inputs: Inputs, output: Output) -> Tensor | None:
        return self.contrast(output.embedding, inputs) if self.contrast else None

    def _mask(self, option: str) -> Mask:
        rate = self.settings[option]
        return draw_mask(self.settings["dropout"] if rate is None else rate, self.training)


class Layer(nn.Module):
    def __init__(self, backbone: Backbone, norm: Norm | None, skip: Skip | None, activation: str) -> None:
        super().__init__()
        self.backbone, self.norm, self.skip, self.relu = backbone, norm, skip, activation == "relu"

    def forward(
        self, source: Features, history: History | None, graph: Topology, mask: Mask, watch: Watcher | None
    ) -> Tensor:
        norm, skip = self.norm, self.skip
        x = self.backbone(source, graph, mask, self.relu and norm is None)
        if norm is not None:
            x = norm(x, graph, self.relu)
        if not self.relu:
            x = F.elu(x)
        out = x if skip is None else skip(x, history, graph)
        if watch:
            watch(out, skip.layer_weight(x, history, graph) if skip and history else None)
        return out


class Deepened(Backbone):
    """A graph layer, a ReLU, and then more linear maps."""

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        self.graph_layer = part("backbone", settings)(inputs, settings["width"], settings, False)
        self.mlp = _mlp([settings["width"]] * (settings["mlp_layers"] - 1) + [outputs], settings)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        return self.mlp(self.graph_layer(x, graph, mask, True), draw_mask(self.mlp.dropout, self.training), relu)


def _backbone(inputs: int, outputs: int, settings: Settings, is_output: bool) -> Backbone:
    kind = Deepened if settings["mlp_layers"] > 1 else part("backbone", settings)
    return kind(inputs, outputs, settings, is_output)


def _mlp(sizes: list[int], settings: Settings) -> MLP:
    return MLP(sizes, settings["init"], settings["bias"], settings["dropout"])


def _has_skip(number: int, depth: int, settings: Settings) -> bool:
    """The period counts back from the last hidden layer, so that it has the skip at odd and even depths alike."""
    earlier = number - 1 + bool(settings["pre_layers"])
    in_period = (depth - number) % settings.get("skip_every", 1) == 0
    return settings["skip"] != "none" and earlier >= settings.get("skip_span", 1) and in_period
