"""Compiling kernels once per installation, and running them over fixed blocks of rows."""

import hashlib
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Any

import numba
import torch
from filelock import FileLock
from platformdirs import user_cache_path
from torch import Tensor

from gearflow.ops.kernels.arguments import NUMBA_TYPES, Block
from gearflow.ops.kernels.tiles import Width, width_type

_SMALLEST_BLOCK = 1536
_MOST_BLOCKS = 64
_WORTH_A_THREAD = 400_000  # entries; below this, waking a thread costs more than it saves

helper = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
"""Decorates a function that only kernels call."""


def has_kernels(x: Tensor) -> bool:
    """Whether `x` takes the kernels, and not an op's plain definition."""
    return x.is_cpu and x.dtype is torch.float32 and x.numel() > 0


def checked(tensor: Tensor, *shape: int) -> Tensor:
    """`tensor` laid out for a kernel, which would read past the end of one with another shape or type."""
    if tensor.shape != shape or tensor.dtype is not torch.float32 or not tensor.is_cpu:
        found = f"{tensor.dtype} {tuple(tensor.shape)} on {tensor.device}"
        raise ValueError(f"expected a torch.float32 tensor of shape {shape} on the CPU, but got {found}")
    return tensor.contiguous()


@cache
def blocks(rows: int) -> tuple[Block, ...]:
    """The blocks depend on the row count alone, so sums are the same with any number of threads."""
    length = max(_SMALLEST_BLOCK, -(-rows // _MOST_BLOCKS))
    return tuple(Block(k, start, min(start + length, rows)) for k, start in enumerate(range(0, rows, length)))


def partials(rows: int, *shape: int) -> Tensor:
    """Room for one partial result of `shape` from each block."""
    return torch.empty(len(blocks(rows)), *shape, dtype=torch.float32)


@cache
def _cache_folder() -> Path | None:
    """Named after all kernel sources, since numba would not notice a change to a helper in another file."""
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    folder = user_cache_path("gearflow") / "kernels" / hashlib.sha256(sources).hexdigest()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork copies no threads."""
    return ThreadPoolExecutor(count)


class Kernel:
    """A function of `(block, width, ...)`, called as `kernel(rows, width, ...)`. Its annotations give its types."""

    seconds_compiling = 0.0

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._by_width: dict[int, Callable[..., None]] = {}
        self._by_types: dict[tuple[Any, ...], Callable[..., None]] = {}

    def __call__(self, rows: int, width: int, *arguments: Any) -> None:
        compiled = self._by_width.get(width) or self._specialise(width)
        threads = torch.get_num_threads() if rows * width >= _WORTH_A_THREAD else 1
        remaining = iter(blocks(rows))

        def work() -> None:
            for block in remaining:
                compiled(block, width, *arguments)

        if threads == 1:
            return work()

        def help_out(flush: bool) -> None:
            torch.set_flush_denormal(flush)  # a setting of each thread, and it changes results
            work()

        flush = float.fromhex("0x1p-1022") / 2 == 0
        others = [_workers(threads - 1, os.getpid()).submit(help_out, flush) for _ in range(threads - 1)]
        try:
            work()
        finally:
            for other in others:
                other.result()

    def _specialise(self, width: int) -> Callable[..., None]:
        annotations = [kind for name, kind in self._function.__annotations__.items() if name != "return"]
        kinds = tuple(width_type(width) if kind is Width else NUMBA_TYPES[kind] for kind in annotations)
        if kinds not in self._by_types:
            start = time.perf_counter()
            self._by_types[kinds] = self._compile(kinds)
            Kernel.seconds_compiling += time.perf_counter() - start
        self._by_width[width] = self._by_types[kinds]
        return self._by_width[width]

    def _compile(self, kinds: tuple[Any, ...]) -> Callable[..., None]:
        dispatcher = numba.njit(self._function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
        lock: AbstractContextManager[Any] = nullcontext()
        if folder := _cache_folder():
            lock = FileLock(folder / f"{self._function.__name__}.lock")
            users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
            dispatcher.enable_caching()
            numba.config.CACHE_DIR = users_folder
        with lock:
            return dispatcher.compile(kinds)
