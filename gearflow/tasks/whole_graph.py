"""Full-batch training: every step sees all the graph that it may, and all training examples."""

from collections.abc import Iterator

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.data.matrices import Matrix
from gearflow.models.network import Inputs
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Sparse
from gearflow.tasks.seams import Batch, Batching, SplitPart, Task


class WholeGraph(Batching):
    steps = 1
    fixed = True

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        self._task, self._device = task, device
        self.whole = self._inputs(task.adjacency, task.features, task.labelled_nodes().keys)
        self._training = self._batch("train"), torch.tensor(task.examples("train").truth, device=device)
        self._validation = self._batch("val") if "val" in task.views else None

    @property
    def seen(self) -> Inputs:
        return self._training[0].inputs

    def training(self, step: int) -> tuple[Batch, Tensor]:
        return self._training

    def covering(self, keys: np.ndarray) -> Iterator[Batch]:
        if self._validation and np.array_equal(keys, self._task.examples("val").keys):
            yield self._validation
        else:
            yield Batch(self.whole, torch.as_tensor(keys, device=self._device))

    def _batch(self, part: SplitPart) -> Batch:
        inputs, keys = self.whole, self._task.examples(part).keys
        if view := self._task.views.get(part):
            keys, labelled = (np.searchsorted(view["nodes"], each) for each in (keys, self.whole.train))
            inputs = self._inputs(view["adjacency"], view["features"], labelled)
        return Batch(inputs, torch.tensor(keys, device=self._device))

    def _inputs(self, adjacency: csr_array, x: Matrix, labelled: np.ndarray) -> Inputs:
        task, device = self._task, self._device
        features = Sparse.of(x, device) if isinstance(x, csr_array) else torch.as_tensor(x, device=device)
        return Inputs(features, Topology.of(adjacency, task.diameter, device), labelled, task.labelled_nodes().truth)
