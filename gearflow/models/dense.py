"""Learned linear maps and their initial values."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from gearflow.ops.dropout import KEEP_ALL, Mask, draw_mask
from gearflow.ops.linear import linear
from gearflow.ops.sparse import Features


def _uniform(bound: float, *shape: int) -> nn.Parameter:
    return nn.Parameter(torch.empty(shape).uniform_(-bound, bound))


def new_weight(inputs: int, outputs: int, init: str) -> nn.Parameter:
    """Uniform in ±1/√outputs (`uniform`), ±√(6/(inputs + outputs)) (`glorot`) or ±1/√inputs (`pytorch`)."""
    variance = {"uniform": outputs, "glorot": (inputs + outputs) / 6, "pytorch": inputs}[init]
    return _uniform(variance**-0.5, inputs, outputs)


def new_bias(inputs: int, outputs: int, init: str, wanted: bool = True) -> nn.Parameter | None:
    """Drawn like the weights, except that Glorot's is zero."""
    bound = {"uniform": outputs**-0.5, "glorot": 0, "pytorch": inputs**-0.5}[init]
    return _uniform(bound, outputs) if wanted else None


class Dense(nn.Module):
    """mask(X) W + b."""

    def __init__(self, inputs: int, outputs: int, init: str = "pytorch", bias: bool = True) -> None:
        super().__init__()
        self.weight = new_weight(inputs, outputs, init)
        self.bias = new_bias(inputs, outputs, init, bias)

    def forward(self, x: Features, mask: Mask = KEEP_ALL, relu: bool = False) -> Tensor:
        return linear(x, self.weight, self.bias, mask=mask, relu=relu)


class MLP(nn.ModuleList):
    """Linear maps through `sizes`, with ReLU and dropout between them."""

    def __init__(self, sizes: Sequence[int], init: str, bias: bool, dropout: float = 0) -> None:
        super().__init__(Dense(inputs, outputs, init, bias) for inputs, outputs in pairwise(sizes))
        self.dropout = dropout

    def forward(self, x: Features, mask: Mask = KEEP_ALL, relu: bool = False) -> Tensor:
        *hidden, last = self
        for layer in hidden:
            x, mask = layer(x, mask, relu=True), draw_mask(self.dropout, self.training)
        return last(x, mask, relu)
