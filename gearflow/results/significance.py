"""How sure a difference between models is, given how much it varies from seed to seed."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scipy.special import stdtrit

CONFIDENCE = 0.95
POWER = 0.8

Sample = Mapping[int, float]
"""One measurement per seed."""


@dataclass(frozen=True)
class Interval:
    """A mean over seeds and its confidence interval, which is unbounded for a single seed."""

    mean: float
    low: float
    high: float
    seeds: int

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


def spread(values: Sequence[float]) -> float:
    """The sample standard deviation; NaN for a single value."""
    if len(values) < 2:
        return math.nan
    mean = statistics.fmean(values)
    return math.sqrt(math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1))


def mean_interval(values: Sequence[float], comparisons: int = 1) -> Interval:
    """mean ± t(1 − α / 2m, n − 1) · s / √n, so that m such intervals all hold with probability 1 − α (Bonferroni)."""
    return _around_mean(values, math.sqrt(1 / len(values)), comparisons)


def prediction_interval(values: Sequence[float]) -> Interval:
    """mean ± t(1 − α / 2, n − 1) · s · √(1 + 1/n): where the value of one more seed is expected."""
    return _around_mean(values, math.sqrt(1 + 1 / len(values)), 1)


def equivalence_interval(values: Sequence[float]) -> Interval:
    """mean ± t(1 − α, n − 1) · s / √n. It lies inside a margin just if both one-sided tests at level α pass (TOST)."""
    return _around_mean(values, math.sqrt(1 / len(values)), 0.5)


def planned_interval(values: Sequence[float], comparisons: int = 1, *, seeds: int) -> Interval:
    """mean ± (t(1 − α / 2m, n − 1) + t(POWER, n − 1)) · s / √n, with n = `seeds`.

    If the mean and s are the true ones, each end of n new seeds' interval lies inside this with probability POWER.
    """
    mean = statistics.fmean(values)
    half = (_quantile(seeds, comparisons) + float(stdtrit(seeds - 1, POWER))) * spread(values) / math.sqrt(seeds)
    return Interval(mean, mean - half, mean + half, seeds)


def differences(first: Sample, second: Sample) -> list[float]:
    """first − second for each seed that both have. A seed fixes the split and the mask, so their noise cancels."""
    return [value - second[seed] for seed, value in first.items() if seed in second]


def compare_with_best(samples: Sequence[Sample], higher_is_better: bool = True) -> tuple[int, dict[int, Interval]]:
    """The index of the best mean, and each other sample's paired difference from it, where they share a seed.

    The intervals are corrected for these k − 1 comparisons. To be told apart from the winner, the sample that is truly
    best must fail one of its own k − 1, so that happens with probability at most α / 2, whichever sample wins.
    """
    sign = 1 if higher_is_better else -1
    best = max(range(len(samples)), key=lambda index: sign * statistics.fmean(samples[index].values()))
    gaps = {index: differences(sample, samples[best]) for index, sample in enumerate(samples) if index != best}
    return best, {index: mean_interval(gap, len(gaps)) for index, gap in gaps.items() if gap}


def comparable(mean: float) -> float:
    """Rounded, so that the order of a sum cannot break a tie."""
    return float(f"{mean:.12g}")


def ranks(scores: Sequence[float]) -> list[float]:
    """1 for the highest score. Those that are equal up to rounding share the mean of their ranks."""
    rounded = [comparable(score) for score in scores]
    return [sum(other > score for other in rounded) + (1 + rounded.count(score)) / 2 for score in rounded]


def _around_mean(values: Sequence[float], spreads: float, comparisons: float) -> Interval:
    count, mean = len(values), statistics.fmean(values)
    if count < 2:
        return Interval(mean, -math.inf, math.inf, count)
    half = _quantile(count, comparisons) * spread(values) * spreads
    return Interval(mean, mean - half, mean + half, count)


def _quantile(count: int, comparisons: float) -> float:
    return float(stdtrit(count - 1, 1 - (1 - CONFIDENCE) / (2 * comparisons)))
