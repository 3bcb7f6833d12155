"""An optimiser's step on flat tensors, in place. The rules and their constants are PyTorch's defaults."""

from collections.abc import Callable, Sequence

from torch import Tensor

from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch.paths import kernels_for


def descend(
    rule: str,
    values: Tensor,
    gradient: Tensor,
    moments: Tensor,
    decays: Tensor,
    factors: Tensor | None,
    scalars: Sequence[float] | Tensor,
) -> None:
    """One step of `sgd`, `rmsprop`, `adam` or `adamw`, which may overwrite `gradient`.

    `moments` has the running mean and square. Each value has its weight decay, and perhaps a factor on its learning
    rate. `scalars` are −lr, −rate and ε, of which the last two hold Adam's corrections.
    """
    kernels = kernels_for(values, gradient, moments, decays, factors, scalars if isinstance(scalars, Tensor) else None)
    if kernels is None or not (values.is_contiguous() and moments.is_contiguous()):
        return plain_descend(rule, values, gradient, moments, decays, factors, scalars)
    count = values.numel()
    factors = None if factors is None else checked(factors, count)
    kernels.descend(
        rule, values, checked(gradient, count), checked(moments, 2, count), checked(decays, count), factors, scalars
    )


def plain_descend(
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
