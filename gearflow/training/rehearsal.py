"""Trying a model on a tiny graph, to find before a build what would fail during it."""

import numpy as np
from scipy.sparse import csr_array

from gearflow.catalogue.settings import Settings
from gearflow.models.external import ignoring_weights
from gearflow.models.network import build
from gearflow.plugins.loading import load_callable, make_transform
from gearflow.tasks.nodes import NodeTask
from gearflow.training.learner import Learner
from gearflow.training.process import running_on

_NODES, _FEATURES, _CLASSES = 12, 5, 3
_TRANSFORMED_FEATURES = 512  # a model may expect the columns that a transform adds


def layers_ignoring_weights(settings: Settings) -> list[str]:
    """The classes in a model that use the edges, and take no weights. The model must have passed its trial."""
    with running_on("cpu", threads=1):
        return ignoring_weights(build(_TRANSFORMED_FEATURES, _CLASSES, settings))


def try_model(settings: Settings) -> str | None:
    """Why one training step and one evaluation fail, or None if they work.

    Metrics and transforms are only loaded, since they may rightly fail on a graph like this one.
    """
    nodes = np.arange(_NODES)
    ring = np.roll(np.eye(_NODES, dtype=np.float32), 1, axis=1)
    width = _TRANSFORMED_FEATURES if settings.data.transforms else _FEATURES
    features = np.random.default_rng(0).random((_NODES, width), np.float32)
    train, validation, test = np.split(nodes, 3)
    task = NodeTask(
        csr_array(ring + ring.T), features, nodes % _CLASSES, _CLASSES, train, validation, test, _NODES // 2
    )
    try:
        with running_on("cpu", threads=1):
            for reference in settings.training.metrics:
                load_callable(reference)
            for entry in settings.data.transforms:
                make_transform(entry)
            learner = Learner(task, settings, 0)
            if learner.learns:
                learner.epoch(1)
            learner.evaluate()
    except Exception as error:  # a plug-in may raise anything
        return f"{type(error).__name__}: {error}"
    return None
