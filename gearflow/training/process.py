"""The settings of the process that a run depends on, for its speed or for its exact sums."""

import ctypes
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import torch

from gearflow.errors import InputError
from gearflow.ops.buffers import reusing_buffers

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_LARGEST_KEPT = 32 * 2**20  # larger blocks would fragment the heap


@contextmanager
def running_on(device: str, threads: int, lane: int = 0) -> Iterator[None]:
    """Fix the threads, and flush denormals, which deep stacks produce and CPUs are slow at.

    On a GPU, each `lane` is a stream.
    """
    on_gpu = torch.device(device).type == "cuda"
    if on_gpu and not torch.cuda.is_available():
        raise InputError("`device: cuda` needs a GPU, and PyTorch sees none here. Use `device: auto` or `cpu`.")
    _keep_freed_memory()
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)
    try:
        with torch.random.fork_rng(devices=[]), reusing_buffers(), _on_gpu(device, lane) if on_gpu else nullcontext():
            yield
    except RuntimeError as error:
        if isinstance(error, torch.OutOfMemoryError) or "can't allocate memory" in str(error):
            raise MemoryError(str(error)) from error
        raise
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)


@contextmanager
def sparing_memory() -> Iterator[None]:
    """What is freed within this goes back to the system at its end, and is not kept for the next epoch.

    A pass without gradients repeats no step, so it keeps no buffer of a size that it is done with.
    """
    with reusing_buffers() if torch.is_grad_enabled() else reusing_buffers(spare=0):
        yield
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


@contextmanager
def _on_gpu(device: str, lane: int) -> Iterator[None]:
    """Triton, and the capture of a graph, use the current device and stream."""
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    with torch.cuda.device(device), exact_sums():
        index = torch.cuda.current_device()
        with torch.random.fork_rng(devices=[index]), torch.cuda.stream(_stream(index, lane)):
            yield


@contextmanager
def exact_sums() -> Iterator[None]:
    """A GPU's sums repeat, and nothing goes through cuDNN.

    Its LSTM rounds to TF32. With it, `flatten_parameters()` moves weights out of the optimiser's buffer, and they would
    stop learning without a word.
    """
    cudnn = torch.backends.cudnn
    deterministic: Any = torch.utils.deterministic
    strict, warn_only = (
        torch.are_deterministic_algorithms_enabled(),
        torch.is_deterministic_algorithms_warn_only_enabled(),
    )
    filled, enabled = deterministic.fill_uninitialized_memory, cudnn.enabled
    torch.use_deterministic_algorithms(True, warn_only=True)
    deterministic.fill_uninitialized_memory = False  # else each new tensor costs a launch
    cudnn.enabled = False
    precision = torch.get_float32_matmul_precision()
    torch.set_float32_matmul_precision("highest")  # some containers turn TF32 on for all products
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(strict, warn_only=warn_only)
        deterministic.fill_uninitialized_memory, cudnn.enabled = filled, enabled
        torch.set_float32_matmul_precision(precision)


@cache
def _stream(index: int, lane: int) -> torch.cuda.Stream:
    """Kept, since PyTorch deals out the same few streams in turn, and holds freed memory for the one that used it."""
    return torch.cuda.Stream(index)


def seed_generators(seed: int, device: torch.device) -> None:
    torch.default_generator.manual_seed(seed)
    if device.type == "cuda":
        torch.cuda.manual_seed(seed)  # of the current GPU, which `running_on` sets


@cache
def _keep_freed_memory() -> None:
    """glibc hands blocks back to the system when they are freed, and every epoch would fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
