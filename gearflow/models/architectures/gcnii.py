"""GCNII (Chen et al., 2020)."""

import math

import torch
from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense, new_weight
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import draw_mask, dropout
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Sparse


class GCNII(Network):
    """H(l) = ReLU((1 − β) M + β M W), with M = (1 − α) P + α H(0), P = S dropout(H(l−1)) and β = ln(λ/l + 1).

    H(0) = ReLU(Linear(dropout(X))), and a Linear classifies. `layers` counts neither. The `star` variant has
    P W + H(0) W' in place of M W. α is `initial_weight` and λ is `identity_strength`.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        width, self.star = settings.size.width, settings.particular.variant == "star"
        self.first = Dense(features, width)
        count = settings.size.layers * (2 if self.star else 1)
        matrices = tuple(new_weight(width, width, "uniform") for _ in range(count))
        self.weights = nn.Parameter(torch.stack(matrices).view(settings.size.layers, -1, width, width))
        self.last = Dense(width, classes)

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        rate, alpha = self.settings.size.dropout, self.settings.particular.initial_weight
        start = self.first(inputs.features, draw_mask(rate, self.training), relu=True)
        operator = inputs.graph.operator("symmetric")
        if not self.star:
            operator, start_share = Sparse(operator.pattern, (1 - alpha) * operator.values), alpha * start
        matrices = self._with_identity(inputs.graph)

        def step(index: int, x: Tensor) -> Tensor:
            mask = draw_mask(rate, self.training)
            if self.star:
                plus = linear(start, matrices[2 * index + 1])
                return aggregate(operator, linear(x, matrices[2 * index], mask=mask), plus=plus, relu=True)
            return linear(aggregate(operator, dropout(x, mask), plus=start_share), matrices[index], relu=True)

        x = self.iterate(step, start, watch)
        return Output(self.last(x, draw_mask(rate, self.training)), x)

    def weight_decays(self) -> dict[nn.Parameter, float]:
        return super().weight_decays() | {self.weights: self.settings.particular.conv_weight_decay}

    def _with_identity(self, graph: Topology) -> tuple[Tensor, ...]:
        """(1 − β) I + β W for each layer. In the `star` variant the two matrices share I as 1 − α to α."""
        depth, _, width, _ = self.weights.shape
        alpha, strength = self.settings.particular.initial_weight, self.settings.particular.identity_strength
        betas = (math.log(strength / number + 1) for number in range(1, depth + 1))
        beta = graph.constant(_on_device, *betas)
        shares = graph.constant(_on_device, *([1 - alpha, alpha] if self.star else [1]))
        diagonals = torch.outer(1 - beta, shares).unsqueeze(2).expand(-1, -1, width)
        return torch.addcmul(diagonals.diag_embed(), beta.view(-1, 1, 1, 1), self.weights).flatten(0, 1).unbind()


def _on_device(graph: Topology, *numbers: float) -> Tensor:
    return graph.weights.new_tensor(numbers)
