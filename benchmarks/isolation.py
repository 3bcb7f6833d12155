"""Measuring in a process that has run nothing else."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor


def isolated(function, *arguments) -> tuple[float, float]:
    """The function's result, and the process's peak megabytes."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["benchmarks.timing"])
    with ProcessPoolExecutor(1, context) as pool:
        result = pool.submit(function, *arguments).result()
        peak = pool.submit(resource.getrusage, resource.RUSAGE_SELF).result().ru_maxrss
    return result, peak / (1e6 if sys.platform == "darwin" else 1e3)
