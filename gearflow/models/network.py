"""What the training loop asks of every model."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.models.draws import bookmark
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Features

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Inputs:
    """All that a model may see. The only labels here are those of the training nodes."""

    features: Features
    graph: Topology
    train: np.ndarray
    train_labels: np.ndarray


class Output(NamedTuple):
    scores: Tensor
    """A logit for each node and class."""
    embedding: Tensor
    """The last representation before the classifier."""
    loss: Tensor | None = None
    """A term for `penalty`, from a model that works it out along with its scores."""
    pooled: Tensor | None = None
    """Where the examples are graphs, the scores have a row for each, and so has this representation."""


Watcher = Callable[[Tensor, float | None], None]
"""Is shown each hidden layer's output, with the weight that a skip gave it."""


class Network(nn.Module):
    recompute = False
    """Keep only about √depth activations, and compute the others again in the backward pass."""

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.classes, self.settings = classes, settings

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        raise NotImplementedError

    def penalty(self, inputs: Inputs, output: Output) -> Tensor | None:
        """A term that the model adds to the cross-entropy."""
        return None

    def weight_decays(self) -> dict[nn.Parameter, float]:
        """The L2 coefficient of each parameter that has one."""
        decayed = self if self.settings.training.weight_decay_on == "all" else self.first_layer()
        return dict.fromkeys(decayed.parameters(), float(self.settings.training.weight_decay))

    def parameter_groups(self) -> dict[nn.Parameter, dict[str, float]]:
        """The parameters to train, each with the `lr` and `weight_decay` that it has in place of the run's."""
        return {parameter: {} for parameter in self.parameters()}

    def begin(self, epoch: int) -> None:
        """Is told of each epoch, counted from 1, before its first step."""

    def first_layer(self) -> nn.Module:
        return first_child(self)

    def through(self, depth: int, step: Callable[[int, State], State], state: State) -> State:
        """`state` after `step(0, state)`, `step(1, state)` and so on."""

        def run(indices: range, state: State) -> State:
            for index in indices:
                state = step(index, state)
            return state

        if not (self.recompute and torch.is_grad_enabled()):
            return run(range(depth), state)
        length = max(1, math.isqrt(depth))
        # `checkpoint` would restore only the generators of its arguments' devices, and a state may hold no tensor.
        device = next(self.parameters(), torch.empty(0)).device
        for start in range(0, depth, length):
            segment = range(start, min(start + length, depth))
            state = checkpoint(
                run,
                segment,
                state,
                use_reentrant=False,
                preserve_rng_state=False,
                context_fn=lambda: (nullcontext(), self._as_before(bookmark(device), device)),
            )
        return state

    def iterate(self, step: Callable[[int, Tensor], Tensor], x: Tensor, watch: Watcher | None) -> Tensor:
        """`through`, for models in which each of the `layers` needs only the one before."""

        def watched(index: int, x: Tensor) -> Tensor:
            x = step(index, x)
            if watch:
                watch(x, None)
            return x

        return self.through(self.settings.size.layers, watched, x)

    @contextmanager
    def _as_before(self, go_back: Callable[[], None], device: torch.device) -> Iterator[None]:
        """A pass that is repeated meets the same draws, and must not count twice in a norm's running statistics."""
        before, go_on = [buffer.clone() for buffer in self.buffers()], bookmark(device)
        go_back()
        try:
            yield
        finally:
            go_on()
            for buffer, saved in zip(self.buffers(), before, strict=True):
                buffer.data.copy_(saved)


class Grown(Network):
    """A model that has no gradient, and adds to its buffers at each epoch."""

    @property
    def size(self) -> int:
        """How many numbers it has learned."""
        raise NotImplementedError

    def grow(self, inputs: Inputs, number: int, seed: int) -> None:
        """Add round `number`, counted from 1. `seed` is the same in every round."""
        raise NotImplementedError

    def resize(self, buffers: Mapping[str, Tensor]) -> None:
        """Make room for these buffers, which are about to replace its own."""
        for name, own in self.named_buffers():
            self.register_buffer(name, own.new_empty(buffers[name].shape))

    def _load_from_state_dict(self, state_dict: Mapping[str, Tensor], prefix: str, *others: Any) -> None:
        self.resize({name.removeprefix(prefix): buffer for name, buffer in state_dict.items()})
        super()._load_from_state_dict(state_dict, prefix, *others)


def first_child(module: nn.Module) -> nn.Module:
    """The first child that has parameters, looking inside lists."""
    child = next((child for child in module.children() if list(child.parameters())), module)
    return first_child(child) if child is not module and isinstance(child, nn.ModuleList | nn.Sequential) else child


def build(features: int, classes: int, settings: Settings) -> Network:
    """The model that resolved `settings` describe, with initial weights from PyTorch's CPU generator."""
    kind = part("frame", "plain layers") if settings.is_framed else part("architecture", settings.architecture)
    return kind(features, classes, settings)
