"""A run's step and its evaluation on a CPU, each recorded while it is taken and replayed from then on."""

from collections.abc import Callable

import numpy as np
from torch import Tensor

from gearflow.tasks.seams import Batch
from gearflow.training.learner import Learner
from gearflow.training.replay.feed import DrawList, Feed
from gearflow.training.replay.op_list import OpList

_FEWEST_EPOCHS = 12  # recording costs what Python costs in about this many
_MOST_ENTRIES = 2_000_000  # of a layer's output, beyond which Python takes no time beside the kernels


def replay_pays(learner: Learner, epochs: float) -> bool:
    entries = learner.batching.nodes_in_step * (learner.network.settings.hidden_width or 0)
    return epochs >= _FEWEST_EPOCHS and entries <= _MOST_ENTRIES and not learner.network.recompute


class ReplayingLearner:
    """Gives a learner's `epoch` and `outputs`, bit for bit, and wastes no pass.

    The first epoch lists the draws and fills the caches, and the second is recorded. Once either half has needed the
    host, as a sum that overflows does, the learner takes over.
    """

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        self._feed: Feed | None = None
        self._step, self._evaluation = _Repeated(), _Repeated()
        self._buffers: dict[str, Tensor] = {}
        self._batches: list[Batch] = []

    @property
    def replayed(self) -> bool:
        return self._step.recorded and not (self._step.refused or self._evaluation.refused)

    def epoch(self, number: int, rate_factor: float) -> float:
        learner = self._learner
        if self._step.refused or self._evaluation.refused:
            self.close()
            return learner.epoch(number, rate_factor)
        assert learner.optimiser
        learner.begin(number, rate_factor)
        scalars = learner.prepare(number)
        if self._feed is None:
            listed, first = DrawList(learner.device), learner.optimiser.values.new_tensor(scalars)
            with listed.playing():
                loss = learner.descend(number, first)
            self._feed = Feed(listed, first, 1)
            return loss.item()
        self._feed.send(0, scalars)
        if (repeated := self._step(self._descend)) is None:
            learner.restore(learner.state() | self._buffers)
            return learner.epoch(number, rate_factor)
        return repeated.item()

    def _descend(self) -> Tensor:
        """A step that is given up has moved no parameter yet, but may have moved a norm's running statistics."""
        assert self._feed
        self._buffers = {name: each.clone() for name, each in self._learner.state().items() if name != "parameters"}
        with self._feed.playing():
            return self._learner.descend(1, self._feed.scalars)

    def outputs(self, keys: np.ndarray) -> Tensor:
        """`keys` must be the same each time."""
        learner = self._learner
        self._batches = self._batches or list(learner.batching.covering(keys))
        found = self._evaluation(lambda: learner.outputs_of(self._batches)) if self.replayed else None
        return learner.outputs_of(self._batches) if found is None else found

    def close(self) -> None:
        self._step.recorder.close()
        self._evaluation.recorder.close()


class _Repeated:
    """Work that is recorded the first time. Its result is None if it needs the host."""

    def __init__(self) -> None:
        self.recorder, self.recorded, self.refused = OpList(), False, False
        self._result: list[Tensor] = []

    def __call__(self, work: Callable[[], Tensor]) -> Tensor | None:
        try:
            if self.recorded:
                self.recorder.replay()
            else:
                self.recorder.record(lambda: self._result.append(work()))
        except (RuntimeError, OverflowError):
            self.refused = True
            return None
        self.recorded = True
        return self._result[0]
