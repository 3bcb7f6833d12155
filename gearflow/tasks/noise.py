"""Wrong labels and wrong edges, for studies of robustness. The draws depend on the seed, and on no model."""

import numpy as np
from scipy.sparse import csr_array, triu

from gearflow.common.seeds import stream
from gearflow.data.matrices import canonical
from gearflow.errors import InputError

_MOST_DRAWS = 10_000_000


def mislabelled(labels: np.ndarray, classes: int, share: float, seed: int) -> np.ndarray:
    """A copy in which this share of the labels is another class, each equally likely. A larger share adds changes."""
    random = np.random.default_rng(stream(seed, "label noise"))
    chosen = random.permutation(len(labels))[: round(share * len(labels))]
    shifts = random.integers(1, classes, len(labels))
    noisy = labels.copy()
    noisy[chosen] = (labels[chosen] + shifts[chosen]) % classes
    return noisy


def rewired(adjacency: csr_array, share: float, seed: int, directed: bool = False) -> csr_array:
    """This share of the edges moves, with its weights, to pairs of nodes that were not joined, each equally likely.

    If `directed`, each direction of a pair is a pair of its own.
    """
    random, nodes = np.random.default_rng(stream(seed, "edge noise")), adjacency.shape[0]
    listed = adjacency.tocoo() if directed else triu(adjacency, format="coo")
    pairs = listed.row.astype(np.int64) * nodes + listed.col
    moved = random.permutation(len(pairs))[: round(share * len(pairs))]
    pairs[moved] = _free_pairs(pairs, nodes, len(moved), random, directed)
    result = csr_array((listed.data, np.divmod(pairs, nodes)), shape=adjacency.shape)
    return canonical(result if directed else result + result.T)


def _free_pairs(taken: np.ndarray, nodes: int, count: int, random: np.random.Generator, directed: bool) -> np.ndarray:
    """Distinct pairs, numbered i × nodes + j. Unless they are `directed`, i < j."""
    free = nodes * (nodes - 1) // (1 if directed else 2) - len(taken)
    if count > free:
        raise InputError(f"`edge_noise` would move {count:,} edges, and only {free:,} pairs are not joined. Lower it.")
    found = np.empty(0, np.int64)
    while len(found) < count:
        enough = (count - len(found)) * nodes**2 // (free - len(found))
        ends = random.integers(nodes, size=(2, min(enough, _MOST_DRAWS)))
        one, other = ends if directed else np.sort(ends, axis=0)
        drawn = (one * nodes + other)[one != other]
        found = np.concatenate([found, drawn[~np.isin(drawn, taken)]])
        found = found[np.sort(np.unique(found, return_index=True)[1])]
    return found[:count]
