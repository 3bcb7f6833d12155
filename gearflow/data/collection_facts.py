"""The facts of a collection's member graphs."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gearflow.data.diameter import diameter_bounds, search_limit
from gearflow.data.graph import Graph
from gearflow.data.matrices import row_of_entries
from gearflow.data.splitmix import splitmix

ROUNDS = 6
_SMALL = 512
_AT_ONCE = 128


def member_facts(graph: Graph) -> dict[str, int]:
    assert graph.membership is not None
    sizes = np.bincount(graph.membership)
    components, largest, bounds = _reach(graph.adjacency, sizes)
    _, kind, alike = np.unique(fingerprints(graph), return_inverse=True, return_counts=True)
    known = graph.labelled
    label = np.unique(graph.labels[known], axis=0, return_inverse=True)[1].ravel()
    labels_of_kind = np.bincount(np.unique([kind[known], label], axis=1)[0], minlength=len(alike))
    return {
        "graphs": len(sizes),
        "smallest_graph": int(sizes.min()),
        "largest_graph": int(sizes.max()),
        "twins": int((alike[kind] > 1).sum()),
        "twins_labelled_otherwise": int((labels_of_kind[kind[known]] > 1).sum()),
        "components": components,
        "largest_component": int(largest.max()),
        "diameter": int(bounds[0].max()),
        "diameter_upper": int(bounds[1].max()),
    }


def fingerprints(graph: Graph) -> np.ndarray:
    """A hash of each graph after ROUNDS of Weisfeiler-Lehman refinement: c_v ← hash(c_v, Σ_(u∈N(v)) hash(c_u)).

    The first colours are the nodes' features. Graphs with one hash are twins, which message passing takes for the same.
    """
    assert graph.membership is not None
    features, colours = csr_array(graph.features), np.zeros(graph.nodes, np.uint64)
    entries = features.indices.astype(np.uint64) << np.uint64(32) | features.data.view(np.uint32)
    np.add.at(colours, row_of_entries(features), splitmix(0, entries))
    neighbours = (graph.adjacency != 0).astype(np.uint64)
    for _ in range(ROUNDS):
        colours = splitmix(1, colours) + neighbours @ splitmix(2, colours)
    return np.add.reduceat(splitmix(3, colours), np.searchsorted(graph.membership, np.arange(len(graph.labels))))


def diameters(adjacency: csr_array, sizes: np.ndarray) -> np.ndarray:
    """That of each graph's largest component, for graphs of these sizes side by side."""
    return _reach(adjacency, sizes)[2][0]


def _reach(adjacency: csr_array, sizes: np.ndarray) -> tuple[int, np.ndarray, np.ndarray]:
    """The number of components, the size of each graph's largest, and the bounds (2, graphs) on its diameter."""
    components, component = connected_components(adjacency, connection="strong")
    membership = np.repeat(np.arange(len(sizes)), sizes)
    chosen = np.lexsort((-np.bincount(component)[component], membership))[sizes.cumsum() - sizes]
    nodes = np.flatnonzero(component == component[chosen][membership])
    sizes = np.bincount(membership[nodes])
    # Graphs of like size take about as many steps, so they are searched together.
    nodes, by_size = nodes[np.argsort(sizes[membership[nodes]], kind="stable")], np.argsort(sizes, kind="stable")
    adjacency, starts = adjacency[nodes][:, nodes], np.append(0, sizes[by_size].cumsum())

    def block(first: int, last: int) -> csr_array:
        return adjacency[starts[first] : starts[last], starts[first] : starts[last]]

    bounds = np.zeros((2, len(sizes)), np.int64)
    lone, small = np.searchsorted(sizes[by_size], [1, _SMALL], side="right")
    for first in range(lone, small, _AT_ONCE):
        last = min(first + _AT_ONCE, small)
        bounds[:, by_size[first:last]] = _small_diameters(block(first, last), sizes[by_size[first:last]])
    for place in range(small, len(sizes)):
        large = block(place, place + 1)
        bounds[:, by_size[place]] = diameter_bounds(large, search_limit(large))
    return int(components), sizes, bounds


def _small_diameters(adjacency: csr_array, sizes: np.ndarray) -> np.ndarray:
    """Of connected graphs with edges. Each bit of a node says whether the search from one node has reached it."""
    starts = sizes.cumsum() - sizes
    word, bit = np.divmod(np.arange(sizes.sum()) - np.repeat(starts, sizes), 64)
    longest = np.zeros(len(sizes), np.int64)
    for sources in range(word.max() + 1):
        reached, hops = (word == sources).astype(np.uint64) << bit.astype(np.uint64), np.zeros_like(longest)
        while (new := np.bitwise_or.reduceat(reached[adjacency.indices], adjacency.indptr[:-1]) & ~reached).any():
            hops += np.bitwise_or.reduceat(new, starts) > 0
            reached |= new
        longest = np.maximum(longest, hops)
    return longest
