"""Matrices that are read, or made, a stretch of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Streamed:
    """Dense features that stay where they are, on disk or on the host. Only evaluation reads them so."""

    matrix: np.ndarray
    stretches: Callable[[tuple[int, ...]], Iterator[slice]]
    device: torch.device

    @property
    def shape(self) -> tuple[int, ...]:
        return self.matrix.shape

    @property
    def dense(self) -> Tensor:
        return self.changed(lambda rows: rows)

    def changed(self, change: Callable[[Tensor], Tensor]) -> Tensor:
        """`change` of the matrix, which must treat each row alone."""
        pieces = (torch.tensor(self.matrix[rows], device=self.device) for rows in self.stretches(self.shape))
        return stacked(map(change, pieces), len(self.matrix))


def stacked(pieces: Iterable[Tensor], rows: int) -> Tensor:
    """As `torch.cat`, but holding one piece at a time."""
    out, start = None, 0
    for piece in pieces:
        out = piece.new_empty(rows, piece.shape[1]) if out is None else out
        out[start : start + len(piece)] = piece
        start += len(piece)
    assert out is not None
    return out
