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
_SHIFT = np.float32(1.5 * 2**23)  # adding it rounds a number to a whole one
_LN_2_HEAD = np.float32(355 / 512)  # so short that its multiples are exact
_LN_2_REST, _PER_LN_2 = np.float32(math.log(2) - 355 / 512), np.float32(1 / math.log(2))
_LOWEST_EXPONENT = np.float32(-87)  # of a result that is no subnormal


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


@helper
def _series(x: np.float32) -> np.float32:
    """exp(x) for |x| ≤ 1, where the Taylor series to x¹⁰ is exact in float32."""
    series = np.float32(0)
    for term in range(len(_TAYLOR)):
        series = series * x + _TAYLOR[term]
    return series


@intrinsic
def _power_of_two(_: Any, shifted: Any) -> Any:
    """2ⁿ, given the float _SHIFT + n, whose last bits are n."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = cgutils.int32_t
        return builder.bitcast(
            builder.shl(builder.add(builder.bitcast(args[0], word), word(127)), word(23)), args[0].type
        )

    return types.float32(types.float32), generate


@helper
def exp_of_negative(x: np.float32) -> np.float32:
    """exp(x) = 2ⁿ exp(x − n ln 2) for x ≤ 0. The C library's would keep a loop from being vectorised."""
    shifted = x * _PER_LN_2 + _SHIFT
    n = shifted - _SHIFT
    value = _series(x - n * _LN_2_HEAD - n * _LN_2_REST) * _power_of_two(shifted)
    return np.float32(0) if x < _LOWEST_EXPONENT else value


@Kernel
def exp_within_one(block: Block, width: int, x: Floats) -> None:
    """x ← exp(x) for |x| ≤ 1."""
    for k in range(block.start * width, block.stop * width):
        x[k] = _series(x[k])
