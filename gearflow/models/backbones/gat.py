"""Graph attention (Veličković et al., 2018), with three ways to score an edge."""

import torch
from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.data.on_disk import is_large
from gearflow.models.dense import new_bias, new_weight
from gearflow.models.hops import first_rows, in_stretches
from gearflow.models.slots import Backbone
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate, entry_dots
from gearflow.ops.attention import additive_scores, edge_softmax
from gearflow.ops.dropout import Mask, draw_mask, dropout
from gearflow.ops.epilogue import plain_epilogue
from gearflow.ops.gathering import gathering
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features, Pattern, Sparse
from gearflow.ops.streamed import stacked


class GAT(Backbone):
    """H'_i = Σ_j α_ij Z_j + b over i and its neighbours, with Z = H W and α_i = softmax_j(score(Z_i, Z_j)).

    Hidden layers share their width among `heads`. The output layer averages `output_heads`. As in the authors' code,
    `attention_dropout` falls on α and, after the scoring, on Z.
    """

    narrows = True

    def __init__(self, inputs: int, outputs: int, settings: Settings, is_output: bool) -> None:
        super().__init__(inputs, outputs, settings, is_output)
        self.heads = settings.layer.output_heads if is_output else settings.layer.heads
        self.averaged, self.dropout = is_output and self.heads > 1, settings.layer.attention_dropout
        width = outputs * self.heads if is_output else outputs
        self.weight = new_weight(inputs, width, settings.layer.init)
        self.score = _SCORES[settings.layer.attention](self.heads, width // self.heads)
        self.bias = new_bias(inputs, outputs, settings.layer.init, settings.layer.bias)

    def forward(self, x: Features, graph: Topology, mask: Mask, relu: bool) -> Tensor:
        z = gathering(linear(x, self.weight, mask=mask))
        if graph.sparing and is_large((graph.pattern.entries, z.shape[1])):
            return stacked((self._attend(*stretch, relu) for stretch in in_stretches(graph, z)), graph.nodes)
        return self._attend(graph.operator("sum"), z, relu)

    def _attend(self, edges: Sparse, z: Tensor, relu: bool) -> Tensor:
        shares = edge_softmax(edges, self.score(edges.pattern, z))
        shares, z = (dropout(tensor, draw_mask(self.dropout, self.training)) for tensor in (shares, z))
        attention = Sparse(edges.pattern, shares)
        if self.averaged:
            return plain_epilogue(aggregate(attention, z).unflatten(1, (self.heads, -1)).mean(1), self.bias, relu)
        return aggregate(attention, z, self.bias, relu=relu)


class HeadwiseMap(nn.Module):
    """A linear map of each head's own columns."""

    def __init__(self, heads: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.stack([new_weight(inputs, outputs, "glorot") for _ in range(heads)]))

    def matrix(self) -> Tensor:
        return self.weights.squeeze(0) if len(self.weights) == 1 else torch.block_diag(*self.weights)

    def forward(self, z: Tensor) -> Tensor:
        return linear(z, self.matrix())


class Additive(nn.Module):
    """LeakyReLU(a · Z_i + a' · Z_j)."""

    def __init__(self, heads: int, width: int) -> None:
        super().__init__()
        self.own, self.other = HeadwiseMap(heads, width, 1), HeadwiseMap(heads, width, 1)

    def forward(self, pattern: Pattern, z: Tensor) -> Tensor:
        return additive_scores(pattern, linear(z, torch.cat([self.own.matrix(), self.other.matrix()], dim=1)))


class Bilinear(nn.Module):
    """Z_i B Z_jᵀ."""

    def __init__(self, heads: int, width: int) -> None:
        super().__init__()
        self.heads, self.form = heads, HeadwiseMap(heads, width, width)

    def forward(self, pattern: Pattern, z: Tensor) -> Tensor:
        return entry_dots(pattern, self.form(first_rows(z, pattern.shape[0])), z, self.heads)


class Perceptron(nn.Module):
    """a · ReLU(Z_i U + Z_j V)."""

    def __init__(self, heads: int, width: int) -> None:
        super().__init__()
        self.own, self.other = HeadwiseMap(heads, width, width), HeadwiseMap(heads, width, width)
        self.out = HeadwiseMap(heads, width, 1)

    def forward(self, pattern: Pattern, z: Tensor) -> Tensor:
        own, other = (Sparse(ends, z.new_ones(pattern.entries)) for ends in pattern.ends)
        messages = self.other(z)
        plus = aggregate(own, self.own(first_rows(z, pattern.shape[0])))
        return self.out(aggregate(other, messages, plus=plus, relu=True))


_SCORES = {"additive": Additive, "bilinear": Bilinear, "mlp": Perceptron}
