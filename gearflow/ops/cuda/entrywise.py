"""Kernels that treat a tensor as one long row."""

import triton.language as tl

from gearflow.ops.cpu.entrywise import HASH_FACTORS
from gearflow.ops.cuda.launch import Kernel, helper
from gearflow.ops.cuda.tiles import program

STRETCH = tl.constexpr(1024)

_FIRST_FACTOR, _SECOND_FACTOR = map(tl.constexpr, HASH_FACTORS)


@helper
def _value(number: tl.tensor) -> tl.tensor:
    """Of a number, or of one in memory, where a recorded step finds a new one at each replay."""
    value = number  # the interpreter gives a float a type only once it is assigned
    if value.dtype.is_ptr():
        value = tl.load(number)
    return value


@helper
def masked(tile: tl.tensor, places: tl.tensor, key: tl.tensor, threshold: tl.tensor, scale: tl.tensor) -> tl.tensor:
    """`ops.dropout.plain_dropout` of the entries at `places`. Without a key, all are kept."""
    if key is not None:
        whole = _value(key).to(tl.int64)
        bits = places.to(tl.uint32) + whole.to(tl.uint32)
        bits = (bits ^ (bits >> 16)) * _FIRST_FACTOR ^ (whole >> 32).to(tl.uint32)
        bits = (bits ^ (bits >> 15)) * _SECOND_FACTOR
        tile *= tl.where(bits >= threshold.to(tl.uint32), scale, 0.0)
    return tile


@Kernel
def drop(x: tl.tensor, key: tl.tensor, threshold: tl.int64, scale: tl.float32, out: tl.tensor, count: tl.int64) -> None:
    places = program() * STRETCH + tl.arange(0, STRETCH)
    inside = places < count
    tl.store(out + places, masked(tl.load(x + places, inside, 0.0), places, key, threshold, scale), inside)


@Kernel
def descend(
    values: tl.tensor,
    gradient: tl.tensor,
    means: tl.tensor,
    squares: tl.tensor,
    decays: tl.tensor,
    factors: tl.tensor,
    lr: tl.tensor,
    rate: tl.tensor,
    epsilon: tl.tensor,
    count: tl.int64,
    DECOUPLED: tl.constexpr,
) -> None:
    """`ops.descent.plain_descend`. Adam has both moments, RMSProp only the squares, and SGD neither."""
    places = program() * STRETCH + tl.arange(0, STRETCH)
    inside = places < count
    value, direction = tl.load(values + places, inside, 0.0), tl.load(gradient + places, inside, 0.0)
    decay, factor = tl.load(decays + places, inside, 0.0), tl.full((STRETCH,), 1.0, tl.float32)
    if factors is not None:
        factor = tl.load(factors + places, inside, 0.0)
    if DECOUPLED:
        value += _value(lr) * value * decay * factor
    else:
        direction += value * decay
    if squares is not None:
        square = tl.load(squares + places, inside, 0.0)
        if means is None:
            square = 0.99 * square + 0.01 * direction * direction
        else:
            square = 0.999 * square + 0.001 * direction * direction
            mean = tl.load(means + places, inside, 0.0)
            direction = mean + 0.1 * (direction - mean)
            tl.store(means + places, direction, inside)
        tl.store(squares + places, square, inside)
        direction /= tl.sqrt(square) + _value(epsilon)
    tl.store(values + places, value + _value(rate) * direction * factor, inside)
