"""Bringing to the device, ahead of each replay, all that the host works out for a step."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import accumulate, groupby
from typing import NamedTuple

import torch
from torch import Tensor

from gearflow.models.draws import Draw, Tape, playing
from gearflow.ops.dropout import draw_key, keys_from

_ALIGNMENT = 16  # bytes
_MOST_STAGED = 2**27  # bytes


class _Listed(Tape):
    def __init__(self) -> None:
        self.draws: list[Draw] = []
        self.tensors: list[tuple[Tensor, ...]] = []

    def take(self, draw: Draw) -> tuple[Tensor, ...]:
        self.position += 1
        return self.tensors[self.position - 1]

    @contextmanager
    def playing(self) -> Iterator[None]:
        with playing(self), keys_from(lambda: self.take(_key)[0]):
            yield


class DrawList(_Listed):
    """Makes a step's draws as they come, and lists them."""

    def __init__(self, device: torch.device) -> None:
        super().__init__()
        self.device = device

    def take(self, draw: Draw) -> tuple[Tensor, ...]:
        if self.position == len(self.draws):  # else a recomputation has gone back
            self.draws.append(draw)
            self.tensors.append(tuple(tensor.to(self.device) for tensor in draw()))
        return super().take(draw)


class Feed(_Listed):
    """One buffer on the device, with a place for the optimiser's scalars and for each draw of a listed step.

    Steps are staged in pinned memory, so the host draws the next while the device works. There is room for `ahead`.
    """

    def __init__(self, listed: DrawList, scalars: Tensor, most_ahead: int) -> None:
        super().__init__()
        stretches = _stretches(listed)
        self.draws = [stretch.draw for stretch in stretches]
        first = [scalars, *(tensor for stretch in stretches for tensor in stretch.tensors)]
        *starts, size = accumulate((each.nbytes + -each.nbytes % _ALIGNMENT for each in first), initial=0)
        self.ahead = min(most_ahead, max(1, _MOST_STAGED // size))
        self._buffer = torch.empty(size, dtype=torch.uint8, device=scalars.device)
        self._staged = torch.empty(self.ahead, size, dtype=torch.uint8, pin_memory=scalars.is_cuda)
        self._staged_places = [_places(row, starts, first) for row in self._staged]

        places = map(Tensor.copy_, _places(self._buffer, starts, first), first)
        self.scalars = next(places)
        for stretch in stretches:
            own = tuple(next(places) for _ in stretch.tensors)
            self.tensors += [(key,) for key in own[0]] if stretch.of_keys else [own]

    def send(self, row: int, scalars: Sequence[float]) -> None:
        """Make a step's draws and queue their upload. The device must have finished with the last use of `row`."""
        values = [torch.tensor(scalars, dtype=self.scalars.dtype), *(each for draw in self.draws for each in draw())]
        for place, value in zip(self._staged_places[row], values, strict=True):
            place.copy_(value)
        self._buffer.copy_(self._staged[row], non_blocking=True)


class _Stretch(NamedTuple):
    draw: Draw
    tensors: tuple[Tensor, ...]
    of_keys: bool = False


def _stretches(listed: DrawList) -> list[_Stretch]:
    """Its draws, with keys that follow each other as one. A deep model has hundreds."""
    found = []
    for draw, same in groupby(zip(listed.draws, listed.tensors, strict=True), lambda pair: pair[0]):
        if draw is _key:
            keys = torch.stack([key for _, (key,) in same])
            found.append(_Stretch(partial(_keys, len(keys)), (keys,), of_keys=True))
        else:
            found += [_Stretch(*pair) for pair in same]
    return found


def _places(buffer: Tensor, starts: list[int], like: list[Tensor]) -> list[Tensor]:
    pairs = zip(starts, like, strict=True)
    return [buffer[start : start + each.nbytes].view(each.dtype).view(each.shape) for start, each in pairs]


def _key() -> tuple[Tensor]:
    return (torch.tensor(draw_key()),)


def _keys(count: int) -> tuple[Tensor]:
    """What `count` calls of `draw_key` give."""
    return (torch.randint(2**63 - 1, (count,)),)
