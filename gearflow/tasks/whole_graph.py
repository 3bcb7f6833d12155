"""Full-batch training: every step sees all the graph that it may, and all training examples."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.data.matrices import Matrix
from gearflow.data.on_disk import is_large, stretches
from gearflow.models.network import Inputs
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Features, Sparse
from gearflow.ops.streamed import Streamed
from gearflow.tasks.seams import Batch, Batching, SplitPart, Task


class WholeGraph(Batching):
    steps = 1
    fixed = True

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        self._task, self._device = task, device
        if self.fixed:  # before a step is timed or recorded
            _ = self.whole, self._training, self._validation

    @cached_property
    def whole(self) -> Inputs:  # type: ignore[override]
        return self._all_of(self._task.adjacency, self._task.features, self._task.labelled_nodes().keys)

    @cached_property
    def _training(self) -> tuple[Batch, Tensor]:
        return self._batch("train"), torch.tensor(self._task.examples("train").truth, device=self._device)

    @cached_property
    def _validation(self) -> Batch | None:
        """Where the validation examples see less than the whole graph."""
        return self._batch("val") if "val" in self._task.views else None

    @property
    def seen(self) -> Inputs:
        return self._training[0].inputs

    def training(self, step: int) -> tuple[Batch, Tensor]:
        return self._training

    def covering(self, keys: np.ndarray) -> Iterator[Batch]:
        if np.array_equal(keys, self._task.examples("val").keys) and self._validation:
            yield self._validation
        else:
            yield _batch_of(self.whole, keys)

    def _batch(self, part: SplitPart) -> Batch:
        keys, view = self._task.examples(part).keys, self._task.views.get(part)
        if not view:
            return _batch_of(self.whole, keys)
        keys, labelled = (np.searchsorted(view["nodes"], each) for each in (keys, self._task.labelled_nodes().keys))
        return _batch_of(self._all_of(view["adjacency"], view["features"], labelled), keys)

    def _all_of(self, adjacency: csr_array, x: Matrix, labelled: np.ndarray) -> Inputs:
        """The task's graph, or a view of it."""
        return self._inputs(adjacency, on_device(x, self._device), labelled, self._device)

    def _inputs(self, adjacency: csr_array, features: Features, labelled: np.ndarray, device: torch.device) -> Inputs:
        task = self._task
        return Inputs(features, Topology.of(adjacency, task.diameter, device), labelled, task.labelled_nodes().truth)


def on_device(x: Matrix, device: torch.device, streamed: bool = False) -> Features:
    """Large dense features are copied from their file, unless they are to be `streamed`."""
    if isinstance(x, csr_array):
        return Sparse.of(x, device)
    if x.flags.writeable and not (streamed and is_large(x.shape)):
        return torch.as_tensor(x, device=device)
    features = Streamed(x, stretches, device)
    return features if streamed else features.dense


def _batch_of(inputs: Inputs, keys: np.ndarray) -> Batch:
    return Batch(inputs, torch.tensor(keys, device=inputs.graph.weights.device))
