"""What a node counts for in the classic scores of a link (Liben-Nowell and Kleinberg, 2007)."""

from collections.abc import Callable

import numpy as np

from gearflow.models.network import Inputs, Network, Output, Watcher

_WORTH: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "common-neighbours": np.ones_like,
    # A common neighbour has at least two neighbours.
    "adamic-adar": lambda degrees: 1 / np.log(np.maximum(degrees, 2)),
    "resource-allocation": lambda degrees: 1 / np.maximum(degrees, 2),
    "preferential-attachment": lambda degrees: degrees,
}


class Heuristic(Network):
    """1, 1 / ln d, 1 / d or d for a node with d neighbours. Weights on the edges do not count."""

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        degrees = np.diff(inputs.graph.adjacency.indptr).astype(np.float64)
        worth = inputs.graph.weights.new_tensor(_WORTH[self.settings.links.heuristic](degrees)[:, None])
        return Output(worth, worth)
