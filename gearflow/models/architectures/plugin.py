"""The user's own model."""

import warnings
from collections.abc import Iterable
from numbers import Real
from typing import Any

import torch
from torch import Tensor, nn

from gearflow.catalogue.parts import note_use
from gearflow.catalogue.settings import Settings
from gearflow.errors import InputError
from gearflow.models.external import Wrapped, construct, described, find
from gearflow.models.network import Inputs, Network, Output, Watcher, first_child
from gearflow.ops.sparse import as_dense

_GROUP_KEYS = ("params", "lr", "weight_decay", "name")


class PlugIn(Network):
    """model(x, edge_index), with whichever of `train_mask`, `train_labels`, `epoch` and `watch` it names.

    It returns scores, or (scores, loss). Its embedding is the last layer that it showed to `watch`, or else its scores.
    In a collection it may also name `batch`, and then return a row for each graph.
    """

    epoch: Tensor

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        model = construct(find(settings.use), settings, in_channels=features, out_channels=classes)
        self.model, self.name = Wrapped(model, classes), type(model).__name__
        if self.model.names & {"train_mask", "train_labels", "epoch"}:
            note_use("interface", "labels and epoch")
        if "epoch" in self.model.names:  # as a buffer, it is stored with the weights that it belongs to
            self.register_buffer("epoch", torch.tensor(1))
        if hasattr(model, "parameter_groups"):
            note_use("interface", "parameter groups")
        if not all(parameter.requires_grad for parameter in model.parameters()):
            note_use("interface", "frozen parameters")

    def begin(self, epoch: int) -> None:
        if "epoch" in self.model.names:
            self.epoch.fill_(epoch)

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        x, graph, last = as_dense(inputs.features), inputs.graph, None

        def shown(layer: Any) -> None:
            nonlocal last
            if not isinstance(layer, Tensor) or layer.ndim != 2 or len(layer) != graph.nodes:
                raise ValueError(f"{self.name} must give `watch` a matrix with a row a node, not {described(layer)}")
            if not self.training:
                last = layer.clone()  # the model may go on in place
                if watch:
                    watch(last, None)

        out = self.model.call(graph, x, graph.edges[0], watch=shown, **self._facts(inputs, x.device))
        scores, loss = out if isinstance(out, tuple) and len(out) == 2 else (out, None)
        scores = self.model.checked(scores, graph, may_pool=True)
        return Output(scores, scores if last is None else last, self._loss(loss, scores))

    def _facts(self, inputs: Inputs, device: torch.device) -> dict[str, Any]:
        facts: dict[str, Any] = {"epoch": int(self.epoch)} if "epoch" in self.model.names else {}
        if self.model.names & {"train_mask", "train_labels"}:
            known, nodes = torch.tensor(inputs.train_labels), inputs.graph.nodes
            shape, is_number = (nodes, *known.shape[1:]), known.is_floating_point()
            labels = torch.zeros(shape) if is_number else torch.full(shape, -1)
            mask = torch.zeros(nodes, dtype=torch.bool)
            labels[inputs.train], mask[inputs.train] = known.to(labels.dtype), True
            facts |= {"train_labels": labels.to(device), "train_mask": mask.to(device)}
        return facts

    def _loss(self, loss: Any, scores: Tensor) -> Tensor | None:
        if loss is None:
            return None
        if isinstance(loss, Real):
            return scores.new_tensor(loss)
        if not isinstance(loss, Tensor) or loss.numel() != 1:
            raise ValueError(
                f"{self.name} must return (scores, loss) with one number as the loss, not {described(loss)}"
            )
        return loss.reshape(())

    def penalty(self, inputs: Inputs, output: Output) -> Tensor | None:
        return output.loss

    def first_layer(self) -> nn.Module:
        return first_child(self.model.module)

    def parameter_groups(self) -> dict[nn.Parameter, dict[str, float]]:
        model: Any = self.model.module
        if not hasattr(model, "parameter_groups"):
            return super().parameter_groups()
        groups = model.parameter_groups()
        if isinstance(groups, Tensor | dict) or not isinstance(groups, Iterable) or not (groups := list(groups)):
            raise self._refusal('must return a list of groups, as in `[{"params": self.parameters(), "lr": 0.01}]`.')
        own = set(model.parameters())
        found: dict[nn.Parameter, dict[str, float]] = {}
        for group in groups if isinstance(groups[0], dict) else [{"params": groups}]:
            stated = self._stated(group)
            for member in [group["params"]] if isinstance(group["params"], Tensor) else group["params"]:
                parameter = member[1] if isinstance(member, tuple) else member  # from `named_parameters()`
                if not isinstance(parameter, nn.Parameter) or parameter not in own:
                    raise self._refusal(f"lists {described(parameter)}, which is not a parameter of the model.")
                if parameter in found:
                    raise self._refusal(f"lists a parameter of {described(parameter)} twice. Keep it in one group.")
                found[parameter] = stated
        if left := [name for name, each in model.named_parameters() if each.requires_grad and each not in found]:
            warnings.warn(f"{self.name}.parameter_groups() leaves these untrained: {', '.join(left)}.", stacklevel=1)
        return found

    def _stated(self, group: Any) -> dict[str, float]:
        if not isinstance(group, dict) or "params" not in group:
            raise self._refusal("has a group without `params`.")
        for key, value in group.items():
            if key not in _GROUP_KEYS:
                raise self._refusal(f"sets `{key}`, and a group may set only `lr` and `weight_decay`. Remove it.")
            if key in ("lr", "weight_decay") and not (isinstance(value, Real) and 0 <= float(value) < torch.inf):
                raise self._refusal(f"has `{key}` {value!r}. It must be a number from 0 up.")
        return {key: float(group[key]) for key in ("lr", "weight_decay") if key in group}

    def _refusal(self, fault: str) -> InputError:
        return InputError(f"{self.name}.parameter_groups() {fault}")
