"""What this machine offers to this process, and what a result should remember of it."""

import math
import os
import platform
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

import gearflow

_CGROUP = Path("/sys/fs/cgroup")
_LIBRARIES = ("torch", "torch-geometric", "numba", "numpy", "scipy", "snakemake")


def cores() -> int:
    """The cores that the process may use: its affinity, within a container's quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _numbers("cpu.max") or _numbers("cpu/cpu.cfs_quota_us") + _numbers("cpu/cpu.cfs_period_us")
    return min(allowed, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else allowed


def memory_bytes() -> int:
    """The machine's memory, within a container's limit."""
    return min([psutil.virtual_memory().total, *_numbers("memory.max"), *_numbers("memory/memory.limit_in_bytes")])


@cache
def environment() -> dict[str, Any]:
    """Versions and hardware: provenance, not identity."""
    versions = {"gearflow": gearflow.__version__, "python": platform.python_version()}
    hardware = {
        "cpu": _processor(),
        "cores": cores(),
        "memory_gb": round(memory_bytes() / 2**30, 1),
        "system": f"{platform.system()} {platform.machine()}",
    }
    return {"versions": versions | {name: metadata.version(name) for name in _LIBRARIES}, "hardware": hardware}


def _numbers(cgroup_file: str) -> list[int]:
    """A cgroup file's numbers. `max` and `-1`, which mean no limit, are left out."""
    path = _CGROUP / cgroup_file
    return [int(word) for word in path.read_text().split() if word.isdigit()] if path.is_file() else []


def _processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.is_file() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, None) or platform.processor() or platform.machine()
