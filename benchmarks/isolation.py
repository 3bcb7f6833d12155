"""Measuring in a process that has run nothing else."""

import ctypes
import multiprocessing
import platform
import resource
import sys
from concurrent.futures import ProcessPoolExecutor

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def isolated(function, *arguments, tuned: bool = False) -> tuple[float, float]:
    """The function's result, and the process's peak megabytes. If `tuned`, its allocator reuses all that is freed."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.timing"])
    with ProcessPoolExecutor(1, context, _tune_allocator if tuned else None) as pool:
        result = pool.submit(function, *arguments).result()
        peak = pool.submit(resource.getrusage, resource.RUSAGE_SELF).result().ru_maxrss
    return result, peak / (1e6 if sys.platform == "darwin" else 1e3)


def _tune_allocator() -> None:
    """As MALLOC_MMAP_MAX_=0 with a MALLOC_TRIM_THRESHOLD_ that is never reached."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
