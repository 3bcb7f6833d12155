"""How a node's probability changes when edges or columns are taken from the model. It asks only for outputs."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import breadth_first_order

from gearflow.data.matrices import Matrix, canonical, row_of_entries
from gearflow.prediction.member import Member
from gearflow.tasks.nodes import NodeTask

DRAWS = 4
"""The passes behind one column's effect, and the most seeds behind an edge's."""
MOST_GROUPS = 48
NEAREST = 10_000
NEGLIGIBLE = 1e-6

_DONORS = 2_000
_TOLERANCE = 0.005


class Probe:
    """One seed's probability of one class for one node.

    In a large graph it sees only the nearest nodes, provided that they give the probability that the whole graph does.
    """

    def __init__(self, member: Member, node: int, column: int) -> None:
        self.member, self._node, self._column = member, node, column
        task = member.task
        count = task.adjacency.shape[0]
        self._pool = task.features[np.random.default_rng(0).permutation(count)[:_DONORS]]
        self.intact = float(member.probabilities(np.array([node]))[0, column])
        if count > NEAREST:
            directed = member.run.settings.data.directed  # a symmetric matrix needs no transpose
            by_distance = breadth_first_order(task.adjacency, node, not directed, return_predecessors=False)
            self._look_at(np.sort(by_distance[:NEAREST]))
            with suppress(Exception):  # a plug-in may have a parameter for each node
                if abs((near := self._probability(self._task)) - self.intact) <= _TOLERANCE:
                    self.intact = near
                    return
        self._look_at(np.arange(count))

    def effect_of_edges(self, neighbours: np.ndarray) -> float:
        """The probability, less what it is without the node's edges to these nodes."""
        adjacency = self._task.adjacency.copy()
        rows, columns, cut = row_of_entries(adjacency), adjacency.indices, np.isin(self._nodes, neighbours)
        adjacency.data[((rows == self._place) & cut[columns]) | ((columns == self._place) & cut[rows])] = 0
        adjacency.eliminate_zeros()
        return self.intact - self._probability(replace(self._task, adjacency=adjacency))

    def effect_of_features(self, chosen: np.ndarray, draw: int, own_only: bool) -> float:
        """The probability, less what it is when nodes get other nodes' values of the flagged features.

        Over the `DRAWS`, each node's donors are evenly spaced in the order of these values. A mean in their place would
        be no category, would fill a sparse matrix, and might lie on the node's own side of a tree's split.
        """
        if not chosen.any():
            return 0.0
        features = self._task.features
        order = np.argsort(self._pool @ (chosen * chosen.cumsum()), kind="stable")
        offsets = np.random.default_rng(0).random(len(self._nodes))
        offsets[self._place] = 0.5 / DRAWS
        donors = order[((offsets + draw / DRAWS) % 1 * len(order)).astype(int)]
        rows = self._nodes == self._node if own_only else np.ones(len(donors), bool)
        mixed = _mixed(features, self._pool[donors], rows, chosen)
        return self.intact - self._probability(replace(self._task, features=mixed))

    def _look_at(self, nodes: np.ndarray) -> None:
        task, none = self.member.task, np.empty(0, np.int64)
        labels, known = np.full(task.adjacency.shape[0], -1), task.labelled_nodes()
        labels[known.keys] = known.truth
        labels = labels[nodes]
        adjacency, features = canonical(task.adjacency[nodes][:, nodes]), task.features[nodes]
        self._nodes, self._place = nodes, int(np.searchsorted(nodes, self._node))
        self._task = NodeTask(
            adjacency, features, labels, task.target.outputs, np.flatnonzero(labels >= 0), none, none, task.diameter
        )

    def _probability(self, task: NodeTask) -> float:
        return float(self.member.probabilities(np.array([self._place]), task)[0, self._column])


def _mixed(own: Matrix, other: Matrix, rows: np.ndarray, columns: np.ndarray) -> Matrix:
    """`own`, with `other` in the flagged rows of the flagged columns."""
    if isinstance(own, np.ndarray):
        return np.where(np.outer(rows, columns), other, own)

    def within(matrix: Matrix) -> csr_array:
        return diags_array(rows.astype(np.float32)) @ matrix @ diags_array(columns.astype(np.float32))

    return canonical(own - within(own) + within(other))


def mean_over_draws(probes: Sequence[Probe], flags: Callable[[Member], np.ndarray], own_only: bool = False) -> float:
    """The effect of the features that `flags` marks among each seed's. The seeds take the draws in turn."""
    turns = zip(range(DRAWS), cycle(probes))
    return float(np.mean([probe.effect_of_features(flags(probe.member), draw, own_only) for draw, probe in turns]))


def strongest(count: int, effect: Callable[[np.ndarray], float], most: int) -> list[tuple[int, float]]:
    """The `most` of `count` things that have the largest effects, each with its own, largest first.

    More than `MOST_GROUPS` things are tried in groups. The strongest group is halved, and its stronger half again, down
    to one thing. That is done `most` times, so `effect` is called at most MOST_GROUPS + 2 · most · log₂(count) times.
    """
    if not count:
        return []

    def measured(things: np.ndarray, pieces: int) -> list[tuple[np.ndarray, float]]:
        return sorted(((piece, effect(piece)) for piece in np.array_split(things, pieces)), key=size)

    def size(found: tuple[np.ndarray, float]) -> float:
        return abs(found[1])

    tried = measured(np.arange(count), min(count, MOST_GROUPS))
    singles: list[tuple[np.ndarray, float]] = []
    while len(singles) < most and tried and size(tried[-1]) > NEGLIGIBLE:
        best = tried.pop()
        while len(best[0]) > 1:
            weaker, best = measured(best[0], 2)
            tried.append(weaker)
        singles.append(best)
        tried.sort(key=size)
    singles += [found for found in tried if len(found[0]) == 1]
    ranked = sorted(singles, key=size, reverse=True)[:most]
    return [(int(things[0]), value) for things, value in ranked if abs(value) > NEGLIGIBLE]
