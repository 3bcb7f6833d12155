"""A model with its task on one device."""

import random
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.multiprocessing.reductions import StorageWeakRef

from gearflow.catalogue.options import Training
from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.common.host import free_memory_bytes
from gearflow.common.seeds import stream
from gearflow.data.on_disk import is_large
from gearflow.models.network import Grown, Inputs, Output, Watcher, build
from gearflow.ops.dispatch.paths import using_path
from gearflow.plugins.references import model_references
from gearflow.tasks.seams import Batch, Batching, Task
from gearflow.training.optimiser import Optimiser
from gearflow.training.process import seed_generators, sparing_memory

_HEAD = "head."
_KEPT_PER_LAYER = 3  # activations that the backward pass needs from a layer with a norm and a skip


class Learner:
    def __init__(
        self, task: Task, settings: Settings, seed: int, device: str = "cpu", recompute: bool | None = None
    ) -> None:
        """Unless told, it recomputes activations if they would take over half of the free memory.

        A GPU that is told to recompute is short of memory, so after mini-batches it leaves evaluation to the host.
        """
        self.seed, self.device, self._nodes = seed, torch.device(device), task.adjacency.shape[0]
        self.has_plugin = bool(model_references(settings.options))
        self.batching: Batching = part("batching", settings.batching)(task, settings, seed, self.device)
        self.evaluates_on_host = bool(recompute) and self.device.type != "cpu" and self.batching.evaluate_on_host()
        self.criterion = task.target.criterion(task.examples("train").truth, settings, self.device)
        self.self_training = None
        if settings.training.self_training:
            self.self_training = part("loss", "self_training")(self.batching.seen, task.target.outputs, settings)

        self._reseed("weights")
        self.head = task.head(settings).to(device)
        sized = replace(settings, edge_width=task.edge_width)
        self.network = build(task.features.shape[1], self.head.width, sized).to(device)
        self._modules = (*self.network.modules(), *self.head.modules())
        if any(map(torch.nn.parameter.is_lazy, self.network.parameters())):
            self.evaluate()

        self.optimiser = self._optimiser(settings.training)
        learned = set(self.optimiser.parameters if self.optimiser else ())
        self._frozen = [parameter for parameter in self.network.parameters() if parameter not in learned]
        if recompute is None:
            recompute = self._activation_bytes(settings) > _free_memory(self.device) / 2
        self.network.recompute = recompute

    @property
    def inputs(self) -> Inputs:
        return self.batching.whole

    @property
    def learns(self) -> bool:
        return self.optimiser is not None or isinstance(self.network, Grown)

    @property
    def size(self) -> int:
        """How many numbers training has set."""
        if isinstance(self.network, Grown):
            return self.network.size
        return len(self.optimiser.values) if self.optimiser else 0

    @property
    def recordable(self) -> bool:
        """Whether each epoch is one step of the same work on the same tensors."""
        every_part = all(getattr(module, "recordable", True) for module in self._modules)
        return every_part and self.optimiser is not None and self.batching.fixed

    def _activation_bytes(self, settings: Settings) -> int:
        """What a step keeps for its backward pass.

        Off the CPU this depends severalfold on which ops have kernels, so it is counted, in a pass that keeps nothing.
        A plug-in might notice such a pass.
        """
        if self.device.type == "cpu" or self.has_plugin or not self.optimiser:
            entries = self.batching.nodes_in_step * (settings.hidden_width or 0)
            return 4 * _KEPT_PER_LAYER * entries * settings.size.layers
        kept: dict[StorageWeakRef, int] = {}

        def count(tensor: Tensor) -> None:
            kept[StorageWeakRef(tensor.untyped_storage())] = tensor.untyped_storage().nbytes()

        before = self.snapshot()
        with torch.enable_grad(), torch.autograd.graph.saved_tensors_hooks(count, lambda nothing: nothing):
            self._loss(1)
        self.restore(before)
        return sum(kept.values())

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
        """Take the steps of epoch `number`, counted from 1, and return the mean loss of their examples."""
        if isinstance(self.network, Grown):
            self.network.grow(self.batching.seen, number, stream(self.seed, "weights"))
            batch, truth = self.batching.training(number)
            outputs = self.head(self.network(batch.inputs).scores, batch.keys, batch.inputs.graph)
            return self.criterion(outputs, truth).item()
        self.begin(number, rate_factor)
        steps, total, examples = self.batching.steps, 0.0, 0
        with self._memory_for(self._nodes):
            for step in range((number - 1) * steps + 1, number * steps + 1):
                loss = self.step(step).item()
                total, examples = total + loss * self._examples, examples + self._examples
        return total / examples

    def begin(self, epoch: int, rate_factor: float) -> None:
        assert self.optimiser
        self.optimiser.lr = rate_factor * self.network.settings.training.lr * self.batching.rate_factor
        self.network.begin(epoch)

    def step(self, number: int) -> Tensor:
        """Take optimiser step `number` and return its loss. What it draws depends on the seed and `number` alone."""
        return self.descend(number, self.prepare(number))

    def prepare(self, number: int) -> tuple[float, ...]:
        """The host's share of a step: seed its draws, and give the optimiser's scalars."""
        assert self.optimiser
        self._reseed("step", number)
        return self.optimiser.scalars(number)

    def descend(self, number: int, scalars: Sequence[float] | Tensor) -> Tensor:
        """The device's share of a step."""
        assert self.optimiser
        loss = self._loss(number)
        self.optimiser.step(loss, scalars)
        return loss.detach()

    def _loss(self, number: int) -> Tensor:
        self._set_training(True)
        batch, truth = self.batching.training(number)
        self._examples = len(truth)
        output = self.network(batch.inputs)
        loss = self.criterion(self.head(output.scores, batch.keys, batch.inputs.graph), truth)
        if (penalty := self.network.penalty(batch.inputs, output)) is not None:
            loss = loss + penalty
        if self.self_training:
            loss = loss + self.self_training.loss(output.scores)
        return loss

    def outputs(self, keys: np.ndarray) -> Tensor:
        """Of these examples, in evaluation mode."""
        return self.outputs_of(self.batching.covering(keys))

    @torch.no_grad()
    def outputs_of(self, batches: Iterable[Batch]) -> Tensor:
        self._set_training(False)
        pieces = [
            self._call(self.head, self._forward(batch.inputs).scores, batch.keys, batch.inputs.graph)
            for batch in batches
        ]
        return pieces[0] if len(pieces) == 1 else torch.cat(pieces)

    @torch.no_grad()
    def evaluate(self, watch: Watcher | None = None) -> Output:
        """The network's own output on the whole graph."""
        self._set_training(False)
        return self._forward(self.inputs, watch)

    def _forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        with self._memory_for(inputs.graph.nodes):
            return self._call(self.network, inputs, watch)

    def _memory_for(self, nodes: int) -> AbstractContextManager[None]:
        """On a large graph, an epoch's mini-batches and its evaluation each give back what they took."""
        width = max(self.network.settings.hidden_width or 0, self.head.width)
        return sparing_memory() if not self.batching.fixed and is_large((nodes, width)) else nullcontext()

    def _call(self, module: nn.Module, *arguments: object) -> Any:
        if not self.evaluates_on_host:
            return module(*arguments)
        copies = {name: tensor.cpu() for name, tensor in (*module.named_parameters(), *module.named_buffers())}
        with using_path("cpu"):
            return torch.func.functional_call(module, copies, arguments)

    def state(self) -> dict[str, Tensor]:
        """All that training changes in the model."""
        if isinstance(self.network, Grown):
            return self.network.state_dict()
        learned = {"parameters": self.optimiser.values} if self.optimiser else {}
        return learned | {f"buffer.{name}": buffer.detach() for name, buffer in self._buffers()}

    def snapshot(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.state().items()}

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
    if device.type != "cuda":
        return free_memory_bytes()
    torch.cuda.empty_cache()  # what earlier runs gave back would count as taken
    return torch.cuda.mem_get_info(device)[0]
