"""Whether an op takes its plain definition, its CPU kernels or its Triton kernels."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from types import ModuleType
from typing import Literal

import torch
from torch import Tensor

from gearflow.ops.cpu.tensors import has_kernels
from gearflow.ops.dispatch import on_cpu

Path = Literal["plain", "cpu", "triton"]

Kernels = ModuleType
"""`on_cpu` or `on_gpu`."""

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
    """The path that ordinary float32 tensors on `device` take now.

    Triton also takes tensors on the meta device, where a launch does nothing, and on a CPU under its interpreter.
    """
    kind = torch.device(device).type
    if _allowed == "triton" and kind in _triton_devices():
        return "triton"
    return "cpu" if _allowed != "plain" and kind == "cpu" else "plain"


def kernels_for(x: Tensor, *others: Tensor | None) -> Kernels | None:
    """What an op on these tensors calls, or None if it takes its plain definition."""
    if _allowed == "triton" and path_on(x.device) == "triton":
        from gearflow.ops.dispatch import on_gpu

        return on_gpu if has_kernels(x, *others, device=x.device) else None
    return on_cpu if _allowed != "plain" and has_kernels(x, *others) else None


@cache
def _triton_devices() -> tuple[str, ...]:
    if not find_spec("triton"):
        return ()
    from gearflow.ops.cuda.launch import INTERPRETED

    return ("cuda", "meta", "cpu") if INTERPRETED else ("cuda", "meta")
