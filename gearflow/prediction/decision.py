"""The rules that turn a node's probabilities into its `predicted` class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gearflow.common.text import printable


@dataclass(frozen=True)
class Rule:
    decide: Callable[[np.ndarray], np.ndarray]
    """Each node's class, from its probabilities."""
    words: str


LIKELIEST = Rule(lambda probabilities: probabilities.argmax(1), "the likeliest class")


def against_shares(counts: np.ndarray, names: Sequence[str]) -> Rule:
    """argmax_c p_c / share_c. This has the best mean recall over classes, which is what balanced weights aim at."""
    shares = counts / counts.sum()
    weights = np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)
    words = "the class whose probability is the largest multiple of its share, as `class_weight: balanced` asks"
    if len(names) == 2:
        words += f": {printable(names[shares.argmin()])} above {shares.min():.3g}"
    return Rule(lambda probabilities: (probabilities * weights).argmax(1), words)


def from_threshold(threshold: float, positive: int, names: Sequence[str]) -> Rule:
    return Rule(
        lambda probabilities: np.where(probabilities[:, positive] >= threshold, positive, 1 - positive),
        f"{printable(names[positive])} where its probability is at least {threshold:.6g}",
    )
