"""Applying saved weights."""

from collections.abc import Mapping

import numpy as np

from gearflow.graphs.task import Task
from gearflow.spec.study import Settings
from gearflow.training.learner import Learner
from gearflow.training.machine import running_on


def infer(
    task: Task, settings: Settings, weights: Mapping[str, np.ndarray], *, device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's class probabilities, and its embedding."""
    with running_on(device, threads=1):
        learner = Learner(task, settings, 0, device)
        learner.load(weights)
        scores, embedding = learner.evaluate()
        return scores.softmax(1).cpu().numpy(), embedding.cpu().numpy()
