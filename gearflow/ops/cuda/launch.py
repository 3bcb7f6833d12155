"""Launching Triton kernels through one PyTorch op, so that a dispatch mode sees them as it sees any other."""

import inspect
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor

from gearflow.ops.cpu import launch as cpu_launch

INTERPRETED: bool = triton.knobs.runtime.interpret
"""Whether kernels run in Python, on CPU tensors. TRITON_INTERPRET=1 must be set before Triton is imported."""

KERNELS: dict[str, "Kernel"] = {}

# These are stretches of a longer buffer, so each could start at any address.
_STRETCHES = ("key", "lr", "rate", "epsilon", "weight", "bias", "gain", "floor")

helper = triton.jit
"""Decorates a function that only kernels call."""


class Kernel:
    """Called as `kernel(grid, ...)`. It is not compiled anew for the value of an argument annotated `tl.int64`."""

    def __init__(self, function: Callable[..., None], warps: int = 4) -> None:
        self.name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}"
        self.options = {"num_warps": warps, "enable_fp_fusion": True}  # whose default changes in Triton 3.10
        parameters = inspect.get_annotations(function)
        varying = [name for name, kind in parameters.items() if kind is tl.int64 or name in _STRETCHES]
        self.jitted = triton.jit(function, do_not_specialize=varying, do_not_specialize_on_alignment=varying)
        self.loaded: set[object] = set()
        KERNELS[self.name] = self

    def __call__(self, grid: tuple[int, ...], *arguments: Tensor | float | None) -> None:
        if 0 in grid:
            return
        kinds = "".join("-" if each is None else "t" if isinstance(each, Tensor) else "n" for each in arguments)
        tensors, numbers = ([each for each, k in zip(arguments, kinds, strict=True) if k == kind] for kind in "tn")
        torch.ops.gearflow.launch.default(self.name, grid, kinds, tensors, numbers)


def with_warps(warps: int) -> Callable[[Callable[..., None]], Kernel]:
    return partial(Kernel, warps=warps)


def in_order(kinds: str, tensors: Sequence[Tensor], numbers: Sequence[float]) -> list[Any]:
    """A launch's arguments. `kinds` has `t` for a tensor, `n` for a number and `-` for None."""
    remaining: dict[str, Any] = {"t": iter(tensors), "n": iter(numbers)}
    return [None if kind == "-" else next(remaining[kind]) for kind in kinds]


def _launch(name: str, grid: list[int], kinds: str, tensors: list[Tensor], numbers: list[float]) -> None:
    kernel, (device, *others) = KERNELS[name], {tensor.device for tensor in tensors}
    if others:
        raise RuntimeError(f"expected all tensors on one device, but found {device} and {others[0]}")
    if device.type == "meta":
        return
    start = time.perf_counter()
    # Triton launches on the current device, whichever holds the tensors. -1 leaves it as it is.
    with torch.cuda.device(device.index if device.type == "cuda" else -1):
        variant = kernel.jitted[tuple(grid)](*in_order(kinds, tensors, numbers), **kernel.options)
    if variant not in kernel.loaded:  # a launch does not wait for the device, so the time went on compiling
        kernel.loaded.add(variant)
        cpu_launch.Kernel.seconds_compiling += time.perf_counter() - start


_library = torch.library.Library("gearflow", "DEF")
_library.define("launch(str kernel, int[] grid, str kinds, Tensor(a!)[] tensors, Scalar[] numbers) -> ()")
_library.impl("launch", _launch, "CompositeExplicitAutograd")
