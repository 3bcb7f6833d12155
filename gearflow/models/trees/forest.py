"""Decision trees as plain arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gearflow.models.trees.columns import Columns

LEAF = -1


class Forest(NamedTuple):
    """Trees, whose forks and leaves lie end to end. A graph's node goes left if its value is at most the threshold."""

    roots: np.ndarray
    """Where each tree starts."""
    adds_to: np.ndarray
    """The class whose logit each tree is part of."""
    column: np.ndarray
    """What a fork looks at, or `LEAF`."""
    value: np.ndarray
    """A fork's threshold, or what a leaf adds."""
    branches: np.ndarray
    """A fork's left and right branch, counted from its tree's root."""

    @classmethod
    def empty(cls) -> "Forest":
        none = np.empty(0, np.int32)
        return cls(none, none, none, np.empty(0, np.float32), np.empty((0, 2), np.int32))

    @classmethod
    def joined(cls, forests: Sequence["Forest"]) -> "Forest":
        starts = np.cumsum([0, *(len(forest.column) for forest in forests[:-1])]).tolist()
        moved = (forest._replace(roots=forest.roots + start) for forest, start in zip(forests, starts, strict=True))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def add_to(self, sums: np.ndarray, columns: Columns, first: int) -> None:
        """Add what the trees from `first` on say to `sums`, which has a row for each class."""
        everyone = np.arange(columns.nodes)
        for root, row in zip(self.roots[first:].tolist(), self.adds_to[first:].tolist(), strict=True):
            waiting = [(root, everyone)]
            while waiting:
                at, nodes = waiting.pop()
                if self.column[at] == LEAF:
                    sums[row][nodes] += self.value[at]
                elif len(nodes):
                    goes_left = columns.column(int(self.column[at])).take(nodes) <= self.value[at]
                    left, right = self.branches[at].tolist()
                    waiting += [(root + left, nodes.compress(goes_left)), (root + right, nodes.compress(~goes_left))]
