"""Optimisers over one flat buffer.

A deep model has hundreds of small tensors, and `torch.optim` spends more on visiting them than on arithmetic.
The rules and constants are PyTorch's defaults.
"""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from gearflow.ops.descent import descend

_EPSILON = 1e-8


class Optimiser:
    """Takes over the parameters' storage: from here on they are views of `values`."""

    def __init__(
        self,
        parameters: Sequence[nn.Parameter],
        rule: str,
        lr: float,
        decays: Mapping[nn.Parameter, float],
        rates: Mapping[nn.Parameter, float] | None = None,
        clip: float | None = None,
    ) -> None:
        """`rates` has the learning rates that differ from `lr`. They follow any later change of it, in proportion."""
        self.parameters, self.rule, self.lr, self.clip = tuple(parameters), rule, lr, clip
        self.values = torch.cat([parameter.detach().flatten() for parameter in parameters])
        sizes = [parameter.numel() for parameter in parameters]
        for parameter, stretch in zip(parameters, self.values.split(sizes), strict=True):
            parameter.data = stretch.view_as(parameter)
        self.decays = self._by_entry(decays, 0.0)
        self._factors = self._by_entry(rates, lr) / lr if rates else None
        self.moments = self.values.new_zeros(2, len(self.values))
        self._gradient = torch.empty_like(self.values)

    def scalars(self, number: int) -> tuple[float, float, float]:
        """All that differs in step `number`, counted from 1: −lr, −rate and ε. The last two hold Adam's corrections."""
        if self.rule in ("sgd", "rmsprop"):
            return -self.lr, -self.lr, _EPSILON
        correction = (1 - 0.999**number) ** 0.5
        return -self.lr, -self.lr * correction / (1 - 0.9**number), _EPSILON * correction

    def step(self, loss: Tensor, scalars: Sequence[float] | Tensor) -> None:
        """A recorded step has its `scalars` in a tensor. A parameter that the loss does not use has gradient 0."""
        gradients = torch.autograd.grad(loss, self.parameters, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in gradients], out=self._gradient)
        if self.clip:  # as `clip_grad_norm_`, and so before the weight decay
            gradient.mul_((self.clip / (torch.linalg.vector_norm(gradient) + 1e-6)).clamp_(max=1))
        descend(self.rule, self.values, gradient, self.moments, self.decays, self._factors, scalars)

    def _by_entry(self, stated: Mapping[nn.Parameter, float], default: float) -> Tensor:
        return torch.cat([torch.full_like(each, stated.get(each, default)).flatten() for each in self.parameters])
