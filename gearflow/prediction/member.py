"""One seed's model on the graph that is predicted."""

from dataclasses import dataclass

import numpy as np

from gearflow.data.on_disk import changed
from gearflow.prediction.stored import StoredRun
from gearflow.tasks.seams import Kept, Task


@dataclass(frozen=True)
class Member:
    run: StoredRun
    task: Task
    calibration: Kept
    """Empty if its run has none."""
    relearned: bool = False
    """It has learned from this task's labels, and not from those that its calibration was fitted beside."""

    def calibrated(self, predictions: np.ndarray) -> np.ndarray:
        """The model's predictions in the graph's terms, in which seeds can be averaged."""
        truth = self.task.examples("train").truth if self.relearned else None
        return changed(predictions, lambda some: self.task.target.calibrated(some, self.calibration, truth))

    def probabilities(self, keys: np.ndarray, task: Task | None = None) -> np.ndarray:
        """Of some examples. `task` stands in for its own, with the same classes."""
        from gearflow.training.infer import predictions_of

        run = self.run
        return self.calibrated(predictions_of(keys, task or self.task, run.settings, run.weights, run.seed))
