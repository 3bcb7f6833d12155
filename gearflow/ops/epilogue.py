"""The bias and ReLU that end both a dense and a sparse product."""

from typing import Any

from torch import Tensor


def plain_epilogue(x: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    x = x if bias is None else x + bias
    return x.relu() if relu else x


def epilogue_gradients(
    ctx: Any, gradient: Tensor, activated: Tensor | None, has_bias: bool
) -> tuple[Tensor, Tensor | None]:
    """The gradient of the product, and the parts of the bias's. `activated` is the ReLU's result, if there was one.

    The op that read that result may have left both in `ctx.gated`. They serve unless autograd has added to the first.
    """
    if activated is None and not has_bias:
        return gradient, None
    gated, parts = ctx.gated.pop() if ctx.gated else (None, None)
    if gated is not gradient:
        gated, parts = ctx.kernels.gate_and_sum(gradient, activated)
    return gated, parts if has_bias else None
