"""Drawing the neighbourhood of some nodes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array

from gearflow.ops.cpu.arguments import Block, Ints
from gearflow.ops.cpu.launch import Kernel


class Neighbourhood(NamedTuple):
    nodes: np.ndarray
    """In the order in which they were reached."""
    edges: csr_array
    """Numbered in that order. A node's row has those drawn for it, and the farthest nodes have none."""
    reach: tuple[int, ...]
    """How many nodes lie within no hop, within one, and so on."""


class Sampler:
    def __init__(self, adjacency: csr_array) -> None:
        self._adjacency = adjacency
        self._places = torch.full((adjacency.shape[0],), -1, dtype=torch.int32)

    def around(self, centres: np.ndarray, fan_outs: Sequence[int], seed: int) -> Neighbourhood:
        """Each node draws once, without replacement, as many neighbours as the hop at which it was reached allows."""
        graph, places, random = self._adjacency, self._places, np.random.default_rng(seed)
        places.numpy()[centres] = np.arange(len(centres))
        rings, reach = [centres.astype(np.int32)], [len(centres)]
        sizes, columns, weights = [], [np.empty(0, np.int32)], [graph.data[:0]]
        for fan_out in fan_outs:
            firsts = graph.indptr[rings[-1]]
            degrees = graph.indptr[rings[-1] + 1] - firsts
            sizes.append(np.minimum(degrees, fan_out))
            entries = np.repeat(firsts, sizes[-1]) + _drawn(degrees, sizes[-1], random)
            ends = torch.from_numpy(graph.indices[entries].astype(np.int32))
            new, count = torch.empty_like(ends), torch.zeros(1, dtype=torch.int32)
            _renumber(1, 1, len(ends), reach[-1], places, ends, new, count)
            rings.append(new.numpy()[: int(count)])
            reach.append(reach[-1] + int(count))
            columns.append(ends.numpy())
            weights.append(graph.data[entries])
        nodes = np.concatenate(rings)
        places.numpy()[nodes] = -1
        starts = np.concatenate([[0], *sizes, np.zeros_like(rings[-1])]).cumsum(dtype=np.int32)
        edges = csr_array((np.concatenate(weights), np.concatenate(columns), starts), shape=(len(nodes), len(nodes)))
        edges.sort_indices()
        return Neighbourhood(nodes, edges, tuple(reach))


def _drawn(degrees: np.ndarray, sizes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """For each node in turn, `size` different numbers below its degree."""
    starts = np.concatenate([[0], sizes.cumsum()])
    drawn = torch.from_numpy(random.integers(2**31, size=starts[-1], dtype=np.int32))
    _floyd(len(sizes), 1, *(torch.from_numpy(each.astype(np.int32)) for each in (degrees, starts)), drawn)
    return drawn.numpy()


@Kernel
def _floyd(block: Block, width: int, degrees: Ints, starts: Ints, drawn: Ints) -> None:
    """Turns random 31-bit numbers into samples, by Floyd's algorithm (Bentley and Floyd, 1987)."""
    for node in range(block.start, block.stop):
        first, size = starts[node], starts[node + 1] - starts[node]
        left_out = degrees[node] - size
        for place in range(size):
            choice = largest = left_out + place
            if left_out:
                choice = drawn[first + place] * (largest + 1) >> 31
                for earlier in range(place):
                    if drawn[first + earlier] == choice:
                        choice = largest
            drawn[first + place] = choice


@Kernel
def _renumber(
    block: Block, width: int, length: int, known: int, places: Ints, ends: Ints, new: Ints, count: Ints
) -> None:
    """Replaces each of `ends` by its place. A node that has none gets the next after the `known`, and joins `new`."""
    for entry in range(length):
        node = ends[entry]
        if places[node] < 0:
            places[node], new[count[0]] = known + count[0], node
            count[0] += 1
        ends[entry] = places[node]
