"""What this machine offers to this process."""

import math
import os
from importlib.util import find_spec
from pathlib import Path

import psutil

_CGROUP = Path("/sys/fs/cgroup")
_DEVICES = Path("/dev")
_MEMBERSHIPS = Path("/proc/self/cgroup")


def cores() -> int:
    """The cores that the process may use: its affinity, within the quota of a container or a cluster's job."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = (_numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us") for group in _groups("cpu"))
    return min([allowed, *(math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)])


def memory_bytes() -> int:
    """The machine's memory, within the limit of a container or a cluster's job."""
    limits = (limit for group in _groups("memory") for limit in _numbers(group, "memory.max", "memory.limit_in_bytes"))
    return min([psutil.virtual_memory().total, *limits])


def free_memory_bytes() -> int:
    """What the process may still take."""
    return min(psutil.virtual_memory().available, memory_bytes() - psutil.Process().memory_info().rss)


def likely_gpus() -> int:
    """How many GPUs PyTorch will probably see, without the seconds that it takes to import it."""
    torch = find_spec("torch")
    if not (torch and torch.origin and Path(torch.origin).with_name("lib").joinpath("libtorch_cuda.so").exists()):
        return 0
    cards, visible = len(list(_DEVICES.glob("nvidia[0-9]*"))), os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return 0 if "SLURM_JOB_ID" in os.environ else cards
    return min(cards, len([name for name in visible.split(",") if name not in ("", "-1")]))


def _groups(controller: str) -> list[Path]:
    """The process's cgroup and all above it, since each may set a limit. Version 1 has a tree for each controller."""
    groups = []
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.is_file() else []:
        _, controllers, place = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, own = _CGROUP / controller if controllers else _CGROUP, Path(place.lstrip("/"))
            groups += [root / group for group in (own, *own.parents)]
    return groups


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those of the files that exist. `max` and `-1`, which mean no limit, are left out."""
    files = (group / name for name in names if os.access(group / name, os.R_OK))
    return [int(word) for file in files for word in file.read_text().split() if word.isdigit()]
