"""The bias and ReLU that end both a dense and a sparse product."""

from torch import Tensor

from gearflow.ops.dispatch.paths import Kernels


def plain_epilogue(x: Tensor, bias: Tensor | None, relu: bool) -> Tensor:
    x = x if bias is None else x + bias
    return x.relu() if relu else x


def epilogue_gradients(
    gradient: Tensor, activated: Tensor | None, has_bias: bool, kernels: Kernels
) -> tuple[Tensor, Tensor | None]:
    """The gradient of the product, and the parts of the bias's. `activated` is the ReLU's result, if there was one."""
    if activated is None and not has_bias:
        return gradient, None
    gated, parts = kernels.gate_and_sum(gradient, activated)
    return gated, parts if has_bias else None
