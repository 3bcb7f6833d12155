"""The encoder of a tuned graph autoencoder (Ma, Wang, Wang and Zhang, 2024)."""

import torch
from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.models.norms.layer import LayerNorm
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import draw_mask, dropout


class GAE(Network):
    """Σ_k softmax(a)_k H(k), where H(1) = S (dropout(X) W + b) and H(k+1) = S dropout(LayerNorm(H(k))).

    a is learned. The authors have no `input_dropout`.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        self.start = Dense(features, classes)
        self.norms = nn.ModuleList(LayerNorm(classes, settings) for _ in range(settings.size.layers - 1))
        self.shares = nn.Parameter(torch.zeros(settings.size.layers))

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        graph, shares = inputs.graph, self.shares.softmax(0)

        def step(index: int, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
            x, total = state
            if index:
                x = dropout(
                    self.norms[index - 1](x, graph, False), draw_mask(self.settings.size.dropout, self.training)
                )
            x = aggregate(graph.operator("symmetric"), x)
            if watch:
                watch(x, shares[index].item())
            return x, shares[index] * x + total

        start = self.start(inputs.features, draw_mask(self.settings.input_dropout, self.training))
        total = self.through(len(shares), step, (start, start.new_zeros(())))[1]
        return Output(total, total)
