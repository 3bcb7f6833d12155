"""Trying a model on a tiny graph, to find before a build what would fail during it."""

from dataclasses import replace

import numpy as np
from scipy.sparse import block_diag, csr_array

from gearflow.catalogue.settings import Settings
from gearflow.models.external import ignoring_weights
from gearflow.models.network import build
from gearflow.plugins.loading import load_callable, make_transform
from gearflow.tasks.graphs.task import GraphTask
from gearflow.tasks.links.pairs import links_of
from gearflow.tasks.links.task import LinkTask
from gearflow.tasks.nodes import NodeTask
from gearflow.tasks.seams import Task
from gearflow.training.learner import Learner
from gearflow.training.process import running_on

_NODES, _FEATURES, _CLASSES = 12, 5, 3
_TRANSFORMED_FEATURES = 512  # a model may expect the columns that a transform adds


def layers_ignoring_weights(settings: Settings) -> list[str]:
    """The classes in a model that use the edges, and take no weights. The model must have passed its trial."""
    if settings.pools:  # a collection's weights are features of its edges
        return []
    with running_on("cpu", threads=1):
        return ignoring_weights(build(_TRANSFORMED_FEATURES, _CLASSES, settings))


def try_model(settings: Settings) -> str | None:
    """Why one training step and one evaluation fail, or None if they work.

    Metrics and transforms are only loaded, since they may rightly fail on a graph like this one.
    """
    width = _TRANSFORMED_FEATURES if settings.data.transforms else _FEATURES
    if settings.data.task == "links":
        return _fault(_links_of_ring(width), settings)
    if not settings.pools:
        return _fault(_ring(width), settings)
    # Nothing has been read yet, so it may or may not have edge features.
    stated = settings.options.get("edge_dim")
    bare, full = _paths(width, 0), _paths(width, stated if isinstance(stated, int) and stated > 0 else _FEATURES)
    fault = _fault(bare, settings)
    return fault and _fault(full, settings)


def _ring(width: int) -> NodeTask:
    nodes = np.arange(_NODES)
    ring = np.roll(np.eye(_NODES, dtype=np.float32), 1, axis=1)
    features = np.random.default_rng(0).random((_NODES, width), np.float32)
    train, validation, test = np.split(nodes, 3)
    return NodeTask(
        csr_array(ring + ring.T), features, nodes % _CLASSES, _CLASSES, train, validation, test, _NODES // 2
    )


def _links_of_ring(width: int) -> LinkTask:
    ring = _ring(width)
    return LinkTask(ring.adjacency, ring.features, ring.diameter, links_of(ring.adjacency), np.zeros(_NODES, bool))


def _paths(width: int, edge_width: int) -> GraphTask:
    """As many graphs as the ring has nodes, with its labels and its split."""
    random, sizes = np.random.default_rng(0), np.arange(_NODES) % 5 + 2
    edges = csr_array(block_diag([np.eye(size, k=1) + np.eye(size, k=-1) for size in sizes.tolist()], dtype=np.float32))
    edges.eliminate_zeros()
    features = random.random((sizes.sum(), width), np.float32)
    task = replace(GraphTask(**vars(_ring(width))), adjacency=edges, features=features, sizes=sizes)
    if not edge_width:
        return task
    return replace(task, edge_features=random.random((2, edge_width), np.float32), edge_rows=edges.astype(np.int64))


def _fault(task: Task, settings: Settings) -> str | None:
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
            if settings.pools and _mixes_graphs(learner, task.examples("all").keys):
                return (
                    "its prediction for a graph changes with the other graphs in the batch. Where it averages or "
                    "normalises over nodes, name `batch` in `forward`, and do so for each graph."
                )
    except Exception as error:  # a plug-in may raise anything
        return f"{type(error).__name__}: {error}"
    return None


def _mixes_graphs(learner: Learner, graphs: np.ndarray) -> bool:
    """Of a model that draws random numbers in evaluation, this cannot be told."""
    together, again, alone = (learner.outputs(keys)[0] for keys in (graphs, graphs, graphs[:1]))
    return together.equal(again) and not together.allclose(alone, rtol=1e-3, atol=1e-4)
