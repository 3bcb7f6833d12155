"""The running statistics that batch-style norms use in evaluation."""

import torch
from torch import Tensor, nn


class RunningMoments(nn.Module):
    mean: Tensor
    variance: Tensor

    def __init__(self, shape: tuple[int, ...], momentum: float) -> None:
        super().__init__()
        self.momentum = momentum
        self.register_buffer("mean", torch.zeros(shape))
        self.register_buffer("variance", torch.ones(shape))

    @torch.no_grad()
    def update(self, mean: Tensor, variance: Tensor, count: int) -> None:
        """Move toward one batch's moments. As in PyTorch, the variance kept is the unbiased one."""
        self.mean.lerp_(mean, self.momentum)
        self.variance.lerp_(variance * (count / max(count - 1, 1)), self.momentum)
