"""Sparse matrices: adjacency operators, and features that are mostly zero."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from gearflow.ops.cpu import layout
from gearflow.ops.cpu.tensors import has_kernels, readable
from gearflow.ops.streamed import Streamed

MOST_ENTRIES = 2**31 - 1


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix has entries. All indices are int32."""

    shape: tuple[int, int]
    starts: Tensor
    rows: Tensor
    columns: Tensor

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device | str = "cpu") -> "Pattern":
        if matrix.nnz > MOST_ENTRIES:
            raise ValueError(f"a sparse matrix may have at most {MOST_ENTRIES:,} entries, and this has {matrix.nnz:,}")
        rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
        indices = (matrix.indptr, rows, matrix.indices)
        return cls(matrix.shape, *(torch.tensor(index, dtype=torch.int32, device=device) for index in indices))

    @classmethod
    def listed(cls, shape: tuple[int, int], rows: Tensor, columns: Tensor) -> tuple["Pattern", Tensor]:
        """The pattern of a list of entries, and each entry's place in the list, whose order a row keeps.

        The indices must be contiguous int32, and lie within `shape`.
        """
        if not rows.is_cpu:
            return cls._sorted(shape, rows, columns)
        starts, (*indices, places) = rows.new_empty(shape[0] + 1), (torch.empty_like(rows) for _ in range(3))
        layout.sort_by_row(1, 1, len(rows), shape[0], rows, columns, starts, *indices, places)
        return cls(shape, starts, *indices), places

    @classmethod
    def _sorted(cls, shape: tuple[int, int], rows: Tensor, columns: Tensor) -> tuple["Pattern", Tensor]:
        """`listed` on any device, without reading it."""
        rows, places = rows.sort(stable=True)
        starts = torch.searchsorted(
            rows, torch.arange(shape[0] + 1, dtype=rows.dtype, device=rows.device), out_int32=True
        )
        return cls(shape, starts, rows, columns.index_select(0, places)), places.int()

    @property
    def entries(self) -> int:
        return self.columns.shape[0]

    @cached_property
    def ends(self) -> tuple["Pattern", "Pattern"]:
        """Two patterns with a row for each entry here: one picks out the entry's row, the other its column."""
        starts = torch.arange(self.entries + 1, dtype=torch.int32, device=self.rows.device)
        by_row = Pattern((self.entries, self.shape[0]), starts, starts[:-1], self.rows)
        return by_row, Pattern((self.entries, self.shape[1]), starts, starts[:-1], self.columns)

    @cached_property
    def transposed(self) -> tuple["Pattern", Tensor]:
        """The transpose's pattern, and for each of its entries the place that it has here."""
        return Pattern.listed(self.shape[::-1], self.columns, self.rows)


@dataclass(frozen=True, eq=False)
class Sparse:
    """A pattern with a value for each entry, or with a row of values, one for each head."""

    pattern: Pattern
    values: Tensor
    thinned: bool = field(default=False, kw_only=True)
    """Dropout has made many of the values 0, and a kernel need not fetch what they multiply."""

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32) -> "Sparse":
        return cls(Pattern.of(matrix, device), torch.tensor(matrix.data, dtype=dtype, device=device))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @property
    def heads(self) -> int:
        return 1 if self.values.ndim == 1 else self.values.shape[1]

    @cached_property
    def transposed(self) -> "Sparse":
        """The transpose, outside autograd."""
        pattern, places = self.pattern.transposed
        values = self.values.detach().squeeze(-1) if self.values.ndim > 1 else self.values.detach()  # flat is faster
        return Sparse(pattern, values.index_select(0, places).view_as(self.values))

    @cached_property
    def dense(self) -> Tensor:
        places = (self.pattern.rows.long(), self.pattern.columns.long())
        return self.values.new_zeros(self.shape).index_put(places, self.values)


Features = Tensor | Sparse | Streamed


def sparse_below(share: float, x: Tensor) -> Features:
    """The matrix x as a sparse one, if less than `share` of it is not zero and it needs no gradient.

    This takes one pass over x, which is no more than it would take to tell whether x has changed since the last call.
    """
    if not has_kernels(x) or x.requires_grad or x.ndim != 2:
        return x
    x, (height, width) = readable(x), x.shape
    words = -(-width // layout.MARKS)
    marks, counts = x.new_empty(height, words, dtype=torch.int32), x.new_zeros(height + 1, dtype=torch.int32)
    layout.mark_nonzeros(height, width, words, x, marks, counts[1:])
    entries = int(counts.sum())
    if entries >= min(share * x.numel(), MOST_ENTRIES):
        return x
    starts, rows, columns = counts.cumsum_(0), counts.new_empty(entries), counts.new_empty(entries)
    values = x.new_empty(entries)
    layout.gather_marked(height, width, words, x, marks, starts, rows, columns, values)
    return Sparse(Pattern((height, width), starts, rows, columns), values)


def head_width(x: Tensor, heads: int) -> int:
    if x.shape[1] % heads:
        raise ValueError(f"{heads} heads cannot share {x.shape[1]} columns")
    return x.shape[1] // heads


def as_dense(x: Features) -> Tensor:
    return x if isinstance(x, Tensor) else x.dense
