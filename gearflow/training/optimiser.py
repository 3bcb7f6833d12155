"""Optimisers over one flat buffer.

A deep model has hundreds of small tensors, and `torch.optim` spends more on visiting them than on arithmetic.
The rules and constants are PyTorch's defaults.
"""

from collections.abc import Callable, Mapping, Sequence

import torch
from torch import Tensor, nn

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
        _update(self.rule, self.values, gradient, self.moments, self.decays, self._factors, scalars)

    def _by_entry(self, stated: Mapping[nn.Parameter, float], default: float) -> Tensor:
        return torch.cat([torch.full_like(each, stated.get(each, default)).flatten() for each in self.parameters])


def _update(
    rule: str,
    values: Tensor,
    gradient: Tensor,
    moments: Tensor,
    decays: Tensor,
    factors: Tensor | None,
    scalars: Sequence[float] | Tensor,
) -> None:
    (lr, rate, epsilon), (mean, square) = scalars, moments

    def scaled(direction: Tensor) -> Tensor:
        return direction if factors is None else direction * factors

    if rule == "adamw":
        _add(Tensor.addcmul_, values, lr, values, scaled(decays))
    else:
        gradient.addcmul_(values, decays)

    if rule == "sgd" and isinstance(rate, Tensor):
        values.addcmul_(scaled(gradient), rate)
    elif rule == "sgd":
        values.add_(scaled(gradient), alpha=rate)
    elif rule == "rmsprop":
        square.mul_(0.99).addcmul_(gradient, gradient, value=0.01)
        _add(Tensor.addcdiv_, values, rate, scaled(gradient), square.sqrt().add_(epsilon))
    else:
        mean.lerp_(gradient, 0.1)
        square.mul_(0.999).addcmul_(gradient, gradient, value=0.001)
        _add(Tensor.addcdiv_, values, rate, scaled(mean), square.sqrt().add_(epsilon))


def _add(combine: Callable[..., Tensor], values: Tensor, factor: float | Tensor, left: Tensor, right: Tensor) -> None:
    """values += (factor left) × or / right. PyTorch would read a tensor back to the host to use it as `value`."""
    if isinstance(factor, Tensor):
        combine(values, factor * left, right)
    else:
        combine(values, left, right, value=factor)
