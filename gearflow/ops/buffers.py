"""Memory for the kernels' results.

An epoch makes and drops matrices of a few shapes, thousands of times. Handing out the one freed last keeps it in the
cache. It also avoids PyTorch's aligned allocation, under which glibc's heap fragments to twice the memory in use.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

_CACHE_LINE = 64
_free: defaultdict[tuple[int, ...], list[np.ndarray]] | None = None


class _Lease(np.ndarray):
    """A tensor's hold on a buffer, which goes back to its list when the tensor's storage is freed."""

    __slots__ = ("buffer", "home")
    buffer: np.ndarray
    home: list[np.ndarray]

    def __del__(self) -> None:
        self.home.append(self.buffer)


@contextmanager
def reusing_buffers() -> Iterator[None]:
    global _free
    outer, _free = _free, defaultdict(list)
    try:
        yield
    finally:
        _free = outer


def new_floats(*shape: int) -> Tensor:
    """An uninitialised float32 tensor on the CPU."""
    if _free is None:
        return torch.empty(shape, dtype=torch.float32, device="cpu")
    home = _free[shape]
    buffer = home.pop() if home else _aligned(shape)
    lease = buffer.view(_Lease)
    lease.buffer, lease.home = buffer, home
    return torch.from_numpy(lease)


def _aligned(shape: tuple[int, ...]) -> np.ndarray:
    size = 4 * math.prod(shape)
    raw = np.empty(size + _CACHE_LINE, np.uint8)  # NumPy asks for huge pages where they help
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(np.float32).reshape(shape)
