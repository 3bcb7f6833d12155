"""Dense matrices too large to copy freely. They lie on disk, mapped read-only, and are worked on by stretches of rows.

A smaller matrix is one stretch, and stays in memory.
"""

import math
import mmap
from collections.abc import Callable, Iterator
from tempfile import TemporaryFile
from typing import IO, Any
from weakref import WeakSet

import numpy as np

LARGE_ENTRIES = 2**24
_STRETCHES_OF_LEAST = 16

_mappings: WeakSet[mmap.mmap] = WeakSet()


def is_large(shape: tuple[int, ...]) -> bool:
    return len(shape) == 2 and math.prod(shape) >= LARGE_ENTRIES


def stretches(shape: tuple[int, ...]) -> Iterator[slice]:
    """The rows of a matrix, a few megabytes at a time. The pages that were read for one are then given back."""
    if not is_large(shape):
        yield slice(0, shape[0])
        return
    step = max(1, LARGE_ENTRIES // _STRETCHES_OF_LEAST // shape[1])
    for start in range(0, shape[0], step):
        yield slice(start, min(start + step, shape[0]))
        for mapping in _mappings:
            mapping.madvise(mmap.MADV_DONTNEED)


def built(shape: tuple[int, ...], make: Callable[[slice], np.ndarray]) -> np.ndarray:
    """The matrix whose stretches `make` gives. A large one lies in a temporary file, which has no name."""
    if not is_large(shape):
        return make(slice(0, shape[0]))
    with TemporaryFile() as file:
        for rows in stretches(shape):
            piece = np.ascontiguousarray(make(rows))
            file.write(piece.data)
        file.flush()
        return np.ndarray(shape, piece.dtype, _mapping(file))


def changed(matrix: np.ndarray, change: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`change(matrix)`, for a change that keeps the shape and treats each row alone."""
    return built(matrix.shape, lambda rows: change(matrix[rows]))


def added(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return built(left.shape, lambda rows: left[rows] + right[rows])


def summed(array: np.ndarray, measure: Callable[[np.ndarray], Any]) -> Any:
    """`measure(array)`, for a measure that adds up over the rows."""
    return sum(measure(array[rows]) for rows in stretches(array.shape))


def column_counts(matrix: np.ndarray, flags: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """How many entries of each column are flagged."""
    return summed(matrix, lambda x: flags(x).sum(axis=0))


def mapped_npy(file: IO[bytes], start: int = 0) -> np.ndarray | None:
    """The array whose .npy header is at `start`, if it is a large matrix of numbers that can be used where it lies."""
    file.seek(start)
    if np.lib.format.read_magic(file) != (1, 0):  # later versions are for records
        return None
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if not is_large(shape) or dtype.kind not in "biuf" or file.tell() % dtype.alignment:
        return None
    return np.ndarray(shape, dtype, _mapping(file), file.tell(), order="F" if by_column else "C")


def _mapping(file: IO[bytes]) -> mmap.mmap:
    _mappings.add(mapping := mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    return mapping
