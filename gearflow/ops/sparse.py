"""Sparse matrices: adjacency operators, and features that are mostly zero."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Pattern:
    """Where a CSR matrix has entries. All indices are int32, and columns are sorted within a row."""

    shape: tuple[int, int]
    starts: Tensor
    rows: Tensor
    columns: Tensor

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device | str = "cpu") -> "Pattern":
        if matrix.nnz >= 2**31:
            raise ValueError(f"a sparse matrix may have at most 2,147,483,647 entries, and this has {matrix.nnz:,}")
        rows = np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
        indices = (matrix.indptr, rows, matrix.indices)
        return cls(matrix.shape, *(torch.tensor(index, dtype=torch.int32, device=device) for index in indices))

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
        """The transpose's pattern, and for each of its entries the place that it has here. CPU only."""
        places = np.arange(self.entries, dtype=np.int32)
        matrix = csr_array((places, self.columns.numpy(), self.starts.numpy()), self.shape).T.tocsr()
        return Pattern.of(matrix), torch.from_numpy(matrix.data)


@dataclass(frozen=True, eq=False)
class Sparse:
    """A pattern with a value for each entry, or with a row of values, one for each head."""

    pattern: Pattern
    values: Tensor

    @classmethod
    def of(cls, matrix: csr_array, device: torch.device | str = "cpu", dtype: torch.dtype = torch.float32) -> "Sparse":
        return cls(Pattern.of(matrix, device), torch.tensor(matrix.data, dtype=dtype, device=device))

    @property
    def shape(self) -> tuple[int, int]:
        return self.pattern.shape

    @cached_property
    def transposed(self) -> "Sparse":
        """The transpose, outside autograd. CPU only."""
        pattern, places = self.pattern.transposed
        return Sparse(pattern, self.values.detach().index_select(0, places))

    @cached_property
    def dense(self) -> Tensor:
        places = (self.pattern.rows.long(), self.pattern.columns.long())
        return self.values.new_zeros(self.shape).index_put(places, self.values)


Features = Tensor | Sparse


def as_dense(x: Features) -> Tensor:
    return x.dense if isinstance(x, Sparse) else x
