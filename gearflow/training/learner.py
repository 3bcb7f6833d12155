"""A model with its task on one device."""

import random
from collections.abc import Mapping

import numpy as np
import torch
import torch.nn.functional as F
from scipy.sparse import csr_array
from torch import Tensor

from gearflow.graphs.task import Task
from gearflow.host import free_memory_bytes
from gearflow.models.network import Inputs, Output, Watcher, build
from gearflow.models.parts import part
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Sparse
from gearflow.seeds import stream
from gearflow.spec import plugins
from gearflow.spec.study import Settings
from gearflow.training.machine import seed_generators
from gearflow.training.optimiser import Optimiser

_KEPT_PER_LAYER = 3  # activations that the backward pass needs from a layer with a norm and a skip


class Learner:
    def __init__(self, task: Task, settings: Settings, seed: int, device: str = "cpu") -> None:
        self.seed, self.device = seed, torch.device(device)
        self.has_plugin = bool(plugins.references(settings))
        x = task.features
        features = Sparse.of(x, device) if isinstance(x, csr_array) else torch.as_tensor(x, device=device)
        graph = Topology.of(task.adjacency, task.diameter, device)
        self.inputs = Inputs(features, graph, task.train, task.labels[task.train])
        self.train, self.labels = (torch.tensor(a, device=device) for a in (task.train, self.inputs.train_labels))
        self.class_weights = None
        if settings.get("class_weight") == "balanced":
            counts = np.bincount(self.inputs.train_labels, minlength=task.classes)
            self.class_weights = torch.tensor(1 / np.maximum(counts, 1), dtype=torch.float32, device=device)
        self_training = part("self_training", settings)
        self.self_training = self_training(self.inputs, task.classes, settings) if self_training else None

        self._reseed("weights")
        self.network = build(x.shape[1], task.classes, settings).to(device)
        self._modules = tuple(self.network.modules())
        if any(map(torch.nn.parameter.is_lazy, self.network.parameters())):
            self.evaluate()
        activations = 4 * _KEPT_PER_LAYER * graph.nodes * settings.get("width", 0) * settings.get("layers", 0)
        self.network.recompute = activations > _free_memory(self.device) / 2
        self.optimiser = None
        if learned := [parameter for parameter in self.network.parameters() if parameter.requires_grad]:
            self.optimiser = Optimiser(learned, settings["optimizer"], settings["lr"], self.network.weight_decays())

    def step(self, number: int) -> Tensor:
        """Take optimiser step `number` and return its loss. What it draws depends on the seed and `number` alone."""
        assert self.optimiser
        self._reseed("step", number)
        self._set_training(True)
        output = self.network(self.inputs)
        loss = F.cross_entropy(output.scores.index_select(0, self.train), self.labels, self.class_weights)
        if (penalty := self.network.penalty(self.inputs, output)) is not None:
            loss = loss + penalty
        if self.self_training:
            loss = loss + self.self_training.loss(output.scores)
        self.optimiser.step(loss, number)
        return loss.detach()

    @torch.no_grad()
    def evaluate(self, watch: Watcher | None = None) -> Output:
        self._set_training(False)
        return self.network(self.inputs, watch)

    def snapshot(self) -> dict[str, Tensor]:
        """A copy of all that training changes in the model."""
        learned = {"parameters": self.optimiser.values.clone()} if self.optimiser else {}
        return learned | {f"buffer.{name}": buffer.clone() for name, buffer in self._buffers()}

    @torch.no_grad()
    def restore(self, snapshot: Mapping[str, Tensor]) -> None:
        if self.optimiser:
            self.optimiser.values.copy_(snapshot["parameters"])
        for name, buffer in self._buffers():
            buffer.copy_(snapshot[f"buffer.{name}"])

    def weights(self) -> dict[str, np.ndarray]:
        return {name: tensor.cpu().numpy().copy() for name, tensor in self.network.state_dict().items()}

    def load(self, weights: Mapping[str, np.ndarray]) -> None:
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def _buffers(self) -> list[tuple[str, Tensor]]:
        return [
            (f"{number}.{name}", buffer)
            for number, module in enumerate(self._modules)
            for name, buffer in module._buffers.items()
            if buffer is not None
        ]

    def _set_training(self, training: bool) -> None:
        if self.has_plugin:
            self.network.train(training)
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
