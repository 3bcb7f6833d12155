"""Gradient-boosted trees (Friedman, 2001)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import torch

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import label_type_of
from gearflow.models.network import Grown, Inputs, Output, Watcher
from gearflow.models.trees.columns import Columns
from gearflow.models.trees.forest import Forest

if TYPE_CHECKING:
    from gearflow.models.trees.growth import Grower


@dataclass
class _Tally:
    """What the first `trees` trees say of one graph, so that an epoch applies only its own."""

    columns: Columns
    sums: np.ndarray
    trees: int = 0


class Boosting(Grown):
    """A class's logit is the sum of its trees. Each round adds a Newton step on the cross-entropy, as a tree a class.

    A class that none of the n training nodes has gets the weight 1 / 2n, against 1 for the others together.
    Each of several labels has the trees of two classes. A number is the sum of trees that lower the squared error.
    """

    counts: torch.Tensor
    """The training nodes of each class."""

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        self.register_buffer("counts", torch.ones(classes, dtype=torch.int64))
        self._keep(Forest.empty())
        self._grower: Grower | None = None
        self._tallies: WeakKeyDictionary[Inputs, _Tally] = WeakKeyDictionary()

    @property
    def forest(self) -> Forest:
        return Forest(*(self.get_buffer(name).cpu().numpy() for name in Forest._fields))

    @property
    def size(self) -> int:
        return len(self.get_buffer("value"))

    def grow(self, inputs: Inputs, number: int, seed: int) -> None:
        if self._grower is None:
            from gearflow.models.trees.growth import Grower  # applying stored trees need not wait for scikit-learn

            self._grower = Grower(inputs, self._tally(inputs).columns, self.settings, seed)
            if label_type_of(inputs.train_labels) == "class":
                self.counts.copy_(torch.tensor(np.bincount(inputs.train_labels, minlength=self.classes)))
        self._keep(Forest.joined([self.forest, self._grower.round(number)]))

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        tally, forest = self._tally(inputs), self.forest
        forest.add_to(tally.sums, tally.columns, tally.trees)
        tally.trees = len(forest.roots)
        scores = torch.from_numpy(tally.sums.T).to(inputs.graph.weights, copy=True)
        if label_type_of(inputs.train_labels) == "class":
            absent, unseen = self.counts == 0, -math.log(2 * int(self.counts.sum()))
            scores = scores.masked_fill_(absent, -math.inf).log_softmax(1).masked_fill_(absent, unseen)
        return Output(scores, scores)

    def resize(self, buffers: Mapping[str, torch.Tensor]) -> None:
        super().resize(buffers)
        self._tallies.clear()

    def __getstate__(self) -> dict[str, Any]:
        """A copy has the trees, and not the working tables."""
        return vars(self) | {"_grower": None, "_tallies": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"_tallies": WeakKeyDictionary()})

    def _keep(self, forest: Forest) -> None:
        for name, array in forest._asdict().items():
            self.register_buffer(name, torch.tensor(array, device=self.counts.device))

    def _tally(self, inputs: Inputs) -> _Tally:
        if inputs not in self._tallies:
            columns = Columns(inputs, self.settings.trees.neighbour_hops)
            self._tallies[inputs] = _Tally(columns, np.zeros((self.classes, columns.nodes)))
        return self._tallies[inputs]
