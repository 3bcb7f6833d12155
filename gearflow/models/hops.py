"""Running a layer on some rows only: those of a neighbourhood that later layers need, or a stretch at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from gearflow.data.on_disk import stretches
from gearflow.models.topology import Topology
from gearflow.ops.sparse import Pattern, Sparse


@dataclass(frozen=True, eq=False)
class Hop(Topology):
    """The first rows of the graph `around`. A layer on it is given a row for each column, and gives fewer."""

    around: Topology = field(kw_only=True)

    def operator(self, kind: str, self_loops: bool = True) -> Sparse:
        return Sparse(self.pattern, self.around.operator(kind, self_loops).values[: self.pattern.entries])


def narrowed(graph: Topology) -> list[Hop]:
    """What each graph layer in turn needs of a graph that has a `reach`."""
    hops, whole = [], graph.pattern
    for columns, rows in pairwise(reversed(graph.reach)):
        entries = int(graph.adjacency.indptr[rows]) + rows  # each row has its loop too
        pattern = Pattern((rows, columns), whole.starts[: rows + 1], whole.rows[:entries], whole.columns[:entries])
        hops.append(
            Hop(graph.adjacency, graph.diameter, pattern, graph.loops[:entries], graph.weights[:entries], around=graph)
        )
    return hops


def beside_own(graph: Topology, kind: str) -> Sparse:
    """An operator with two rows for each node: one picks the node itself, and the next pools its neighbours."""
    (rows, columns), places = graph.pattern.shape, 2 * graph.pattern.rows + (graph.loops == 0)
    pattern, order = Pattern.listed((2 * rows, columns), places, graph.pattern.columns)
    return Sparse(pattern, (graph.operator(kind, self_loops=False).values + graph.loops).index_select(0, order))


def first_rows(x: Tensor, count: int) -> Tensor:
    return x if len(x) == count else x[:count]


def in_stretches(graph: Topology, x: Tensor) -> Iterator[tuple[Sparse, Tensor]]:
    """A + I by stretches of rows with about equally many entries, each with what it reads of x.

    That is the rows' own, and then a row for each entry.
    """
    pattern, starts = graph.pattern, graph.adjacency.indptr + np.arange(graph.nodes + 1)
    cuts = np.searchsorted(starts, [0, *(entries.stop for entries in stretches((pattern.entries, x.shape[1])))])
    for first, last in pairwise(np.unique(cuts).tolist()):
        count, entries = last - first, slice(int(starts[first]), int(starts[last]))
        read = torch.cat([x[first:last], x.index_select(0, pattern.columns[entries])])
        columns = torch.arange(count, len(read), dtype=torch.int32, device=x.device)
        offsets, rows = pattern.starts[first : last + 1] - entries.start, pattern.rows[entries] - first
        values = graph.weights[entries] + graph.loops[entries]
        yield Sparse(Pattern((count, len(read)), offsets, rows, columns), values), read
