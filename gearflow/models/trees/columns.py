"""The table that trees split on: each node's features, and what its neighbours add."""

import numpy as np
from scipy.sparse import csr_array, diags_array

from gearflow.data.matrices import Matrix
from gearflow.models.network import Inputs
from gearflow.ops.sparse import Sparse, as_dense

_CACHED_ENTRIES = 2**27


class Columns:
    """With F features, column h F + j is feature j of (D⁻¹ A)^h X, for h from 0 to `hops`.

    With any hops, one more column has the degrees. Each is made when it is asked for, so a sparse X stays sparse.
    """

    def __init__(self, inputs: Inputs, hops: int) -> None:
        self.features, self.hops = _on_host(inputs), hops
        self.nodes, self.width = self.features.shape
        self._by_column = self.features if isinstance(self.features, np.ndarray) else self.features.tocsc()
        if hops:
            adjacency = inputs.graph.adjacency
            self._degrees = adjacency.sum(axis=1)
            self._mean = diags_array(1 / np.where(self._degrees > 0, self._degrees, 1)) @ adjacency
        self._made: dict[int, np.ndarray] = {}

    def column(self, number: int) -> np.ndarray:
        if number not in self._made:
            while len(self._made) * self.nodes > _CACHED_ENTRIES:
                del self._made[next(iter(self._made))]
            self._made[number] = self._column(number)
        return self._made[number]

    def made_from(self, features: np.ndarray) -> list[int]:
        """The numbers of the columns that these features give, with the degrees."""
        numbers = [hop * self.width + int(feature) for feature in features for hop in range(self.hops + 1)]
        return [*numbers, (self.hops + 1) * self.width] if self.hops else numbers

    def _column(self, number: int) -> np.ndarray:
        hop, feature = divmod(number, self.width)
        if hop > self.hops:
            values = self._degrees
        elif hop:
            values = self._mean @ self.column(number - self.width)
        elif isinstance(self._by_column, np.ndarray):
            values = self._by_column[:, feature]
        else:
            entries = slice(*self._by_column.indptr[feature : feature + 2])
            values = np.zeros(self.nodes, np.float32)
            values[self._by_column.indices[entries]] = self._by_column.data[entries]
        return np.ascontiguousarray(values, np.float32)


def _on_host(inputs: Inputs) -> Matrix:
    x = inputs.features
    if not isinstance(x, Sparse):
        return as_dense(x).detach().cpu().numpy()
    parts = (x.values, x.pattern.columns, x.pattern.starts)
    return csr_array(tuple(part.detach().cpu().numpy() for part in parts), shape=x.shape)
