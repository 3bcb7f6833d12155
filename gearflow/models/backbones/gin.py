"""The graph isomorphism network's layer (Xu et al., 2019), and its form with edge features (Hu et al., 2020)."""

import torch
from torch import Tensor, nn

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import Mask, dropout
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, Pattern, Sparse, as_dense


class GIN(Backbone):
    """H'_i = MLP((1 + ε) H_i + Σ_j M_ij) over the neighbours of i. The MLP is Linear, the run's `norm`, ReLU, Linear.

    M_ij is H_j or, where the edges have features E, ReLU(H_j + Linear(E_ij)). ε is 0, or learned from there.
    """

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        width, layer = settings.size.width, settings.layer
        self.first = Dense(inputs, width, layer.init, layer.bias)
        self.norm = None if settings.depth.norm == "none" else part("norm", settings.depth.norm)(width, settings)
        self.second = Dense(width, outputs, layer.init, layer.bias)
        self.epsilon = nn.Parameter(torch.zeros(())) if layer.own_weight == "learned" else None
        reads_edges = layer.edge_features and settings.edge_width
        self.edges = Dense(settings.edge_width, inputs, layer.init) if reads_edges else None

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        bare = self.norm is None
        if self.edges is None:  # the first map commutes with the sum, and takes sparse features as they are
            x = linear(x, self.first.weight, mask=mask)
            extra = None if self.epsilon is None else self.epsilon * x
            x = aggregate(graph.operator("sum"), x, self.first.bias, plus=extra, relu=bare)
        else:
            x = dropout(as_dense(x), mask)
            senders, receivers = graph.constant(_through_edges)
            messages = aggregate(senders, x, plus=self.edges(graph.edge_features), relu=True)
            own = x if self.epsilon is None else (1 + self.epsilon) * x
            x = self.first(aggregate(receivers, messages, plus=own), relu=bare)
        return self.second(x if self.norm is None else self.norm(x, graph, True), relu=relu)


def _through_edges(graph: Topology) -> tuple[Sparse, Sparse]:
    """One matrix gives each entry its sender's row. The other sums the entries' rows, weighted, at their receivers."""
    pattern, senders = graph.pattern, graph.pattern.ends[1]
    receivers = Pattern((graph.nodes, pattern.entries), pattern.starts, pattern.rows, senders.rows)
    return Sparse(senders, torch.ones_like(graph.weights)), Sparse(receivers, graph.weights)
