"""Kernels that treat a contiguous matrix as one long row, which LLVM vectorises by itself."""

import math
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from gearflow.ops.cpu.arguments import Block, Floats, Ints, Mask, at
from gearflow.ops.cpu.launch import Kernel, helper

HASH_FACTORS = (0x21F0AAAD, 0x735A2D97)
_TAYLOR = np.array([1 / math.factorial(power) for power in range(10, -1, -1)], np.float32)


@intrinsic
def _survives(_: Any, index: Any, key: Any, threshold: Any) -> Any:
    """`ops.dropout.plain_dropout`'s hash, in 32 bits: numba's own arithmetic would widen it to 64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = cgutils.int32_t
        index, low, threshold = (builder.trunc(value, word) for value in args)
        high = builder.trunc(builder.lshr(args[1], args[1].type(32)), word)
        x = builder.add(index, low)
        x = builder.mul(builder.xor(x, builder.lshr(x, word(16))), word(HASH_FACTORS[0]))
        x = builder.xor(x, high)
        x = builder.mul(builder.xor(x, builder.lshr(x, word(15))), word(HASH_FACTORS[1]))
        return builder.icmp_unsigned(">=", x, threshold)

    return types.boolean(types.int64, types.int64, types.int64), generate


@helper
def drop_stretch(x: Floats, first: int, count: int, mask: Mask, out: Floats) -> None:
    """Mask `count` entries, which are entries `first` onward of their matrix."""
    for k in range(count):
        out[k] = x[k] * (mask.scale if _survives(first + k, mask.key, mask.threshold) else np.float32(0))


@Kernel
def drop(block: Block, width: int, x: Floats, mask: Mask, out: Floats) -> None:
    first = block.start * width
    drop_stretch(at(x, first), first, (block.stop - block.start) * width, mask, at(out, first))


@Kernel
def drop_moved(block: Block, width: int, x: Floats, places: Ints, mask: Mask, out: Floats) -> None:
    """Mask entries that have been reordered, each as it would be at its old place."""
    for k in range(block.start, block.stop):
        out[k] = x[k] * (mask.scale if _survives(places[k], mask.key, mask.threshold) else np.float32(0))


@Kernel
def exp_within_one(block: Block, width: int, x: Floats) -> None:
    """x ← exp(x) for |x| ≤ 1, where the Taylor series to x¹⁰ is exact in float32, and needs no range reduction."""
    for k in range(block.start * width, block.stop * width):
        series = np.float32(0)
        for term in range(len(_TAYLOR)):
            series = series * x[k] + _TAYLOR[term]
        x[k] = series
