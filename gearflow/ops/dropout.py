"""Dropout whose mask is a hash of a key and each entry's place.

No mask is stored: the backward pass works it out again. It is the same on any device and with any number of threads.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu import entrywise
from gearflow.ops.cpu.arguments import KEEP_ALL, Mask
from gearflow.ops.cpu.tensors import readable
from gearflow.ops.dispatch import on_cpu
from gearflow.ops.dispatch.fused import Fused
from gearflow.ops.dispatch.paths import Kernels, kernels_for
from gearflow.ops.sparse import Sparse

__all__ = ["KEEP_ALL", "Mask", "draw_key", "draw_mask", "dropout", "keys_from", "plain_dropout", "sparse_dropout"]

_WORD = 2**32


def draw_key() -> int:
    """A key from PyTorch's CPU generator, so that `torch.manual_seed` fixes what is drawn with it."""
    return int(torch.randint(2**63 - 1, (), device="cpu"))


_next_key: Callable[[], int | Tensor] = draw_key  # for all threads, since a GPU's backward pass has its own


@contextmanager
def keys_from(source: Callable[[], Tensor]) -> Iterator[None]:
    """Masks take their keys from `source`, as int64 scalars on the data's device, which a recorded step can refill."""
    global _next_key
    outer, _next_key = _next_key, source
    try:
        yield
    finally:
        _next_key = outer


def draw_mask(rate: float, training: bool = True) -> Mask:
    """A new mask that drops the share `rate`."""
    if not training or rate == 0:
        return KEEP_ALL
    if not 0 < rate < 1:
        raise ValueError(f"a dropout rate must lie in [0, 1), but got {rate}")
    return Mask(_next_key(), min(max(round(rate * _WORD), 1), _WORD - 1), 1 / (1 - rate))


def plain_dropout(x: Tensor, mask: Mask) -> Tensor:
    """x_i scale where hash(key, i) ≥ threshold, else 0. The hash is two rounds of shift, xor and multiply."""
    bits = (torch.arange(x.numel(), device=x.device) + (mask.key & _WORD - 1)).int()
    # PyTorch has no arithmetic on uint32. int32 wraps alike, but its shifts and comparisons heed the sign.
    bits = (bits ^ bits >> 16 & 0xFFFF) * entrywise.HASH_FACTORS[0] ^ mask.key >> 32
    bits = (bits ^ bits >> 15 & 0x1FFFF) * entrywise.HASH_FACTORS[1] ^ -_WORD // 2
    return x * (bits >= mask.threshold - _WORD // 2).view(x.shape) * mask.scale


def dropout(x: Tensor, mask: Mask) -> Tensor:
    if mask is KEEP_ALL:
        return x
    kernels = kernels_for(x)
    return _Dropout.run(readable(x), mask, kernels) if kernels else plain_dropout(x, mask)


def sparse_dropout(x: Sparse, mask: Mask) -> Sparse:
    """Dropout on the stored entries."""
    if mask is KEEP_ALL:
        return x
    values = dropout(x.values, mask)
    return (
        _Masked(x.pattern, values, x, mask, thinned=True)
        if kernels_for(values) is on_cpu
        else Sparse(x.pattern, values)
    )


@dataclass(frozen=True, eq=False)
class _Masked(Sparse):
    whole: Sparse
    mask: Mask

    @cached_property
    def transposed(self) -> Sparse:
        """Masking the kept transpose again is far faster than reordering the masked values."""
        (pattern, places), out = self.pattern.transposed, new_floats(self.pattern.entries)
        entrywise.drop_moved(pattern.entries, 1, self.whole.transposed.values, places, self.mask, out)
        return Sparse(pattern, out, thinned=True)


class _Dropout(Fused):
    @staticmethod
    def forward(ctx: Any, x: Tensor, mask: Mask, kernels: Kernels) -> Tensor:
        ctx.mask, ctx.kernels = mask, kernels
        return kernels.drop(x, mask)

    @staticmethod
    def gradients(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return ctx.kernels.drop(gradient, ctx.mask), None, None
