"""Whether an op takes its plain definition, its CPU kernels or its Triton kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

import torch
from torch import Tensor

from gearflow.ops.cpu.tensors import has_kernels

Path = Literal["plain", "cpu", "triton"]

_allowed: Path = "cpu"  # for all threads, since a GPU's backward pass has its own


@contextmanager
def using_path(path: Path) -> Iterator[None]:
    """`plain` allows no kernel. `cpu`, the default, allows the CPU's. `triton` also allows Triton's."""
    global _allowed
    outer, _allowed = _allowed, path
    try:
        yield
    finally:
        _allowed = outer


def path_on(device: torch.device | str) -> Path:
    """The path that ordinary float32 tensors on `device` take now."""
    return "cpu" if _allowed != "plain" and torch.device(device).type == "cpu" else "plain"


def takes_cpu_kernels(x: Tensor, *others: Tensor | None) -> bool:
    return _allowed != "plain" and has_kernels(x, *others)
