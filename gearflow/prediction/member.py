"""One seed's model on the graph that is predicted."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from gearflow.data.on_disk import changed
from gearflow.prediction.stored import StoredRun
from gearflow.tasks.calibration import Calibration, training_counts
from gearflow.tasks.one_class import OneClass
from gearflow.tasks.seams import Task


@dataclass(frozen=True)
class Member:
    run: StoredRun
    task: Task
    calibration: Calibration | None
    relearned: bool = False
    """It has learned from this task's labels, and not from those that its calibration was fitted beside."""

    @property
    def classes(self) -> np.ndarray:
        """The graph's class of each output."""
        return cast(OneClass, self.task.target).classes

    def calibrated(self, predictions: np.ndarray) -> np.ndarray:
        """The model's predictions as probabilities in the graph's order of classes, in which seeds can be averaged."""
        return changed(predictions, self._calibrated)

    def _calibrated(self, predictions: np.ndarray) -> np.ndarray:
        if self.calibration:
            trained = training_counts(self.task).tolist() if self.relearned else None
            predictions = np.exp(self.calibration.logs(predictions, trained))
        return self.in_graph_order(predictions).astype(np.float64)

    def in_graph_order(self, by_output: np.ndarray) -> np.ndarray:
        return by_output[..., np.argsort(self.classes)]

    def probabilities(self, keys: np.ndarray, task: Task | None = None) -> np.ndarray:
        """Of some examples. `task` stands in for its own, with the same classes."""
        from gearflow.training.infer import predictions_of

        run = self.run
        return self.calibrated(predictions_of(keys, task or self.task, run.settings, run.weights, run.seed))
