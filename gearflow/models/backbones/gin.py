"""The graph isomorphism network's layer (Xu et al., 2019), and its form with edge features (Hu et al., 2020)."""

import torch
from torch import Tensor, nn

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense
from gearflow.models.norms.batch import EPSILON, BatchNorm
from gearflow.models.slots import Backbone, Norm
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import KEEP_ALL, Mask, dropout
from gearflow.ops.linear import linear
from gearflow.ops.perceptron import Stage, has_perceptron, normalised_perceptron
from gearflow.ops.sparse import Features, Pattern, Sparse, as_dense


class GIN(Backbone):
    """H'_i = MLP((1 + ε) H_i + Σ_j M_ij) over the neighbours of i. The MLP is Linear, the run's `norm`, ReLU, Linear.

    M_ij is H_j or, where the edges have features E, ReLU(H_j + Linear(E_ij)). ε is 0, or learned from there.
    A map before a batch norm has no bias, which the norm would take away again.
    """

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        width, layer, norm = settings.size.width, settings.layer, settings.depth.norm
        ends_in_batch_norm = norm == "batch" and not is_output and layer.mlp_layers == 1
        self.first = Dense(inputs, width, layer.init, layer.bias and norm != "batch")
        self.norm = None if norm == "none" else part("norm", norm)(width, settings)
        self.second = Dense(width, outputs, layer.init, layer.bias and not ends_in_batch_norm)
        self.epsilon = nn.Parameter(torch.zeros(())) if layer.own_weight == "learned" else None
        reads_edges = layer.edge_features and settings.edge_width
        self.edges = Dense(settings.edge_width, inputs, layer.init) if reads_edges else None

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        x = self._first_map(x, graph, mask)
        return self.second(x if self.norm is None else self.norm(x, graph, True), relu=relu)

    def normalised(self, x: Features, graph: Topology, mask: Mask, norm: Norm, relu: bool) -> Tensor:
        first: Tensor | None = self.first.weight
        second, inner = self.second.weight, self.norm
        fits = graph.members and relu and self.training == torch.is_grad_enabled()
        if not (fits and type(norm) is type(inner) is BatchNorm and has_perceptron(graph.nodes, second)):
            return super().normalised(x, graph, mask, norm, relu)
        matrix = graph.operator("sum")
        if self.edges is not None or self.epsilon is not None:
            matrix, x, first = Sparse(graph.pattern, graph.loops), self._first_map(x, graph, mask), None
        elif not isinstance(x, Tensor) or mask is not KEEP_ALL or self.first.weight.shape != second.shape:
            x, first = linear(x, self.first.weight, mask=mask), None
        momentum = norm.running.momentum if self.training else 0
        return normalised_perceptron(matrix, x, _stage(first, inner), _stage(second, norm), momentum, EPSILON)

    def _first_map(self, x: Features, graph: Topology, mask: Mask) -> Tensor:
        relu = self.norm is None
        if self.edges is None:  # the map commutes with the sum, and takes sparse features as they are
            x = linear(x, self.first.weight, mask=mask)
            extra = None if self.epsilon is None else self.epsilon * x
            return aggregate(graph.operator("sum"), x, self.first.bias, plus=extra, relu=relu)
        x = dropout(as_dense(x), mask)
        senders, receivers = graph.constant(_through_edges)
        messages = aggregate(senders, x, plus=self.edges(graph.edge_features), relu=True)
        own = x if self.epsilon is None else (1 + self.epsilon) * x
        return self.first(aggregate(receivers, messages, plus=own), relu=relu)


def _stage(weight: Tensor | None, norm: BatchNorm) -> Stage:
    return Stage(weight, norm.gain, norm.bias, norm.running.mean, norm.running.variance)


def _through_edges(graph: Topology) -> tuple[Sparse, Sparse]:
    """One matrix gives each entry its sender's row. The other sums the entries' rows, weighted, at their receivers."""
    pattern, senders = graph.pattern, graph.pattern.ends[1]
    receivers = Pattern((graph.nodes, pattern.entries), pattern.starts, pattern.rows, senders.rows)
    return Sparse(senders, torch.ones_like(graph.weights)), Sparse(receivers, graph.weights)
