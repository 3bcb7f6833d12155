"""A model with its task on one device."""

import random
from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor

from gearflow.catalogue.options import Training
from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.common.host import free_memory_bytes
from gearflow.common.seeds import stream
from gearflow.models.network import Grown, Output, Watcher, build
from gearflow.plugins.references import model_references
from gearflow.tasks.seams import Batching, Task
from gearflow.training.optimiser import Optimiser
from gearflow.training.process import seed_generators

_HEAD = "head."
_KEPT_PER_LAYER = 3  # activations that the backward pass needs from a layer with a norm and a skip


class Learner:
    def __init__(self, task: Task, settings: Settings, seed: int, device: str = "cpu") -> None:
        self.seed, self.device = seed, torch.device(device)
        self.has_plugin = bool(model_references(settings.options))
        self.batching: Batching = part("batching", "full")(task, self.device)
        self.inputs = self.batching.whole
        self.criterion = task.target.criterion(task.examples("train").truth, settings, self.device)
        self.self_training = None
        if settings.training.self_training:
            self.self_training = part("loss", "self_training")(self.batching.seen, task.target.outputs, settings)

        self._reseed("weights")
        self.head = task.head(settings).to(device)
        self.network = build(task.features.shape[1], self.head.width, settings).to(device)
        self._modules = (*self.network.modules(), *self.head.modules())
        if any(map(torch.nn.parameter.is_lazy, self.network.parameters())):
            self.evaluate()
        entries = self.inputs.graph.nodes * (settings.hidden_width or 0) * settings.size.layers
        self.network.recompute = 4 * _KEPT_PER_LAYER * entries > _free_memory(self.device) / 2

        self.optimiser = self._optimiser(settings.training)
        learned = set(self.optimiser.parameters if self.optimiser else ())
        self._frozen = [parameter for parameter in self.network.parameters() if parameter not in learned]

    @property
    def learns(self) -> bool:
        return self.optimiser is not None or isinstance(self.network, Grown)

    @property
    def size(self) -> int:
        """How many numbers training has set."""
        if isinstance(self.network, Grown):
            return self.network.size
        return len(self.optimiser.values) if self.optimiser else 0

    def _optimiser(self, training: Training) -> Optimiser | None:
        groups = self.network.parameter_groups()
        groups |= {parameter: {} for parameter in self.head.parameters()}
        learned = [parameter for parameter in groups if parameter.requires_grad]
        if not learned:
            return None
        decays = self.network.weight_decays()
        if training.weight_decay_on == "all":
            decays |= dict.fromkeys(self.head.parameters(), training.weight_decay)
        decays |= {parameter: own["weight_decay"] for parameter, own in groups.items() if "weight_decay" in own}
        rates = {parameter: own["lr"] for parameter, own in groups.items() if "lr" in own}
        return Optimiser(learned, training.optimizer, training.lr, decays, rates, training.clip)

    def epoch(self, number: int, rate_factor: float = 1.0) -> float:
        """Take the steps of epoch `number`, counted from 1, and return their mean loss."""
        if isinstance(self.network, Grown):
            self.network.grow(self.batching.seen, number, stream(self.seed, "weights"))
            batch, truth = self.batching.training(number)
            return self.criterion(self.head(self.network(batch.inputs).scores, batch.keys), truth).item()
        assert self.optimiser
        self.optimiser.lr = rate_factor * self.network.settings.training.lr
        steps = self.batching.steps
        self.network.begin(number)
        return sum(self.step((number - 1) * steps + step).item() for step in range(1, steps + 1)) / steps

    def step(self, number: int) -> Tensor:
        """Take optimiser step `number` and return its loss. What it draws depends on the seed and `number` alone."""
        assert self.optimiser
        self._reseed("step", number)
        self._set_training(True)
        batch, truth = self.batching.training(number)
        output = self.network(batch.inputs)
        loss = self.criterion(self.head(output.scores, batch.keys), truth)
        if (penalty := self.network.penalty(batch.inputs, output)) is not None:
            loss = loss + penalty
        if self.self_training:
            loss = loss + self.self_training.loss(output.scores)
        self.optimiser.step(loss, self.optimiser.scalars(number))
        return loss.detach()

    @torch.no_grad()
    def outputs(self, keys: np.ndarray) -> Tensor:
        """Of these examples, in evaluation mode."""
        self._set_training(False)
        pieces = [self.head(self.network(batch.inputs).scores, batch.keys) for batch in self.batching.covering(keys)]
        return pieces[0] if len(pieces) == 1 else torch.cat(pieces)

    @torch.no_grad()
    def evaluate(self, watch: Watcher | None = None) -> Output:
        """The network's own output on the whole graph."""
        self._set_training(False)
        return self.network(self.inputs, watch)

    def snapshot(self) -> dict[str, Tensor]:
        """A copy of all that training changes in the model."""
        if isinstance(self.network, Grown):
            return {name: buffer.clone() for name, buffer in self.network.state_dict().items()}
        learned = {"parameters": self.optimiser.values.clone()} if self.optimiser else {}
        return learned | {f"buffer.{name}": buffer.detach().clone() for name, buffer in self._buffers()}

    @torch.no_grad()
    def restore(self, snapshot: Mapping[str, Tensor]) -> None:
        if isinstance(self.network, Grown):
            self.network.load_state_dict(snapshot)
            return
        if self.optimiser:
            self.optimiser.values.copy_(snapshot["parameters"])
        for name, buffer in self._buffers():
            buffer.copy_(snapshot[f"buffer.{name}"])

    def weights(self) -> dict[str, np.ndarray]:
        state = self.network.state_dict() | self.head.state_dict(prefix=_HEAD)
        return {name: tensor.cpu().numpy().copy() for name, tensor in state.items()}

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        state = {name: torch.tensor(array) for name, array in weights.items()}
        self.head.load_state_dict({name: state.pop(_HEAD + name) for name in self.head.state_dict()})
        self.network.load_state_dict(state)

    def _buffers(self) -> list[tuple[str, Tensor]]:
        """With the parameters that the optimiser leaves alone, since a plug-in may move them itself."""
        frozen: list[tuple[str, Tensor]] = [(f"frozen.{number}", each) for number, each in enumerate(self._frozen)]
        return frozen + [
            (f"{number}.{name}", buffer)
            for number, module in enumerate(self._modules)
            for name, buffer in module._buffers.items()
            if buffer is not None
        ]

    def _set_training(self, training: bool) -> None:
        if self.has_plugin:
            self.network.train(training)
            self.head.train(training)
            return
        for module in self._modules:  # quicker than `train()`, which a plug-in may override
            module.__dict__["training"] = training

    def _reseed(self, *purpose: str | int) -> None:
        seed = stream(self.seed, *purpose)
        seed_generators(seed, self.device)
        if self.has_plugin:
            random.seed(seed)
            np.random.seed(seed % 2**32)


def _free_memory(device: torch.device) -> int:
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else free_memory_bytes()
