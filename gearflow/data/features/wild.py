"""Values so far from the rest of their column that standardising would flatten all the others."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array

from gearflow.data.empty_cells import EmptyCells, gaps_by_feature, gaps_in
from gearflow.data.matrices import Matrix, canonical, dense
from gearflow.data.on_disk import changed

_TAIL = 0.05
_SPREADS = 10


def tame_range(values: np.ndarray) -> tuple[float, float]:
    """The bounds to which a column is clipped.

    The spread s is that of the middle 90% of its distinct values, and a value more than 10 s beyond them is wild.
    The bound is s beyond the last value that is not, so a wild one stays the most extreme. On a side that has no
    wild value, it is where one would begin.
    """
    distinct = np.unique(values[~np.isnan(values)]).astype(np.float64)
    return (-_upper_bound(-distinct[::-1]), _upper_bound(distinct)) if len(distinct) > 2 else (-np.inf, np.inf)


def _upper_bound(distinct: np.ndarray) -> float:
    tail = max(1, min(3, len(distinct) // 4), int(_TAIL * len(distinct)))
    high = distinct[-1 - tail]
    spread = high - distinct[tail if len(distinct) > 3 else 0]
    fence = high + _SPREADS * spread
    return float(fence if distinct[-1] <= fence else min(fence, distinct[distinct <= fence][-1] + spread))


def tame_ranges(features: Matrix, empty: EmptyCells, chosen: np.ndarray) -> np.ndarray:
    """Lower and upper bounds (2, features), which are infinite for those that are not `chosen`."""
    bounds = np.repeat(np.array([[-np.inf], [np.inf]], np.float32), len(chosen), axis=1)
    with np.errstate(over="ignore"):
        for column, values in _columns(features, empty, np.flatnonzero(chosen)):
            bounds[:, column] = tame_range(values)
    return bounds


def _columns(features: Matrix, empty: EmptyCells, columns: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each column's values, where one 0 stands for all that a sparse matrix does not store."""
    if isinstance(features, np.ndarray):
        yield from ((column, features[:, column]) for column in columns)
        return
    filled = features.shape[0] - gaps_by_feature(empty, features.shape[1])
    chosen = features[:, columns].tocsc()
    for column, start, stop in zip(columns, chosen.indptr, chosen.indptr[1:], strict=False):
        values = chosen.data[start:stop]
        yield column, np.append(values, 0) if len(values) < filled[column] else values


def clipped(features: Matrix, empty: EmptyCells, bounds: np.ndarray) -> Matrix:
    low, high = bounds
    if isinstance(features, np.ndarray):
        return changed(features, lambda x: np.clip(x, low, high))
    features = features.copy()
    features.data = np.clip(features.data, low[features.indices], high[features.indices])
    for_zero = np.clip(np.zeros_like(low), low, high)
    away = np.flatnonzero(for_zero)  # among years, say, the wild value is a 0
    rows, places = np.nonzero((dense(features[:, away]) == 0) & ~gaps_in(empty, features.shape[0], away))
    return canonical(features + csr_array((for_zero[away[places]], (rows, away[places])), shape=features.shape))
