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
    """`ops.descent.plain_descend`, a block at a time. RMSProp keeps no means, and SGD no squares either.

    Each loop is simple enough for LLVM to vectorise.
    """
    lr, rate, epsilon, entries = scalars[0], scalars[1], scalars[2], range(block.start, block.stop)
    if not decoupled:
        for k in entries:
            gradient[k] += values[k] * decays[k]
    else:
        for k in entries:
            values[k] += lr * values[k] * (decays[k] * factors[k] if given(factors) else decays[k])
    if given(squares):
        kept, fresh = (np.float32(0.999), np.float32(0.001)) if given(means) else (np.float32(0.99), np.float32(0.01))
        for k in entries:
            squares[k] = kept * squares[k] + fresh * gradient[k] * gradient[k]
    if given(means):
        for k in entries:
            gradient[k] = means[k] = means[k] + np.float32(0.1) * (gradient[k] - means[k])
    if given(factors):
        for k in entries:
            gradient[k] *= factors[k]
    if given(squares):
        for k in entries:
            values[k] += rate * gradient[k] / (math.sqrt(squares[k]) + epsilon)
    else:
        for k in entries:
            values[k] += rate * gradient[k]
