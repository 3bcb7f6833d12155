"""Label propagation (Zhou et al., 2004)."""

import numpy as np
import torch
from torch import Tensor

from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.operators import normalised
from gearflow.ops.aggregate import aggregate


class LabelPropagation(Network):
    """Y ← clip((1 − α) N Y + α Y(0), 0, 1), `layers` times, where Y(0) marks the training labels.

    N is D^-½ A D^-½, without self-loops, and α is `teleport`. The scores are log Y, so a node's probabilities are
    its row of Y over its sum. A node that no label reaches gets the classes' shares of the training nodes.
    Along directed edges, the degree is that of the edges in at one end and of the edges out at the other.
    """

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        graph, alpha = inputs.graph, self.settings.particular.teleport
        known = np.zeros((graph.nodes, self.classes), np.float32)
        known[inputs.train, inputs.train_labels] = 1
        start = graph.weights.new_tensor(known)
        if self.settings.data.directed:
            operator = normalised(graph.operator("sum", self_loops=False), "symmetric", 1 - alpha)
        else:
            operator = graph.damped(alpha, self_loops=False)

        def step(index: int, y: Tensor) -> Tensor:
            return aggregate(operator, y, plus=start, plus_factor=alpha).clamp_(0, 1)

        y = self.iterate(step, start, watch)
        reached = torch.where(y.sum(1, keepdim=True) > 0, y, start.sum(0))
        return Output((reached / reached.sum(1, keepdim=True)).clamp_min(1e-12).log(), y)
