"""Compiling a kernel once per installation, into a cache that is checked before it is read."""

import hashlib
import os
import shutil
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numba
from filelock import FileLock


def compile_kernel(function: Callable[..., None], kinds: tuple[Any, ...]) -> Callable[..., None]:
    dispatcher = numba.njit(function, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    if not (root := _cache_folder()):
        return dispatcher.compile(kinds)
    folder = root / f"{function.__module__.rpartition('.')[2]}-{function.__name__}"
    seal = folder.with_suffix(".sha256")
    with FileLock(folder.with_suffix(".lock")):
        # numba would run damaged machine code without noticing.
        if not seal.exists() or seal.read_bytes() != _digest(folder):
            shutil.rmtree(folder, ignore_errors=True)
        users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        dispatcher.enable_caching()
        numba.config.CACHE_DIR = users_folder
        compiled = dispatcher.compile(kinds)
        if dispatcher.stats.cache_misses:
            seal.write_bytes(_digest(folder))
        return compiled


def _digest(folder: Path, pattern: str = "*/*.nb[ic]") -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob(pattern)))).digest()


@cache
def _cache_folder() -> Path | None:
    """Named after all kernel sources, since numba would not notice a change to a helper in another file."""
    if not find_spec("platformdirs"):  # a GPU can be checked from a checkout, with only the numerical libraries
        return None
    from platformdirs import user_cache_path

    folder = user_cache_path("gearflow") / "kernels" / _digest(Path(__file__).parent, "*.py").hex()[:16]
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return folder if os.access(folder, os.W_OK) else None
