"""The encoder of Neural Common Neighbours (Wang, Yang and Zhang, 2024). Its decoder is among those of links."""

import torch
from torch import nn

from gearflow.catalogue.settings import Settings
from gearflow.models.dense import Dense
from gearflow.models.network import Inputs, Network, Output, Watcher
from gearflow.ops.aggregate import aggregate
from gearflow.ops.dropout import draw_mask, dropout


class NCN(Network):
    """a dropout(S^K dropout(dropout(X) W + b)), with K = `layers` and a learned number a.

    The rates are `input_dropout`, `dropout` and `output_dropout`, from the inside out.
    """

    def __init__(self, features: int, classes: int, settings: Settings) -> None:
        super().__init__(features, classes, settings)
        self.start = Dense(features, classes)
        self.scale = nn.Parameter(torch.ones(1))

    def forward(self, inputs: Inputs, watch: Watcher | None = None) -> Output:
        settings, operator = self.settings, inputs.graph.operator("symmetric")
        x = self.start(inputs.features, draw_mask(settings.input_dropout, self.training))
        x = dropout(x, draw_mask(settings.size.dropout, self.training))
        x = self.iterate(lambda index, x: aggregate(operator, x), x, watch)
        return Output(self.scale * dropout(x, draw_mask(settings.particular.output_dropout, self.training)), x)
