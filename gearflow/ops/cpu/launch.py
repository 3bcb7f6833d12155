"""Running kernels over fixed blocks of rows."""

import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache, lru_cache, partial
from typing import Any

import numba
import torch
from torch import Tensor

from gearflow.ops.buffers import new_floats
from gearflow.ops.cpu.arguments import NUMBA_TYPES, Block
from gearflow.ops.cpu.compilation import compile_kernel
from gearflow.ops.cpu.tiles import Width, width_type

_BLOCK_ENTRIES = 200_000  # with fewer, waking a thread costs more than it saves
_MOST_BLOCKS = 64

helper = numba.njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True)
"""Decorates a function that only kernels call."""


@lru_cache(4096)
def blocks(rows: int, width: int) -> tuple[Block, ...]:
    """The blocks depend on the shape alone, so sums are the same with any number of threads."""
    length = max(-(-_BLOCK_ENTRIES // max(width, 8)), -(-rows // _MOST_BLOCKS))
    return tuple(Block(k, start, min(start + length, rows)) for k, start in enumerate(range(0, rows, length)))


def partials(like: Tensor, *shape: int) -> Tensor:
    """Room for a partial result of `shape` from each block of a launch over the matrix `like`."""
    return new_floats(len(blocks(*like.shape)), *shape)


def summed(partials: Tensor) -> Tensor:
    return partials[0] if partials.shape[0] == 1 else partials.sum(0)


@cache
def _workers(count: int, process: int) -> ThreadPoolExecutor:
    """One pool for each process, since a fork copies no threads."""
    return ThreadPoolExecutor(count)


def _share_out(calls: list[Callable[[], None]], threads: int) -> None:
    remaining = iter(calls)
    flush = float.fromhex("0x1p-1022") / 2 == 0

    def work() -> None:
        torch.set_flush_denormal(flush)  # a setting of each thread, which must be the caller's
        for call in remaining:
            call()

    others = [_workers(threads - 1, os.getpid()).submit(work) for _ in range(min(threads, len(calls)) - 1)]
    try:
        work()
    finally:
        wait(others)
    for other in others:
        other.result()


_launcher: Callable[["Kernel", int, int, tuple[Any, ...]], None] | None = None


@contextmanager
def launching_through(launcher: Callable[["Kernel", int, int, tuple[Any, ...]], None]) -> Iterator[None]:
    """`launcher` gets each kernel with its rows, its width and its other arguments, and has to launch it."""
    global _launcher
    outer, _launcher = _launcher, launcher
    try:
        yield
    finally:
        _launcher = outer


class Kernel:
    """A function of `(block, width, ...)`, called as `kernel(rows, width, ...)`. Its annotations give its types."""

    seconds_compiling = 0.0

    def __init__(self, function: Callable[..., None]) -> None:
        self._function = function
        self._by_width: dict[int, Callable[..., None]] = {}
        self._by_types: dict[tuple[Any, ...], Callable[..., None]] = {}

    def __call__(self, rows: int, width: int, *arguments: Any) -> None:
        if _launcher:
            return _launcher(self, rows, width, arguments)
        for call in self.calls(rows, width, arguments):
            call()

    def calls(self, rows: int, width: int, arguments: tuple[Any, ...]) -> list[Callable[[], None]]:
        """What a launch consists of."""
        compiled = self._by_width.get(width) or self._specialise(width)
        calls: list[Callable[[], None]] = [partial(compiled, block, width, *arguments) for block in blocks(rows, width)]
        if len(calls) > 1 and (threads := torch.get_num_threads()) > 1:
            return [partial(_share_out, calls, threads)]
        return calls

    def _specialise(self, width: int) -> Callable[..., None]:
        annotations = [kind for name, kind in self._function.__annotations__.items() if name != "return"]
        kinds = tuple(width_type(width) if kind is Width else NUMBA_TYPES[kind] for kind in annotations)
        if kinds not in self._by_types:
            start = time.perf_counter()
            self._by_types[kinds] = compile_kernel(self._function, kinds)
            Kernel.seconds_compiling += time.perf_counter() - start
        self._by_width[width] = self._by_types[kinds]
        return self._by_width[width]
