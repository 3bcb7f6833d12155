"""What a common neighbour counts for in the classic scores of a link (Liben-Nowell and Kleinberg, 2007)."""

from collections.abc import Callable

import numpy as np

from gearflow.models.network import Inputs, Network, Output, Watcher

_WORTH: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "common-neighbours": np.ones_like,
    "adamic-adar": lambda degrees: 1 / np.log(degrees),
    "resource-allocation": np.reciprocal,
}


class Heuristic(Network):
    """1, 1 / ln d or 1 / d for a node with d neighbours. Weights on the edges do not count."""

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        degrees = np.maximum(np.diff(inputs.graph.adjacency.indptr), 2.0)  # a common neighbour has at least two
        worth = inputs.graph.weights.new_tensor(_WORTH[self.settings.links.heuristic](degrees)[:, None])
        return Output(worth, worth)
