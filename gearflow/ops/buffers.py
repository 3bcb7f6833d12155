"""Memory for the kernels' results.

An epoch makes and drops matrices of a few shapes, thousands of times. Handing out the one freed last keeps it in the
cache. It also avoids PyTorch's aligned allocation, under which glibc's heap fragments to twice the memory in use.
"""

import math
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

_CACHE_LINE = 64
_SIZE_BITS = 4  # sizes are rounded up to so many, since mini-batches differ a little in their rows
_ALWAYS_KEPT = 32 * 2**20  # bytes


class _Shelf(list[np.ndarray]):
    """The free buffers of one size."""

    def __init__(self, size: int) -> None:
        self.bytes_each, self.made = 4 * size, 0


class _Pool(OrderedDict[int, _Shelf]):
    """A shelf for each size, the longest unused first. Free buffers get `spare` times the room ever in use."""

    most_in_use = 0
    spare = 2

    def make_room(self) -> None:
        """Only a new buffer makes the pool grow, so an epoch that repeats the one before never comes here."""
        shelves = list(self.items())
        free = sum(len(shelf) * shelf.bytes_each for _, shelf in shelves)
        self.most_in_use = max(self.most_in_use, sum(shelf.made * shelf.bytes_each for _, shelf in shelves) - free)
        for size, shelf in shelves:
            if free <= max(_ALWAYS_KEPT, self.spare * self.most_in_use):
                break
            free -= len(shelf) * shelf.bytes_each
            shelf.made -= len(shelf)
            shelf.clear()
            if not shelf.made:  # else the buffers in use would come back to a shelf that nothing takes from
                self.pop(size, None)


_pool: _Pool | None = None
_noted: dict[int, np.ndarray] | None = None


class _Lease(np.ndarray):
    """A tensor's hold on a buffer, which goes back to its shelf when the tensor's storage is freed."""

    __slots__ = ("buffer", "home")
    buffer: np.ndarray
    home: _Shelf

    def __del__(self) -> None:
        self.home.append(self.buffer)


@contextmanager
def reusing_buffers(spare: int = _Pool.spare) -> Iterator[None]:
    global _pool
    outer, _pool = _pool, _Pool()
    _pool.spare = spare
    try:
        yield
    finally:
        _pool = outer


@contextmanager
def noting_buffers(by_address: dict[int, np.ndarray]) -> Iterator[None]:
    """A recording notes the buffers that are handed out, and so keeps them alive while they serve other results."""
    global _noted
    outer, _noted = _noted, by_address
    try:
        yield
    finally:
        _noted = outer


def new_floats(*shape: int) -> Tensor:
    """An uninitialised float32 tensor on the CPU."""
    if _pool is None:
        return torch.empty(shape, dtype=torch.float32, device="cpu")
    size = _rounded(math.prod(shape))
    home = _pool.get(size)
    if home is None:
        home = _pool[size] = _Shelf(size)
    _pool.move_to_end(size)
    if home:
        buffer = home.pop()
    else:
        home.made += 1
        _pool.make_room()
        buffer = _aligned(size)
    lease = _Lease(shape, np.float32, buffer)
    lease.buffer, lease.home = buffer, home
    if _noted is None:
        return torch.from_numpy(lease)
    with torch._C._DisableTorchDispatch():  # a recording would take this for values from the host
        tensor = torch.from_numpy(lease)
    _noted[tensor.data_ptr()] = buffer
    return tensor


def _rounded(size: int) -> int:
    cut = max(size.bit_length() - _SIZE_BITS, 0)
    return -(-size >> cut) << cut


def _aligned(size: int) -> np.ndarray:
    raw = np.empty(4 * size + _CACHE_LINE, np.uint8)  # NumPy asks for huge pages where they help
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + 4 * size].view(np.float32)
