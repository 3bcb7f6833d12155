"""Which feature entries a run may not see."""

from copy import copy

import numpy as np

from gearflow.common.seeds import stream
from gearflow.data.splitmix import splitmix

_ENTRIES_AT_ONCE = 2**16


class Mask:
    """Hides each entry with probability `rate`, or the whole rows of that share of the nodes.

    Whether an entry is hidden follows from the seed and its position alone. So a sparse matrix asks only about its
    non-zeros and still meets the same mask as a dense one, and a higher rate hides all that a lower one does.
    """

    def __init__(self, shape: tuple[int, int], rate: float, pattern: str, seed: int) -> None:
        self.nodes, self.width = shape
        self.rate = rate
        self._seed = stream(seed, "mask", pattern)
        self._hidden_rows = None
        self._rows: np.ndarray | None = None
        if pattern == "nodes" or rate in (0, 1):
            self._hidden_rows = np.random.default_rng(self._seed).permutation(self.nodes) < round(rate * self.nodes)

    def among(self, nodes: np.ndarray) -> "Mask":
        """The mask of these nodes, numbered by their positions in `nodes`."""
        part = copy(self)
        part.nodes, part._rows = len(nodes), nodes
        return part

    def at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """True for the hidden ones among the entries (rows, columns), which broadcast."""
        rows = rows if self._rows is None else self._rows[rows]
        if self._hidden_rows is not None:
            return np.broadcast_to(self._hidden_rows[rows], np.broadcast_shapes(rows.shape, columns.shape))
        return splitmix(self._seed, rows.astype(np.int64) * self.width + columns) < np.uint64(int(self.rate * 2**64))

    def block(self, columns: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
        """The mask of these columns, made in pieces that fit in the processor's cache."""
        nodes = np.arange(*rows.indices(self.nodes))
        hidden = np.empty((len(nodes), len(columns)), bool)
        step = max(1, _ENTRIES_AT_ONCE // max(1, len(columns)))
        for start in range(0, len(nodes), step):
            hidden[start : start + step] = self.at(nodes[start : start + step, None], columns)
        return hidden
