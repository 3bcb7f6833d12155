"""Gaps that cover all the features of one column, such as a category's thousand flags.

In a dense matrix they are NaN, like any gap. A sparse one stores nothing for them, and they are listed beside it.
"""

from collections.abc import Mapping
from typing import TypeAlias, TypedDict

import numpy as np

from gearflow.data.matrices import Matrix
from gearflow.data.on_disk import built


class Span(TypedDict):
    """The features from `start` up to `stop` are gaps on these nodes, which are in ascending order."""

    nodes: np.ndarray
    start: int
    stop: int


EmptyCells: TypeAlias = Mapping[str, Span]
"""By the name of the user's column."""


def gaps_by_feature(empty: EmptyCells, width: int) -> np.ndarray:
    counts = np.zeros(width, np.int64)
    for span in empty.values():
        counts[span["start"] : span["stop"]] = len(span["nodes"])
    return counts


def gap_count(empty: EmptyCells) -> int:
    return sum(len(span["nodes"]) * (span["stop"] - span["start"]) for span in empty.values())


def gaps_in(empty: EmptyCells, nodes: int, features: np.ndarray) -> np.ndarray:
    """Flags (nodes, features) for the gaps among these features, which are in ascending order."""
    gaps = np.zeros((nodes, len(features)), bool)
    for span in empty.values():
        first, last = np.searchsorted(features, (span["start"], span["stop"]))
        if first < last:
            gaps[span["nodes"], first:last] = True
    return gaps


def with_gaps(matrix: Matrix, empty: EmptyCells) -> tuple[Matrix, EmptyCells]:
    """The matrix, with NaN in these gaps if it is dense, and the gaps that it does not mark."""
    if not isinstance(matrix, np.ndarray):
        return matrix, empty

    def marked(rows: slice) -> np.ndarray:
        piece = matrix[rows].copy()
        for span in empty.values():
            first, last = np.searchsorted(span["nodes"], (rows.start, rows.stop))
            piece[span["nodes"][first:last] - rows.start, span["start"] : span["stop"]] = np.nan
        return piece

    return built(matrix.shape, marked) if empty else matrix, {}


def among(empty: EmptyCells, nodes: np.ndarray) -> EmptyCells:
    """The gaps of these nodes, numbered by their positions in `nodes`."""
    found = {name: np.flatnonzero(np.isin(nodes, span["nodes"])) for name, span in empty.items()}
    return {
        name: Span(nodes=found[name], start=s["start"], stop=s["stop"]) for name, s in empty.items() if len(found[name])
    }
