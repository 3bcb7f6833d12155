"""A graph as layers see it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import torch
from scipy.sparse import csr_array, eye_array
from torch import Tensor

from gearflow.models.draws import drawn
from gearflow.models.members import Members
from gearflow.ops.aggregate import aggregate
from gearflow.ops.sparse import Pattern, Sparse

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Topology:
    """Entry (i, j) carries a message from j to i.

    All operators share the pattern of A + I. An edge that is left out keeps its entry and gets weight 0, so sampling
    changes no shape and reads nothing back from a GPU.
    """

    adjacency: csr_array
    """The whole graph, on the host, without self-loops."""
    diameter: int
    pattern: Pattern
    loops: Tensor
    """1 on the diagonal, else 0."""
    weights: Tensor
    """The edge weights, and 0 on the diagonal."""
    sampled: bool = False
    capped: "tuple[Topology, int] | None" = None
    """The graph that this is a sample of, and k, if each node keeps just k of its edges there, or all that it has."""
    outside: Tensor | None = None
    """For a piece of a graph, the weight of each node's edges that it lacks, and that still count in the degree."""
    reach: tuple[int, ...] = ()
    """If only the first nodes need scores, their number, and then that of the nodes within one hop of them, two, ..."""
    sparing: bool = False
    """It is evaluated whole after mini-batches, so a layer should hold nothing wide for all entries at once."""
    members: Members | None = None
    """Where this is several graphs side by side."""
    edge_features: Tensor | None = None
    """A row for each entry, which is 0 on the diagonal."""
    _constants: dict[Hashable, Any] = field(default_factory=dict, init=False)
    _operators: dict[tuple[str, bool], Sparse] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, adjacency: csr_array, diameter: int, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32
    ) -> "Topology":
        looped = csr_array(adjacency + eye_array(adjacency.shape[0], dtype=adjacency.dtype))
        looped.sort_indices()
        matrix = Sparse.of(looped, device, dtype)
        loops = (matrix.pattern.rows == matrix.pattern.columns).to(dtype)
        return cls(adjacency, diameter, matrix.pattern, loops, matrix.values - loops)

    @property
    def nodes(self) -> int:
        return self.pattern.shape[0]

    @cached_property
    def weighted(self) -> bool:
        return bool((self.adjacency.data != 1).any())

    def keeping(self, kept: Tensor, cap: int | None = None) -> "Topology":
        """The graph with only the entries where `kept` is true. `cap` is the k of `capped`."""
        return replace(self, weights=self.weights * kept, sampled=True, capped=(self, cap) if cap else None)

    def constant(self, make: Callable[..., Value], *arguments: Hashable) -> Value:
        """`make(graph, *arguments)`, worked out once. It lives as long as the graph, so a recorded step may read it."""
        if (make, arguments) not in self._constants:
            self._constants[make, arguments] = make(self, *arguments)
        return self._constants[make, arguments]

    def operator(self, kind: str, self_loops: bool = True) -> Sparse:
        """`sum` is M, `mean` is D⁻¹ M and `symmetric` is D^-½ M D^-½, where M is A + I or A, and D has its row sums."""
        if (kind, self_loops) not in self._operators:
            self._operators[kind, self_loops] = Sparse(self.pattern, self._values(kind, self_loops))
        return self._operators[kind, self_loops]

    def damped(self, teleport: float, self_loops: bool = True) -> Sparse:
        """(1 − teleport) D^-½ M D^-½, the operator of a step of personalised PageRank."""
        return Sparse(self.pattern, (1 - teleport) * self.operator("symmetric", self_loops).values)

    def _values(self, kind: str, self_loops: bool) -> Tensor:
        if kind == "sum":
            return self.weights + self.loops if self_loops else self.weights
        summed = Sparse(self.pattern, self._values("sum", self_loops))
        degrees = aggregate(summed, self.weights.new_ones(self.nodes, 1)).view(-1)
        if self.outside is not None:
            degrees = degrees + self.outside
        factors = (degrees.reciprocal() if kind == "mean" else degrees.rsqrt()).masked_fill_(degrees == 0, 0)
        values = summed.values * factors.index_select(0, self.pattern.rows)
        return values if kind == "mean" else values.mul_(factors.index_select(0, self.pattern.columns))

    @cached_property
    def edges(self) -> tuple[Tensor, Tensor]:
        """PyG's `edge_index` and `edge_weight`, without self-loops."""
        listed = self.adjacency.tocoo()
        ends = torch.stack([torch.tensor(end, dtype=torch.int64) for end in (listed.col, listed.row)])
        if not self.sampled:
            return ends.to(self.weights.device), torch.tensor(listed.data).to(self.weights)
        weights = self.weights[self.loops == 0]
        return ends.to(weights.device)[:, weights > 0], weights[weights > 0]

    @cached_property
    def edge_attr(self) -> Tensor:
        """PyG's, for `edges`: their features, or else their weights."""
        return self.edges[1][:, None] if self.edge_features is None else self.edge_features[self.weights > 0]

    def shuffled(self, generator: torch.Generator | None = None) -> Tensor:
        """The entries, row by row, with each row's edges in a random order ahead of its entries of weight 0."""
        shape, device = self.weights.shape, self.weights.device

        def draw() -> tuple[Tensor]:
            return (torch.randint(2**31, shape, generator=generator),)

        keys = draw()[0].to(device) if generator else drawn(draw, device)[0]
        if generator and self.members:  # a graph gets the same keys wherever it stands in its batch
            first_entries = self.pattern.starts[self.members.matrix.pattern.starts][self.members.batch]
            keys = keys[torch.arange(len(keys), device=device) - first_entries[self.pattern.rows]]
        return torch.argsort((self.pattern.rows.long() << 32) + keys + (self.weights == 0) * 2**31, stable=True)
