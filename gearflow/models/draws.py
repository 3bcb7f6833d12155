"""Random values that a training step draws on the host, and uses on the device.

A recorded step cannot call the host. So each such draw goes through `drawn`, where a tape can stand in for it with
tensors that are filled before each replay.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor

Draw = Callable[[], tuple[Tensor, ...]]
"""Gives CPU tensors of fixed shapes, whose values depend on PyTorch's CPU generator alone."""


class Tape(ABC):
    """A step's draws, in their order."""

    position = 0

    @abstractmethod
    def take(self, draw: Draw) -> tuple[Tensor, ...]:
        """The tensors on the device for the draw at `position`, which then moves on."""


_tape: Tape | None = None  # not one for each thread, since a GPU's backward pass draws again in another


def drawn(draw: Draw, device: torch.device) -> tuple[Tensor, ...]:
    return _tape.take(draw) if _tape else tuple(tensor.to(device) for tensor in draw())


@contextmanager
def playing(tape: Tape) -> Iterator[None]:
    global _tape
    outer, _tape, tape.position = _tape, tape, 0
    try:
        yield
    finally:
        _tape = outer


def bookmark(device: torch.device) -> Callable[[], None]:
    """A function that goes back to this point in the draws, so that the same ones follow."""
    if tape := _tape:  # nothing on a tape draws on the device, whose generator a capture may not touch
        position = tape.position
        return lambda: setattr(tape, "position", position)
    on_host = torch.get_rng_state()
    on_gpu = torch.cuda.get_rng_state(device) if device.type == "cuda" else None

    def go_back() -> None:
        torch.set_rng_state(on_host)
        if on_gpu is not None:
            torch.cuda.set_rng_state(on_gpu, device)

    return go_back
