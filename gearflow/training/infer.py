"""Applying saved weights."""

from collections.abc import Mapping

import numpy as np

from gearflow.catalogue.settings import Settings
from gearflow.tasks.generators import generator_states
from gearflow.tasks.seams import Task
from gearflow.training.learner import Learner
from gearflow.training.process import running_on


def infer(
    task: Task,
    settings: Settings,
    weights: Mapping[str, np.ndarray],
    *,
    seed: int = 0,
    device: str = "cpu",
    embed: bool = True,
) -> tuple[np.ndarray, np.ndarray | None]:
    """The prediction for every example, and with `embed` each node's or graph's embedding.

    `seed` is that of the weights' run.
    """
    with running_on(device, threads=1):
        learner = Learner(task, settings, seed, device)
        learner.load(weights)
        predictions = task.target.predictions(learner.outputs(task.examples("all").keys))
        if not embed:
            return predictions.cpu().numpy(), None
        output = learner.evaluate()
        return predictions.cpu().numpy(), (output.embedding if output.pooled is None else output.pooled).cpu().numpy()


def predictions_of(
    keys: np.ndarray, task: Task, settings: Settings, weights: Mapping[str, np.ndarray], seed: int
) -> np.ndarray:
    """Of a model that is built anew, so that it has cached nothing and draws the same numbers each time."""
    with running_on("cpu", threads=1):
        learner = Learner(task, settings, seed)
        learner.load(weights)
        return task.target.predictions(learner.outputs(keys)).numpy()


def validation_loss(task: Task, settings: Settings, weights: Mapping[str, np.ndarray], seed: int) -> float | None:
    """Of a model that is built anew and given the weights. None if it draws random numbers in evaluation."""
    keys, truth = task.examples("val")
    with running_on("cpu", threads=1):
        learner = Learner(task, settings, seed)
        learner.load(weights)
        before = generator_states()
        outputs = learner.outputs(keys).numpy()
        return task.target.metrics(truth)["loss"](outputs, truth) if generator_states() == before else None
