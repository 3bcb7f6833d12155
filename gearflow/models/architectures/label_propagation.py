"""Label propagation (Zhou et al., 2004)."""

import numpy as np
import torch
from torch import Tensor

from gearflow.data.graph import label_type_of
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.operators import normalised
from gearflow.ops.aggregate import aggregate

_TRACE = 1e-6


class LabelPropagation(Network):
    """Y ← clip((1 − α) N Y + α Y(0), 0, 1), `layers` times, where Y(0) marks the training labels.

    N is D^-½ A D^-½, without self-loops, and α is `teleport`. The scores are log Y, so a node's probabilities are
    its row of Y over its sum. A node that no label reaches gets the classes' shares of the training nodes.
    Along directed edges, the degree is that of the edges in at one end and of the edges out at the other.

    Numbers and several labels spread without the clip, beside a column W that marks the training nodes. Y / W is then
    a weighted mean of the training nodes' values. A trace of their plain mean is added, for the nodes that none reach.
    """

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        graph, alpha = inputs.graph, self.settings.particular.teleport
        kind = label_type_of(inputs.train_labels)
        if kind == "class":
            known = np.zeros((graph.nodes, self.classes), np.float32)
            known[inputs.train, inputs.train_labels] = 1
        else:
            known = np.zeros((graph.nodes, self.classes + 1), np.float32)
            known[inputs.train] = np.column_stack([inputs.train_labels, np.ones(len(inputs.train))])
        start = graph.weights.new_tensor(known)
        if self.settings.data.directed:
            operator = normalised(graph.operator("sum", self_loops=False), "symmetric", 1 - alpha)
        else:
            operator = graph.damped(alpha, self_loops=False)

        def step(index: int, y: Tensor) -> Tensor:
            y = aggregate(operator, y, plus=start, plus_factor=alpha)
            return y.clamp_(0, 1) if kind == "class" else y

        y = self.iterate(step, start, watch)
        if kind != "class":
            sums = y + _TRACE * start.sum(0) / len(inputs.train)
            means = sums[:, :-1] / sums[:, -1:]
            return Output(means if kind == "number" else means.logit(_TRACE), y)
        reached = torch.where(y.sum(1, keepdim=True) > 0, y, start.sum(0))
        return Output((reached / reached.sum(1, keepdim=True)).clamp_min(1e-12).log(), y)
