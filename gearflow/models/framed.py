"""`pre_layers`, `pooling` and `post_layers` around a model that has no place for them, so that every model has them."""

from collections.abc import Iterable
from dataclasses import replace

from torch import Tensor, nn

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.models.dense import MLP
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.ops.dropout import draw_mask


class Framed(Network):
    """after(dropout(ReLU(model(ReLU(before(dropout(X))))))), where `before` and `after` are MLPs of the run's `width`.

    Either may be absent. With `after`, the model has `width` outputs in place of one for each class. Where the
    examples are graphs, `pooling` comes before `after`, unless the model has pooled by itself.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        width, rate, layer = settings.size.width, settings.size.dropout, settings.layer
        self.before = MLP([features] + [width] * layer.pre_layers, "pytorch", True, rate) if layer.pre_layers else None
        bare = replace(settings, layer=replace(layer, pre_layers=0, post_layers=0))
        outputs = width if layer.post_layers else classes
        self.inner = part("architecture", settings.architecture)(width if self.before else features, outputs, bare)
        self.pooling = part("pooling", settings.depth.pooling)(outputs) if settings.pools else None
        self.after = MLP([width] * layer.post_layers + [classes], "pytorch", True, rate) if layer.post_layers else None

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        rate, self.inner.recompute = self.settings.size.dropout, self.recompute
        if self.before:
            inputs = replace(inputs, features=self.before(inputs.features, draw_mask(rate, self.training), relu=True))
        output = self.inner(inputs, watch)
        x = output.scores.relu() if self.after else output.scores
        by_node = len(x) == inputs.graph.nodes
        if self.after and by_node:
            output = output._replace(embedding=x)
        if self.pooling:
            x = self.pooling(x, inputs.graph.members) if by_node else x
            output = output._replace(pooled=x)
        return output._replace(scores=self.after(x, draw_mask(rate, self.training)) if self.after else x)

    def penalty(self, inputs: Inputs, output: Output) -> Tensor | None:
        return self.inner.penalty(inputs, output)

    def weight_decays(self) -> dict[nn.Parameter, float]:
        """The model's parameters keep theirs. Under `weight_decay_on: first`, the layers before it have it too."""
        training = self.settings.training
        decayed = [self.before, self.pooling, self.after] if training.weight_decay_on == "all" else [self.before]
        return dict.fromkeys(_parameters(decayed), training.weight_decay) | self.inner.weight_decays()

    def parameter_groups(self) -> dict[nn.Parameter, dict[str, float]]:
        return {
            each: {} for each in _parameters([self.before, self.pooling, self.after])
        } | self.inner.parameter_groups()

    def begin(self, epoch: int) -> None:
        self.inner.begin(epoch)


def _parameters(ends: Iterable[nn.Module | None]) -> list[nn.Parameter]:
    return [parameter for end in ends if end for parameter in end.parameters()]
