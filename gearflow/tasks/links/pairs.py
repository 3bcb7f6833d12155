"""Pairs of nodes, as int64 rows (u, v) with u < v."""

import numpy as np
from scipy.sparse import csr_array

from gearflow.data.graph import Graph
from gearflow.data.matrices import row_of_entries

NO_PAIRS = np.empty((0, 2), np.int64)
_MOST_DRAWN_AT_ONCE = 2**22


def links_of(adjacency: csr_array) -> np.ndarray:
    """Each edge once, in ascending order."""
    ends = np.column_stack([row_of_entries(adjacency), adjacency.indices]).astype(np.int64)
    return ends[ends[:, 0] < ends[:, 1]]


def codes(pairs: np.ndarray) -> np.ndarray:
    """One number for each pair, whichever end is first. They ascend as `links_of` does."""
    source, target = pairs.T
    return np.minimum(source, target) << 32 | np.maximum(source, target)


def link_of_entries(adjacency: csr_array, links: np.ndarray) -> np.ndarray:
    """For each stored entry its position in the ascending `links`, or len(links) if they lack it."""
    wanted, known = (
        codes(np.column_stack([row_of_entries(adjacency), adjacency.indices.astype(np.int64)])),
        codes(links),
    )
    places = np.searchsorted(known, wanted)
    return np.where(known.take(places, mode="clip") == wanted, places, len(links))


def with_entries(matrix: csr_array, kept: np.ndarray) -> csr_array:
    """The matrix with only the stored entries that are flagged."""
    places = np.flatnonzero(kept)
    starts = np.concatenate([[0], kept.cumsum()])[matrix.indptr].astype(matrix.indptr.dtype)
    return csr_array((matrix.data[places], matrix.indices[places], starts), shape=matrix.shape)


def unweighted(adjacency: csr_array) -> csr_array:
    return csr_array((np.ones(adjacency.nnz, np.int8), adjacency.indices, adjacency.indptr), shape=adjacency.shape)


def second_kind_of(graph: Graph) -> np.ndarray:
    """Flags the targets, if no node is both a source and a target, as with users and items. Else it flags none."""
    return graph.edge_rows.get("second_kind", np.zeros(graph.nodes, bool))


def partners(second_kind: np.ndarray) -> list[np.ndarray]:
    """For a node of the first kind and for one of the second, flags on the nodes that it could be linked to."""
    return [second_kind.copy() if second_kind.any() else ~second_kind, ~second_kind]


class NonLinks:
    """The pairs that could be linked, and are not among the ascending `links`."""

    def __init__(self, links: np.ndarray, second_kind: np.ndarray) -> None:
        self._taken = codes(links)
        self._ends = [np.flatnonzero(flags) for flags in partners(second_kind)]
        sources, targets = map(len, self._ends)
        self._possible = sources * targets if second_kind.any() else sources * (sources - 1) // 2
        self.count = self._possible - len(links)

    def draw(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Uniformly, with replacement."""
        found, lacking = [NO_PAIRS], count
        while lacking > 0:
            tries = min(int(1.05 * lacking * self._possible / self.count) + 16, _MOST_DRAWN_AT_ONCE)
            places = random.integers([len(nodes) for nodes in self._ends], size=(tries, 2))
            source, target = self._ends[0][places[:, 0]], self._ends[1][places[:, 1]]
            pairs = np.column_stack([np.minimum(source, target), np.maximum(source, target)])
            wanted = codes(pairs)
            is_link = self._taken.take(np.searchsorted(self._taken, wanted), mode="clip") == wanted
            found.append(pairs.compress(~is_link & (source != target), axis=0))
            lacking -= len(found[-1])
        return np.concatenate(found)[:count]

    def draw_distinct(self, count: int, random: np.random.Generator) -> np.ndarray:
        """Uniformly, without replacement. There must be that many."""
        pairs = NO_PAIRS
        while len(pairs) < count:
            pairs = np.concatenate([pairs, self.draw(count, random)])
            pairs = pairs[np.sort(np.unique(codes(pairs), return_index=True)[1])]
        return pairs[:count]
