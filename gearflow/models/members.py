"""Which of several graphs each node belongs to."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gearflow.ops.aggregate import aggregate
from gearflow.ops.sparse import Pattern, Sparse


@dataclass(frozen=True, eq=False)
class Members:
    """Graphs whose nodes are numbered one graph after the other. None is empty."""

    sizes: np.ndarray
    diameters: np.ndarray | None
    """At least 1 each. Measured only for a model that reads them."""
    matrix: Sparse
    """(graphs, nodes), with a 1 for each of a graph's nodes."""

    @classmethod
    def of(
        cls, sizes: np.ndarray, diameters: np.ndarray | None, device: torch.device, dtype: torch.dtype = torch.float32
    ) -> "Members":
        starts = np.zeros(len(sizes) + 1, np.int32)
        sizes.cumsum(out=starts[1:])
        nodes = int(starts[-1])
        indices = starts, np.arange(len(sizes), dtype=np.int32).repeat(sizes), np.arange(nodes, dtype=np.int32)
        pattern = Pattern((len(sizes), nodes), *(torch.from_numpy(index).to(device) for index in indices))
        return cls(sizes, diameters, Sparse(pattern, torch.ones(nodes, dtype=dtype, device=device)))

    @property
    def count(self) -> int:
        return len(self.sizes)

    @cached_property
    def batch(self) -> Tensor:
        """Each node's graph, as PyG gives it."""
        return self.matrix.pattern.rows.long()

    def sum(self, x: Tensor) -> Tensor:
        """A row for each graph, from a row for each node."""
        return aggregate(self.matrix, x)

    def mean(self, x: Tensor) -> Tensor:
        return self.sum(x) / self._divisors

    def spread(self, x: Tensor, plus: Tensor | None = None) -> Tensor:
        """For each node, its graph's row of x, and its own of `plus`."""
        return aggregate(self.matrix.transposed, x, plus=plus)

    def column(self, values: np.ndarray) -> Tensor:
        """A number for each graph, as (graphs, 1) on the device."""
        return self.matrix.values.new_tensor(values[:, None])

    @cached_property
    def _divisors(self) -> Tensor:
        return self.column(self.sizes)
