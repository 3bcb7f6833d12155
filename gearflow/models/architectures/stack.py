"""The network with slots, of which GearGNN, GCN, GAT and most baselines are settings."""

from functools import cached_property

import torch.nn.functional as F
from torch import Tensor, nn

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.models.dense import MLP
from gearflow.models.hops import narrowed
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.slots import Backbone, History, Norm, Skip
from gearflow.models.topology import Topology
from gearflow.ops.dropout import Mask, draw_mask
from gearflow.ops.gathering import gathering
from gearflow.ops.sparse import Features

_State = tuple[History | None, tuple[Tensor, ...], Tensor | None]
"""What one layer hands to the next: the history, all outputs so far for a readout, and a virtual node's sum."""


class Stack(Network):
    """H(l) = skip(σ(norm(backbone(dropout(H(l−1))))), earlier H), then a classifier.

    The classifier is the last of the `layers` graph layers. With a `readout` or `post_layers` it is an MLP instead,
    and all graph layers are hidden. Where the examples are graphs, `pooling` comes before that MLP, or else last.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        width = settings.size.width
        readout = None if settings.depth.readout == "last" else part("readout", settings.depth.readout)
        ends_in_mlp = bool(readout or settings.layer.post_layers)
        depth = settings.size.layers if ends_in_mlp else settings.size.layers - 1

        self.before = (
            _mlp([features] + [width] * settings.layer.pre_layers, settings) if settings.layer.pre_layers else None
        )
        size = width if self.before else features
        self.layers = nn.ModuleList()
        norm = None
        for number in range(1, depth + 1):
            backbone = _backbone(size, width, settings, is_output=False)
            if settings.depth.norm != "none" and not (norm and norm.shared):
                norm = part("norm", settings.depth.norm)(width, settings)
            skip = None
            if _has_skip(number, depth, settings):
                skip = part("skip", settings.depth.skip)(number, width, settings)
            self.layers.append(Layer(backbone, norm, skip, settings.layer.activation))
            size = skip.output_width(width, size) if skip else width

        self.readout = readout(depth, width) if readout else None
        size = self.readout.width if self.readout else size
        if ends_in_mlp:
            self.classifier: nn.Module = _mlp([size] + [width] * (settings.layer.post_layers - 1) + [classes], settings)
        else:
            self.classifier = _backbone(size, classes, settings, is_output=True)
        self.pooling = None
        if settings.pools:
            self.pooling = part("pooling", settings.depth.pooling)(size if ends_in_mlp else classes)
        self.virtual_node = part("frame", "virtual node")(settings) if settings.layer.virtual_node else None
        sampling = {"drop_edge": settings.layer.drop_edge, "neighbours": settings.layer.neighbours}
        self.samplers = [part("sampling", name)(settings) for name, amount in sampling.items() if amount]
        # Last, so that the other initial weights are the same with and without it.
        self.contrast = None
        if settings.contrastive.contrast_weight and (depth or self.before):
            self.contrast = part("loss", "contrast")(size, classes, settings)

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        graph = inputs.graph
        for sample in self.samplers if self.training else ():
            graph = sample(graph)
        layers, width, rates = tuple(self.layers), self.settings.size.width, self.settings.layer
        skips = self.settings.depth.skip != "none"
        gathers = self.training and self.settings.depth.skip == "gear"  # the skip that has a kernel
        hops = narrowed(graph) if graph.reach[1:] and self._narrows else None

        def step(index: int, state: _State) -> _State:
            history, kept, gathered = state
            mask = self._mask(rates.inner_dropout if history else rates.input_dropout)
            source, edges = history.recent[0] if history else inputs.features, hops[index] if hops else graph
            if hops:
                history, kept = _first_rows(history, kept, edges.nodes)
            if self.virtual_node and history:
                source, gathered = self.virtual_node(index, source, gathered, graph)
            x = layers[index](source, history, edges, mask, watch)
            own = gathering(x) if gathers and index + 1 < len(layers) else x
            history = History(history.first, (own, history.recent[0])) if history and skips else History(own, (own,))
            return history, self.readout.keep(kept, x[:, :width]) if self.readout else kept, gathered

        state: _State = None, (), None
        if self.before:
            start = self.before(inputs.features, self._mask(rates.input_dropout), relu=True)
            state = History(start, (start,)), (), None
        history, kept, gathered = self.through(len(layers), step, state)

        graph = hops[-1] if hops else graph
        if history is None:
            embedding = self.classifier(inputs.features, graph, self._mask(rates.input_dropout), False)
            return self._pooled(embedding, embedding, graph)
        embedding, mask = self.readout(kept) if self.readout else history.recent[0], self._mask(None)
        del history, kept
        if isinstance(self.classifier, MLP):
            output = self._pooled(embedding, embedding, graph)
            return output._replace(scores=self.classifier(output.scores, mask))
        source = self.virtual_node(len(layers), embedding, gathered, graph)[0] if self.virtual_node else embedding
        return self._pooled(self.classifier(source, graph, mask, False), embedding, graph)

    def _pooled(self, x: Tensor, embedding: Tensor, graph: Topology) -> Output:
        if not self.pooling:
            return Output(x, embedding)
        pooled = self.pooling(x, graph.members)
        return Output(pooled, embedding, pooled=pooled)

    def penalty(self, inputs: Inputs, output: Output) -> Tensor | None:
        return self.contrast(output.embedding, inputs) if self.contrast else None

    @cached_property
    def _narrows(self) -> bool:
        return all(getattr(each, "narrows", True) for each in self.modules())

    def _mask(self, rate: float | None) -> Mask:
        return draw_mask(self.settings.size.dropout if rate is None else rate, self.training)


class Layer(nn.Module):
    def __init__(self, backbone: Backbone, norm: Norm | None, skip: Skip | None, activation: str) -> None:
        super().__init__()
        self.backbone, self.norm, self.skip, self.relu = backbone, norm, skip, activation == "relu"

    def forward(
        self, source: Features, history: History | None, graph: Topology, mask: Mask, watch: Watcher | None
    ) -> Tensor:
        norm, skip = self.norm, self.skip
        if norm is None:
            x = self.backbone(source, graph, mask, self.relu)
        else:
            x = self.backbone.normalised(source, graph, mask, norm, self.relu)
        if not self.relu:
            x = F.elu(x)
        out = x if skip is None else skip(x, history, graph)
        if watch:
            watch(out, skip.layer_weight(x, history, graph) if skip and history else None)
        return out


class Deepened(Backbone):
    """A graph layer, a ReLU, and then more linear maps."""

    narrows = True

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        self.graph_layer = part("backbone", settings.layer.backbone)(inputs, settings.size.width, settings, False)
        self.mlp = _mlp([settings.size.width] * (settings.layer.mlp_layers - 1) + [outputs], settings)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        return self.mlp(self.graph_layer(x, graph, mask, True), draw_mask(self.mlp.dropout, self.training), relu)


def _first_rows(
    history: History | None, kept: tuple[Tensor, ...], count: int
) -> tuple[History | None, tuple[Tensor, ...]]:
    if history:
        history = History(history.first[:count], tuple(each[:count] for each in history.recent))
    return history, tuple(each[:count] for each in kept)


def _backbone(inputs: int, outputs: int, settings: Settings, is_output: bool) -> Backbone:
    kind = Deepened if settings.layer.mlp_layers > 1 else part("backbone", settings.layer.backbone)
    return kind(inputs, outputs, settings, is_output)


def _mlp(sizes: list[int], settings: Settings) -> MLP:
    return MLP(sizes, settings.layer.init, settings.layer.bias, settings.size.dropout)


def _has_skip(number: int, depth: int, settings: Settings) -> bool:
    """The period counts back from the last hidden layer, so that it has the skip at odd and even depths alike."""
    earlier = number if settings.layer.pre_layers else number - 1
    in_period = (depth - number) % settings.depth.skip_every == 0
    return settings.depth.skip != "none" and earlier >= settings.depth.skip_span and in_period
