"""The learning rate of each epoch, as a factor on `lr`."""

import math
from collections.abc import Sequence

from gearflow.catalogue.options import Training


class Schedule:
    """Epoch e of the w that warm up has e / w. With t the epochs since those, out of T = `epochs` − w:

    cosine    (1 + cos(π t / T)) / 2
    step      `schedule_factor` to the power ⌊t / `schedule_epochs`⌋
    plateau   one more `schedule_factor` whenever `schedule_epochs` epochs in a row bring no better validation score

    It follows from the epoch and the scores alone, so a checkpoint need not hold it.
    """

    def __init__(self, training: Training) -> None:
        self.training = training
        self._read, self._best, self._stalled, self._cuts = training.warmup, -math.inf, 0, 0

    def factor(self, epoch: int, scores: Sequence[float]) -> float:
        """`scores` has the validation score of each earlier epoch. Epochs count from 1, and come in order."""
        training = self.training
        if epoch <= training.warmup:
            return epoch / training.warmup
        since = epoch - training.warmup - 1
        if training.schedule == "cosine":
            return (1 + math.cos(math.pi * since / (training.epochs - training.warmup))) / 2
        if training.schedule == "step":
            return training.schedule_factor ** (since // training.schedule_epochs)
        if training.schedule == "plateau":
            for score in scores[self._read : epoch - 1]:
                self._count(score)
            return training.schedule_factor**self._cuts
        return 1.0

    @property
    def foreseeable(self) -> float:
        """How many epochs, from the last one asked for, have a factor that no score still to come can change."""
        return self.training.schedule_epochs - self._stalled if self.training.schedule == "plateau" else math.inf

    def _count(self, score: float) -> None:
        self._read += 1
        self._stalled = 0 if score > self._best else self._stalled + 1
        self._best = max(self._best, score)
        if self._stalled == self.training.schedule_epochs:
            self._stalled, self._cuts = 0, self._cuts + 1
