"""Jumping knowledge (Xu et al., 2018): one representation from those of all layers."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn


class Concatenate(nn.Module):
    """[H(1) | … | H(L)]."""

    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        self.width = depth * width

    def forward(self, layers: Sequence[Tensor]) -> Tensor:
        return torch.cat(tuple(layers), dim=1)


class Maximum(nn.Module):
    """The entrywise maximum of H(1), …, H(L)."""

    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        self.width = width

    def forward(self, layers: Sequence[Tensor]) -> Tensor:
        if not torch.is_grad_enabled():
            return reduce(torch.maximum, layers)
        return torch.stack(tuple(layers)).amax(0)


class Recurrent(nn.Module):
    """Σ_l softmax_l(a · LSTM(H)_l) H(l), with a bidirectional LSTM over each node's layers.

    Its state has `width` entries. PyG's has depth × width / 2, which is 21 million parameters at 64 layers.
    """

    def __init__(self, depth: int, width: int) -> None:
        super().__init__()
        self.width = width
        self.lstm = nn.LSTM(width, width, bidirectional=True)
        self.score = nn.Linear(2 * width, 1, bias=False)

    def forward(self, layers: Sequence[Tensor]) -> Tensor:
        stacked = torch.stack(tuple(layers))
        return (self.score(self.lstm(stacked)[0]).softmax(0) * stacked).sum(0)
