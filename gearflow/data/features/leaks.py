"""Telling, from training labels alone, that a column gives the answer away."""

import numpy as np
from scipy.special import bdtrc, chdtrc, entr

MOST_COMPARED = 20_000
_FEWEST_NODES_A_VALUE = 5
_NEARLY = 0.1
"""A copy may make this share of the errors that guessing the largest class makes."""
_BY_CHANCE = 0.01
_FEWEST_OUTCOMES = 15


def gives_label_away(values: np.ndarray, labels: np.ndarray, columns: int) -> bool:
    """Whether a column nearly copies the labels: by its values, by its gaps (NaN), or by not having its usual value.

    It is one of `columns` that are tried.
    """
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
