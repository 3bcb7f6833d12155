"""Telling, from training labels alone, that a column gives the answer away."""

import numpy as np
from scipy.special import bdtrc, chdtrc, entr

from gearflow.data.graph import label_type_of

MOST_COMPARED = 20_000
_FEWEST_NODES_A_VALUE = 5
_NEARLY = 0.1
"""A copy may make this share of the errors that guessing the largest class, or the mean, makes."""
_BY_CHANCE = 0.01
_FEWEST_OUTCOMES = 15
_FEWEST_NUMBERS = 20
_MOST_LABELS = 32


def gives_label_away(values: np.ndarray, labels: np.ndarray, columns: int) -> bool:
    """Whether a column, one of `columns` that are tried, nearly copies the classes, the numbers or a label."""
    match label_type_of(labels):
        case "number":
            return _follows_number(values[~np.isnan(values)], labels[~np.isnan(values)])
        case "multi":
            commonest = np.argsort(-labels.sum(axis=0), kind="stable")[:_MOST_LABELS]
            return any(_gives_class_away(values, flags, columns * len(commonest)) for flags in labels.T[commonest])
    return _gives_class_away(values, labels, columns)


def _follows_number(values: np.ndarray, numbers: np.ndarray) -> bool:
    """Whether the values are the numbers on another scale, such as their logarithms, or are bands of them."""
    distinct, value = np.unique(values, return_inverse=True)
    if len(values) < _FEWEST_NUMBERS or len(distinct) < 2 or not np.ptp(numbers):
        return False
    if len(distinct) <= len(values) // _FEWEST_NODES_A_VALUE:
        lowest, highest = np.full(len(distinct), np.inf), np.full(len(distinct), -np.inf)
        np.minimum.at(lowest, value, numbers)
        np.maximum.at(highest, value, numbers)
        order = lowest.argsort()
        if (highest[order[:-1]] < lowest[order[1:]]).all() and np.sort(np.bincount(value))[-2] >= _FEWEST_NODES_A_VALUE:
            return True
    ranks = np.corrcoef(_ranks(values), _ranks(numbers))[0, 1]
    return bool(1 - ranks**2 <= _NEARLY**2)


def _ranks(values: np.ndarray) -> np.ndarray:
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[level]


def _gives_class_away(values: np.ndarray, labels: np.ndarray, columns: int) -> bool:
    """By its values, by its gaps (NaN), or by not having its usual value."""
    gaps = np.isnan(values)
    distinct, value, counts = np.unique(values, return_inverse=True, return_counts=True)
    unusual = value != counts.argmax()
    return (
        _copies(values[~gaps], labels[~gaps], columns)
        or (bool(gaps.any()) and _copies(gaps, labels, columns))
        or (len(distinct) > 2 and _copies(unusual, labels, columns))
        or _follows_rare_outcome(unusual, labels)
    )


def _follows_rare_outcome(flags: np.ndarray, labels: np.ndarray) -> bool:
    """As a chargeback follows most frauds and nothing else: of two classes, it marks two thirds of the rare one."""
    if flags.sum() < _FEWEST_OUTCOMES:
        return False
    sizes, flagged = np.bincount(labels), np.bincount(labels[flags])
    size, hits = sizes[flagged.argmax()], flagged.max()
    is_rare = np.count_nonzero(sizes) == 2 and 3 * size < len(labels)
    return bool(is_rare and hits >= 0.98 * flags.sum() and 3 * hits >= 2 * size)


def _copies(values: np.ndarray, labels: np.ndarray, columns: int) -> bool:
    """Whether the values are the classes under other names, a finer division of them, or the flag of one class."""
    distinct, value = np.unique(values, return_inverse=True)
    classes, label, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    nodes = len(labels)
    # With few nodes for each value, it is a measurement or a name, which any labels would seem to follow.
    if len(classes) < 2 or not 2 <= len(distinct) <= max(nodes // _FEWEST_NODES_A_VALUE, min(len(classes), nodes // 2)):
        return False
    pairs, together = np.unique(value * len(classes) + label, return_counts=True)
    of_value, of_class = np.divmod(pairs, len(classes))
    holders = np.bincount(value)

    hits = np.zeros(len(distinct), np.int64)
    np.maximum.at(hits, of_value, together)
    copies_all = nodes - hits.sum() <= _NEARLY * (nodes - sizes.max())
    size = sizes[of_class]
    mismatches = holders[of_value] + size - 2 * together
    marks = (mismatches <= _NEARLY * np.minimum(size, nodes - size)) & (size >= _FEWEST_NODES_A_VALUE)
    if not (copies_all or (len(distinct) == 2 and marks.any())):
        return False

    # The chance of that: by the G-test, G = 2 n I(value; label), which is weak where most pairs never occur, or else
    # as that of so many nodes having the same label as the first one with their value.
    information = entr(holders / nodes).sum() + entr(sizes / nodes).sum() - entr(together / nodes).sum()
    by_pairs = chdtrc((len(distinct) - 1) * (len(classes) - 1), 2 * nodes * information)
    by_hits = bdtrc(hits.sum() - len(distinct) - 1, nodes - len(distinct), sizes.max() / nodes)
    return bool(columns * min(by_pairs, by_hits) < _BY_CHANCE)
