"""Steps on a few whole graphs at a time."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array, eye_array
from torch import Tensor

from gearflow.catalogue.batch_sizes import batch_graphs
from gearflow.catalogue.settings import Settings
from gearflow.data.collection_facts import diameters
from gearflow.data.matrices import row_of_entries
from gearflow.models.members import Members
from gearflow.models.network import Inputs
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Pattern, Sparse
from gearflow.tasks.batches.order import Shuffled
from gearflow.tasks.graphs.task import GraphTask
from gearflow.tasks.seams import Batch, Batching

_EVALUATED_NODES = 2048  # in one pass, whose activations then stay in the processor's cache
_GATHERED_NODES = 32_768  # in a row, since a step pushes the code that gathers out of that cache


class SmallGraphs(Batching):
    """The collection is collated once. A graph is a stretch of each array, so a batch is a few look-ups."""

    def __init__(self, task: GraphTask, settings: Settings, seed: int, device: torch.device) -> None:
        self._task, self._device = task, device
        self._train = task.examples("train")
        count = len(self._train.keys)
        self._order = Shuffled(count, batch_graphs(settings, count), seed)
        self.steps = self._order.steps
        self._ready: dict[int, tuple[Batch, Tensor]] = {}

        self._first_nodes = task.sizes.cumsum() - task.sizes
        self._looped = csr_array(task.adjacency + eye_array(task.adjacency.shape[0], dtype=np.float32))
        self._looped.sort_indices()
        rows = row_of_entries(self._looped)
        self._hops = (self._looped.indices - rows).astype(np.int32)
        """From each entry's row to its column, which is the same wherever its graph stands."""
        self._edge_rows = None if task.edge_rows is None else task.edge_rows[rows, self._looped.indices]
        reads_diameters = settings.depth.skip == "gear" and settings.depth.decay == "auto"
        self._diameters = diameters(task.adjacency, task.sizes).clip(1) if reads_diameters else None
        self.whole = self._inputs(np.arange(len(task.sizes)))

    @property
    def nodes_in_step(self) -> int:
        return int(self._task.sizes[self._train.keys].sum()) // max(self.steps, 1)

    def training(self, step: int) -> tuple[Batch, Tensor]:
        if step not in self._ready:
            ahead = range(step, step + max(1, min(self.steps, _GATHERED_NODES // self.nodes_in_step)))
            self._ready = {number: self._step(self._order.at(number)) for number in ahead}
        return self._ready.pop(step)

    def _step(self, chosen: np.ndarray) -> tuple[Batch, Tensor]:
        return self._batch(self._train.keys[chosen]), self._tensor(self._train.truth[chosen])

    def covering(self, keys: np.ndarray) -> Iterator[Batch]:
        return iter(self._validation) if np.array_equal(keys, self._task.validation) else self._batches(keys)

    @cached_property
    def _validation(self) -> list[Batch]:
        return list(self._batches(self._task.validation))

    def _batches(self, graphs: np.ndarray) -> Iterator[Batch]:
        passes = self._task.sizes[graphs].cumsum() // _EVALUATED_NODES
        return map(self._batch, np.split(graphs, np.flatnonzero(np.diff(passes)) + 1))

    def _batch(self, graphs: np.ndarray) -> Batch:
        return Batch(self._inputs(graphs), torch.arange(len(graphs), device=self._device))

    def _inputs(self, graphs: np.ndarray) -> Inputs:
        task, first, sizes = self._task, self._first_nodes[graphs], self._task.sizes[graphs]
        nodes = _stretches(first, sizes)

        starts, rows, entries = _rows_of(self._looped, nodes, first, sizes)
        hops = self._hops[entries]
        columns, edges = rows + hops, hops != 0
        weights = self._looped.data[entries] * edges
        shape = len(nodes), len(nodes)
        graph = Topology(
            csr_array((weights[edges], columns[edges], starts - np.arange(len(starts), dtype=np.int32)), shape),
            task.diameter,
            Pattern(shape, *map(self._tensor, (starts, rows, columns))),
            self._tensor((~edges).astype(np.float32)),
            self._tensor(weights),
            members=Members.of(sizes, None if self._diameters is None else self._diameters[graphs], self._device),
            edge_features=self._edge_features(entries),
        )
        return Inputs(self._features(nodes, first, sizes), graph, *task.labelled_nodes())

    def _features(self, nodes: np.ndarray, first: np.ndarray, sizes: np.ndarray) -> Tensor | Sparse:
        x = self._task.features
        if isinstance(x, np.ndarray):
            return self._tensor(x.take(nodes, axis=0))
        starts, rows, entries = _rows_of(x, nodes, first, sizes)
        indices = starts, rows, x.indices[entries].astype(np.int32, copy=False)
        return Sparse(Pattern((len(nodes), x.shape[1]), *map(self._tensor, indices)), self._tensor(x.data[entries]))

    def _edge_features(self, entries: np.ndarray) -> Tensor | None:
        features, rows = self._task.edge_features, self._edge_rows
        return None if features is None or rows is None else self._tensor(features[rows[entries]])

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self._device)


def _stretches(first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """first[0], first[0] + 1 and so on for lengths[0] numbers, then the same for each other pair."""
    offsets = (first - lengths.cumsum() + lengths).repeat(lengths)
    return offsets + np.arange(len(offsets))


def _rows_of(matrix: csr_array, nodes: np.ndarray, first: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Of the rows `nodes`, which are `_stretches(first, sizes)`: the starts, and each entry's row and old place."""
    old, starts = matrix.indptr, np.zeros(len(nodes) + 1, np.int32)
    lengths = old[1:][nodes] - old[nodes]
    lengths.cumsum(out=starts[1:])
    rows = np.arange(len(nodes), dtype=np.int32).repeat(lengths)
    return starts, rows, _stretches(old[first], old[first + sizes] - old[first])
