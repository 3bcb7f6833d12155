"""The diameter of a connected graph from a few breadth-first searches."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import breadth_first_order

FEWEST_SEARCHES = 128
SEARCH_WORK = 100_000_000
COMPILED_FROM = 500_000
"""Edge ends, from which the compiled search repays the time to load numba."""


def search_limit(adjacency: csr_array) -> int:
    """Large graphs get FEWEST_SEARCHES, and small ones as many as visit SEARCH_WORK nodes and edge ends."""
    return max(FEWEST_SEARCHES, SEARCH_WORK // (adjacency.shape[0] + adjacency.nnz))


def diameter_bounds(adjacency: csr_array, searches: int) -> tuple[int, int]:
    """A lower and an upper bound in hops, which are equal unless `searches` ran out.

    A node is open while it may be one end of a path longer than the longest found. Both ends of such a path are open,
    so a search from s bounds the reach of v by d(s, v) + max over open u of d(s, u), and closes v if that is too short.
    Searches alternate between a central node, which closes many, and a remote one, which finds long paths. This is the
    bounding method of Takes and Kosters (2011), with the maximum narrowed to open nodes.
    """
    nodes = adjacency.shape[0]
    hops_from = _searcher(adjacency)
    tie_break = 1 / (2.0 + np.diff(adjacency.indptr))  # among equals, a hub is central and a leaf remote
    reach_at_most = np.full(nodes, nodes - 1)
    eccentricity_at_least = np.zeros(nodes)
    is_open = np.ones(nodes, bool)
    longest = 0

    for search in range(searches):
        if search % 2:
            start = np.where(is_open, reach_at_most + tie_break, -1).argmax()
        else:
            start = (eccentricity_at_least + tie_break).argmin()
        hops = hops_from(int(start))
        eccentricity = int(hops.max())
        longest = max(longest, eccentricity)
        np.maximum(eccentricity_at_least, np.maximum(hops, eccentricity - hops), out=eccentricity_at_least)
        eccentricity_at_least[start] = np.inf  # never search from it again
        np.minimum(reach_at_most, hops + hops[is_open].max(), out=reach_at_most)
        is_open &= reach_at_most > longest
        if is_open.sum() < 2:
            return longest, longest
    return longest, int(reach_at_most[is_open].max())


def _searcher(adjacency: csr_array) -> Callable[[int], np.ndarray]:
    if adjacency.nnz < COMPILED_FROM:
        return partial(_depths, adjacency.astype(np.float64))  # SciPy would otherwise convert it for every search
    from gearflow.ops.cpu.traversal import hops_from

    return partial(hops_from, adjacency)


def _depths(adjacency: csr_array, start: int) -> np.ndarray:
    """Every node's distance from `start`: its depth in the search tree, found by jumping to ever further ancestors."""
    _, ancestor = breadth_first_order(adjacency, start, directed=True)
    ancestor = ancestor.astype(np.intp)
    ancestor[start] = start
    hops = np.ones(len(ancestor), np.int32)
    hops[start] = 0
    while (further := hops[ancestor]).any():
        hops += further
        ancestor = ancestor[ancestor]
    return hops
