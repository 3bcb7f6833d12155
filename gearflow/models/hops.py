"""Running each layer on only those rows of a sampled neighbourhood that the later layers need."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import TypeVar

from torch import Tensor

from gearflow.models.topology import Topology
from gearflow.ops.sparse import Pattern, Sparse

Rows = TypeVar("Rows", Tensor, Sparse, Tensor | Sparse)


@dataclass(frozen=True, eq=False)
class Hop(Topology):
    """The first rows of the graph `around`. A layer on it is given a row for each column, and gives fewer."""

    around: Topology = field(kw_only=True)

    def operator(self, kind: str, self_loops: bool = True) -> Sparse:
        return Sparse(self.pattern, self.around.operator(kind, self_loops).values[: self.pattern.entries])


def narrowed(graph: Topology) -> list[Hop]:
    """What each graph layer in turn needs of a graph that has a `reach`."""
    hops = []
    for columns, rows in pairwise(reversed(graph.reach)):
        entries = int(graph.adjacency.indptr[rows]) + rows  # each row has its loop too
        pattern = _corner(graph.pattern, rows, columns, entries)
        hops.append(
            Hop(graph.adjacency, graph.diameter, pattern, graph.loops[:entries], graph.weights[:entries], around=graph)
        )
    return hops


def beside_own(graph: Topology, kind: str) -> Sparse:
    """An operator with two rows for each node: one picks the node itself, and the next pools its neighbours."""
    (rows, columns), places = graph.pattern.shape, 2 * graph.pattern.rows + (graph.loops == 0)
    pattern, order = Pattern.listed((2 * rows, columns), places, graph.pattern.columns)
    return Sparse(pattern, (graph.operator(kind, self_loops=False).values + graph.loops).index_select(0, order))


def first_rows(x: Rows, count: int) -> Rows:
    """A mask drops the same entries of these as it does of x."""
    if x.shape[0] == count:
        return x
    if isinstance(x, Tensor):
        return x[:count]
    entries = int(x.pattern.starts[count])
    return Sparse(_corner(x.pattern, count, x.shape[1], entries), x.values[:entries])


def _corner(pattern: Pattern, rows: int, columns: int, entries: int) -> Pattern:
    return Pattern((rows, columns), pattern.starts[: rows + 1], pattern.rows[:entries], pattern.columns[:entries])
