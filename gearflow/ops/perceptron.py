"""A sum over neighbours, and two linear maps that each end in a batch norm and a ReLU, as one op on a CPU.

On a batch of small graphs, the five ops that define it spend most of their time in Python.
"""

from typing import Any, NamedTuple

from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import perceptron
from gearflow.ops.cpu.tensors import checked
from gearflow.ops.dispatch import on_cpu
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import kernels_for
from gearflow.ops.sparse import Sparse

_MOST_ENTRIES = 4_000_000  # beyond which the separate ops are worth their threads


class Stage(NamedTuple):
    """ReLU(gain (x weight − mean) / √(variance + ε) + bias). The weight is square, or absent in the first stage."""

    weight: Tensor | None
    gain: Tensor
    bias: Tensor
    running_mean: Tensor
    running_variance: Tensor


def has_perceptron(rows: int, weight: Tensor) -> bool:
    """Whether the op takes this many rows, with this weight in its second stage."""
    return rows * len(weight) <= _MOST_ENTRIES and kernels_for(weight) is on_cpu


def normalised_perceptron(
    matrix: Sparse, x: Tensor, first: Stage, second: Stage, momentum: float, epsilon: float
) -> Tensor:
    """second(first(matrix x)), where the running statistics move toward the batch's by `momentum`.

    With a momentum of 0 they are used in place of the batch's, and there is no gradient.
    """
    x = checked(x, matrix.shape[0], len(second.gain))
    return _Perceptron.run(x, *first[:3], *second[:3], (*first[3:], *second[3:], momentum, epsilon), matrix)


class _Perceptron(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, *arguments: Any) -> Tensor:
        (count, width), (*parameters, running, matrix) = x.shape, arguments
        kept, out = new_floats(2 * (count + perceptron.FACTS) + perceptron.STRIP, width), new_floats(count, width)
        ctx.entries = matrix.pattern.starts, matrix.pattern.columns, matrix.values
        perceptron.forward(1, width, count, *ctx.entries, x, *parameters, *running, kept, out)
        ctx.save_for_backward(x, parameters[0], parameters[3], kept)
        return out

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (count, width), saved = gradient.shape, ctx.saved_tensors
        spare = new_floats(count + 2 * perceptron.STRIP + width, width)
        for_weights, for_norms, for_x = new_floats(2, width, width), new_floats(4, width), new_floats(count, width)
        perceptron.backward(1, width, count, *ctx.entries, *saved, gradient, spare, for_weights, for_norms, for_x)
        (first, second), norms = for_weights.unbind(), for_norms.unbind()
        return for_x, None if saved[1] is None else first, *norms[:2], second, *norms[2:], None, None
