"""The order in which an epoch takes its examples."""

import math

import numpy as np

from gearflow.common.seeds import stream


class Shuffled:
    """Deals `count` things anew in each epoch, into the fewest steps of at most `size`, as evenly as can be."""

    def __init__(self, count: int, size: int, seed: int) -> None:
        self.steps = math.ceil(count / size)
        self._count, self._seed = count, seed
        self._epoch: int | None = None

    def at(self, step: int) -> np.ndarray:
        """The ascending positions of those in a step, which is counted from 1 across epochs."""
        epoch, place = divmod(step - 1, self.steps)
        if epoch != self._epoch:
            order = np.random.default_rng(stream(self._seed, "order", epoch)).permutation(self._count)
            self._epoch, self._dealt = epoch, np.array_split(order, self.steps)
        return np.sort(self._dealt[place])
