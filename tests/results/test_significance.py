import math

import numpy as np
import pytest
from scipy import stats

from gearflow.results.significance import compare_with_best, differences, mean_interval, prediction_interval

FIRST = {0: 0.81, 1: 0.78, 2: 0.83, 3: 0.76, 4: 0.80}
SECOND = {0: 0.79, 1: 0.77, 2: 0.80, 3: 0.75, 4: 0.77}


@pytest.mark.parametrize("comparisons", [1, 6])
def test_interval_is_that_of_scipys_paired_test(comparisons):
    expected = stats.ttest_rel(list(FIRST.values()), list(SECOND.values())).confidence_interval(1 - 0.05 / comparisons)
    interval = mean_interval(differences(FIRST, SECOND), comparisons)
    assert (interval.low, interval.high) == pytest.approx(expected)
    assert (interval.mean, interval.seeds) == (pytest.approx(0.02), 5)


def test_prediction_interval_by_hand():
    # Mean 2 and s = 1, so the half-width is t(0.975, 2) · √(4/3) = 4.3027 · 1.1547.
    interval = prediction_interval([1.0, 2.0, 3.0])
    assert (interval.low, interval.high) == pytest.approx((2 - 4.9683, 2 + 4.9683), abs=1e-4)


def test_pairs_go_by_seed_and_not_by_position():
    assert differences({0: 5.0, 1: 7.0, 2: 9.0}, {2: 1.0, 0: 2.0, 8: 0.0}) == [3.0, 8.0]


def test_one_seed_rules_nothing_out():
    interval = mean_interval([0.5])
    assert (interval.low, interval.high) == (-math.inf, math.inf)


def test_pairing_finds_a_gap_smaller_than_the_spread_between_splits():
    best, intervals = compare_with_best([SECOND, FIRST])
    assert best == 1
    assert intervals[0].high < 0
    assert stats.ttest_ind(list(FIRST.values()), list(SECOND.values())).pvalue > 0.05


def test_lower_can_be_better():
    assert compare_with_best([FIRST, SECOND], higher_is_better=False)[0] == 1


def test_the_truly_best_is_seldom_told_apart_from_the_winner():
    """At worst it leads by a hair. Without the correction, this happens to it in about 10% of studies."""
    random = np.random.default_rng(0)
    false_alarms = 0
    for _ in range(1000):
        scores = random.normal(size=(8, 10)) + random.normal(size=10)
        _, intervals = compare_with_best([dict(enumerate(row)) for row in scores.tolist()])
        false_alarms += 0 in intervals and intervals[0].high < 0
    assert 3 < false_alarms <= 25
