"""A run's epoch as one recording: the step, the validation score, and keeping the weights if they are the best."""

import math
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager

import torch
from torch import Tensor

from gearflow.tasks.seams import Batch
from gearflow.training.judge import Judge
from gearflow.training.learner import Learner
from gearflow.training.replay.feed import DrawList, Feed
from gearflow.training.replay.op_list import OpList
from gearflow.training.replay.recorder import CudaGraph, Recorder

EPOCHS_AT_ONCE = 32
_WARM_UPS = 2


class _Refused(Exception):
    """The epoch works, but cannot be recorded."""


@contextmanager
def recording(learner: Learner, judge: Judge | None) -> Iterator["ReplayedEpochs | None"]:
    """Epochs that are taken by replay, or None if they must run eagerly. The learner is left as it was."""
    ranking = judge.on_device(learner.device) if judge else None
    if not learner.recordable or (judge and not ranking):
        yield None
        return
    if judge and judge.untried:
        judge.rank(learner.outputs(judge.keys).cpu().numpy())
    batches = list(learner.batching.covering(judge.keys)) if judge else []
    with closing(CudaGraph() if learner.device.type == "cuda" else OpList()) as recorder:
        try:
            epochs = ReplayedEpochs(learner, ranking, batches, recorder)
        except _Refused as refusal:
            warnings.warn(f"This run is slower, since its step could not be recorded: {refusal}", stacklevel=1)
            epochs = None
        yield epochs


class ReplayedEpochs:
    """Takes epochs as `loop.HostEpochs` does, but the host waits for the device only in `results`."""

    replayed = True

    def __init__(
        self,
        learner: Learner,
        ranking: Callable[[Tensor], Tensor] | None,
        validation: list[Batch],
        recorder: Recorder,
    ) -> None:
        assert learner.optimiser
        self._learner, self._recorder, self._queued = learner, recorder, 0
        self._ranking, self._validation = ranking, validation
        before, moments = learner.snapshot(), learner.optimiser.moments.clone()
        self._best = _joined(before)
        self._best_rank = self._best.new_zeros(2, dtype=torch.float64)
        self._result = self._best_rank.new_zeros(3 if ranking else 1)
        try:
            self._record(self._best.new_tensor(learner.prepare(1)))
        finally:
            learner.restore(before)
            learner.optimiser.moments.copy_(moments)
        self._best_rank.fill_(-math.inf)  # also on resuming: a new best of the whole run is the best since then too
        self.at_once = self._feed.ahead
        self._results = self._result.new_empty(self.at_once, len(self._result))

    def _record(self, scalars: Tensor) -> None:
        """The passes before the recorded one compile kernels, and fill every cache."""
        listed = DrawList(self._learner.device)
        with listed.playing():
            self._learner.descend(1, scalars)
        self._feed = Feed(listed, scalars, EPOCHS_AT_ONCE)
        for _ in range(_WARM_UPS):
            self._epoch()
        try:
            self._recorder.record(self._epoch)
        except torch.OutOfMemoryError:
            raise
        except RuntimeError as error:
            raise _Refused(str(error.__context__ or error)) from error  # a capture that fails raises twice

    def _epoch(self) -> None:
        with self._feed.playing():
            self._result[0].copy_(self._learner.descend(1, self._feed.scalars))
        if self._ranking:
            rank = self._result[1:].copy_(self._ranking(self._learner.outputs_of(self._validation)))
            above = rank > self._best_rank
            better = above[0] | ((rank[0] == self._best_rank[0]) & above[1])
            torch.where(better, rank, self._best_rank, out=self._best_rank)
            torch.where(better, _joined(self._learner.state()), self._best, out=self._best)

    def queue(self, first: int, rate_factors: Sequence[float]) -> None:
        for row, factor in enumerate(rate_factors):
            self._learner.begin(first + row, factor)
            self._feed.send(row, self._learner.prepare(first + row))
            self._recorder.replay()
            self._results[row].copy_(self._result)
        self._queued = len(rate_factors)

    def results(self) -> list[list[float]]:
        return self._results[: self._queued].tolist()

    def best(self) -> dict[str, Tensor]:
        state = self._learner.state()
        pieces = self._best.clone().split([tensor.numel() for tensor in state.values()])
        return {name: piece.view_as(state[name]) for name, piece in zip(state, pieces, strict=True)}


def _joined(state: dict[str, Tensor]) -> Tensor:
    """One launch can then keep or replace it all."""
    return torch.cat([tensor.flatten() for tensor in state.values()])
