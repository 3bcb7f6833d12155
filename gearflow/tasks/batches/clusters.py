"""Cluster-GCN (Chiang et al., 2019): a step runs the whole model on a few parts of the graph."""

import math
from functools import cached_property

import numpy as np
import pymetis
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gearflow.catalogue.batch_sizes import batch_nodes
from gearflow.catalogue.settings import Settings
from gearflow.common.seeds import stream
from gearflow.tasks.batches.pieces import Pieces
from gearflow.tasks.seams import Batch, Task

PARTS_IN_STEP = 16  # a part is mostly of one class, so a step needs many
_SMALLEST_PART = 8  # METIS leaves parts empty if they are to have only a node or two


class Clusters(Pieces):
    """METIS cuts the graph once, and each epoch deals the parts out anew.

    A step has the edges within and between its parts, normalised as if they were the whole graph.
    """

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        super().__init__(task, settings, seed, device)
        nodes = self._adjacency.shape[0]
        self._size = batch_nodes(settings, nodes)
        self._scales_rate = settings.training.scale_lr
        self._each = max(1, min(PARTS_IN_STEP, self._size // _SMALLEST_PART))
        self._count = min(self._each * math.ceil(nodes / self._size), nodes)

    @property
    def rate_factor(self) -> float:
        """1/√steps. A step's gradient is √steps times as noisy as the whole graph's."""
        return self.steps**-0.5 if self._scales_rate else 1.0

    @property
    def nodes_in_step(self) -> int:
        return self._size

    @cached_property
    def _parts(self) -> tuple[list[np.ndarray], np.ndarray]:
        """The nodes of each part, and whether any of them trains. Only training asks, so `predict` cuts nothing."""
        owners = partition(self._adjacency, self._count, stream(self._seed, "parts"))
        ends = np.bincount(owners, minlength=self._count).cumsum()
        trains = np.bincount(owners[self._train], minlength=self._count) > 0
        return np.split(np.argsort(owners, kind="stable"), ends[:-1]), trains

    @cached_property
    def steps(self) -> int:  # type: ignore[override]
        """Each needs a training node. If those lie in too few parts, an epoch leaves some of the other parts out."""
        return min(math.ceil(self._count / self._each), int(self._parts[1].sum()))

    def training(self, step: int) -> tuple[Batch, Tensor]:
        (parts, trains), (epoch, place) = self._parts, divmod(step - 1, self.steps)
        order = np.random.default_rng(stream(self._seed, "order", epoch)).permutation(self._count)
        order = order[np.argsort(~trains[order], kind="stable")]
        nodes = np.sort(np.concatenate([parts[each] for each in order[place :: self.steps][: self._each]]))
        inputs = self._piece(nodes, self._adjacency[nodes][:, nodes], self._device)
        keys, truth = (torch.tensor(each, device=self._device) for each in (inputs.train, inputs.train_labels))
        return Batch(inputs, keys), truth


def partition(adjacency: csr_array, count: int, seed: int) -> np.ndarray:
    """Each node's part, of `count` about equal ones with few edges between them, whatever their weights."""
    edges = adjacency.astype(bool)
    edges = edges + edges.T
    listed = pymetis.CSRAdjacency(*(each.astype(pymetis.zero_copy_dtype()) for each in (edges.indptr, edges.indices)))
    del edges
    return np.asarray(pymetis.part_graph(count, listed, options=pymetis.Options(seed=seed % 2**31)).vertex_part)
