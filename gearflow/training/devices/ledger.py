"""Sharing a machine's GPUs between jobs, so that none is overbooked.

A booking is a locked file in the user's cache folder, so builds in other folders see it and a killed job's lapses.
"""

import socket
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from filelock import FileLock
from platformdirs import user_cache_path

from gearflow.common.locks import is_held
from gearflow.training.devices.gpus import Gpu

PROCESS_BYTES = 700 * 2**20
"""An allowance for CUDA's context and libraries, which each process has on its GPU."""
_BYTES_PER_SEAT = 6 * 2**30
_MOST_SEATS = 4  # processes take turns on a GPU, so more would only hold memory
_WAIT_SECONDS = 0.5

Granted = TypeVar("Granted")


def seats(gpu: Gpu) -> int:
    """How many jobs may use it at a time."""
    return min(max(gpu.memory // _BYTES_PER_SEAT, 1), _MOST_SEATS)


def room(gpu: Gpu) -> int:
    """The bytes that all runs on it share."""
    return gpu.memory - seats(gpu) * PROCESS_BYTES


@contextmanager
def seat(gpus: Sequence[Gpu]) -> Iterator[Gpu]:
    """Join the GPU with the fewest jobs, and of those the largest. Waits until one has a free seat."""

    def offer() -> tuple[str, int, Gpu] | None:
        taken = {gpu: _booked(f"seat-{gpu.uuid}") for gpu in gpus}
        free = [gpu for gpu in gpus if taken[gpu] < seats(gpu)]
        best = min(free, key=lambda gpu: (taken[gpu], -gpu.memory), default=None)
        return (f"seat-{best.uuid}", 1, best) if best else None

    with _booking(offer) as gpu:
        yield gpu


@contextmanager
def claim(gpu: Gpu, each: int, most: int = 1) -> Iterator[int]:
    """Book `each` bytes for up to `most` runs, waiting until one fits, and yield for how many.

    A run that asks for more than there is has the GPU to itself.
    """
    each = min(each, room(gpu))

    def offer() -> tuple[str, int, int] | None:
        runs = min(most, (room(gpu) - _booked(gpu.uuid)) // each)
        return (gpu.uuid, runs * each, runs) if runs > 0 else None

    with _booking(offer) as runs:
        yield runs


@contextmanager
def _booking(offer: Callable[[], tuple[str, int, Granted] | None]) -> Iterator[Granted]:
    """`offer` gives an account, the amount to book on it and what to yield, or None to wait."""
    _folder().mkdir(parents=True, exist_ok=True)
    while True:
        with FileLock(_folder() / "ledger.lock"):
            if offered := offer():
                account, amount, granted = offered
                booking = FileLock(_folder() / f"{account}.{uuid.uuid4().hex}.{amount}")
                booking.acquire()
                break
        time.sleep(_WAIT_SECONDS)
    try:
        yield granted
    finally:
        booking.release()


def _booked(account: str) -> int:
    total = 0
    for booking in _folder().glob(f"{account}.*"):
        if is_held(booking):
            total += int(booking.suffix[1:])
        else:
            booking.unlink(missing_ok=True)
    return total


def _folder() -> Path:
    return user_cache_path("gearflow") / "gpus" / socket.gethostname()
