"""The kernel for an optimiser's step."""

import math

import numpy as np

from gearflow.ops.cpu.arguments import Block, Floats, given
from gearflow.ops.cpu.launch import Kernel


@Kernel
def descend(
    block: Block,
    width: int,
    values: Floats,
    gradient: Floats,
    means: Floats,
    squares: Floats,
    decays: Floats,
    factors: Floats,
    scalars: Floats,
    decoupled: bool,
) -> None:
    """`ops.descent.plain_descend` in one pass. RMSProp keeps no means, and SGD no squares either."""
    lr, rate, epsilon = scalars[0], scalars[1], scalars[2]
    kept, fresh = (np.float32(0.999), np.float32(0.001)) if given(means) else (np.float32(0.99), np.float32(0.01))
    for entry in range(block.start, block.stop):
        k = np.uint64(entry)
        value, direction, factor = values[k], gradient[k], factors[k] if given(factors) else np.float32(1)
        if decoupled:
            value += lr * value * (decays[k] * factor)
        else:
            direction += value * decays[k]
        divisor = np.float32(1)
        if given(squares):
            squares[k] = square = kept * squares[k] + fresh * direction * direction
            divisor = math.sqrt(square) + epsilon
        if given(means):
            means[k] = direction = means[k] + np.float32(0.1) * (direction - means[k])
        values[k] = value + rate * (direction * factor) / divisor
