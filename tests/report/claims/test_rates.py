"""How often a verdict is wrong, and how often it is reached, on simulated seeds."""

from collections import Counter

import numpy as np
import pytest

from gearflow.report.claims.cases import Case
from gearflow.report.claims.rules import combine
from gearflow.report.claims.seeds import seeds_needed
from gearflow.report.claims.verdicts import weigh
from gearflow.report.tables.published import agreement

TRIALS = 1000
RARE = 0.025 + 3 * (0.025 * 0.975 / TRIALS) ** 0.5
"""The promised rate, and three standard errors of the simulation."""
LEAD = {"kind": "better", "margin": 0, "value": "test_accuracy"}
SIZED = {**LEAD, "by": 0.024}
LINE = {"kind": "linear_in", "margin": 0.05}


def rates(claim, truths, part="direction", seeds=5, spread=0.005):
    """The share of each verdict, on a claim with one case for each true mean."""
    draws = np.random.default_rng(0).normal(np.array(truths)[:, None], spread, (TRIALS, len(truths), seeds))
    verdicts = Counter(
        combine(getattr(f, part) for f in weigh([Case("", "", v, "", size=claim.get("by")) for v in trial], claim))
        for trial in draws.tolist()
    )
    return Counter({verdict: n / TRIALS for verdict, n in verdicts.items()})


@pytest.mark.parametrize(
    ("claim", "truths", "part", "wrong"),
    [
        (LEAD, [0, 0.1, 0.1], "direction", "holds"),
        (LEAD, [1e-9] * 4, "direction", "contradicted"),
        (LEAD, [0.01] * 4, "direction", "no real difference"),
        (LEAD, [-0.01], "direction", "no real difference"),
        (SIZED, [0.014, 0.1], "size", "holds"),
        (SIZED, [0.024] * 4, "size", "contradicted"),
        (LINE, [0.05, -0.05] * 2, "direction", "contradicted"),
        (LINE, [0.0501], "direction", "holds"),
    ],
)
def test_a_wrong_verdict_is_rare_where_it_is_likeliest(claim, truths, part, wrong):
    assert rates(claim, truths, part)[wrong] < RARE


@pytest.mark.parametrize(
    ("claim", "truth", "part", "right"),
    [
        (LEAD, 0, "direction", "no real difference"),
        (SIZED, 0.024, "size", "holds"),
        (SIZED, 0.012, "direction", "holds"),
        (SIZED, 0.012, "size", "contradicted"),
    ],
)
def test_ten_seeds_reach_the_right_verdict(claim, truth, part, right):
    assert rates(claim, [truth], part, seeds=10)[right] > 0.9


def test_the_seeds_that_are_advised_settle_a_claim_four_times_in_five():
    # A lead of 1.5 ± 2 is d = 0.75, for which tables of the paired t-test's power give 16 seeds.
    seeds = seeds_needed([Case("", "", [-0.005, 0.015, 0.035], "")], LEAD, "direction")
    assert seeds == 16
    assert 0.75 < rates(LEAD, [0.015], seeds=seeds, spread=0.02)["holds"] < 0.87


@pytest.mark.parametrize("spread", [0.02, 0.04, 0.08])
def test_a_published_value_is_seldom_misjudged(spread):
    draws = np.random.default_rng(0).normal(0.6, spread, (TRIALS, 6)).tolist()
    assert np.mean([agreement(draw[:5], 0.65, "test_accuracy") == "agrees" for draw in draws]) < 0.05
    # The sixth seed stands for a paper that used the same method on one split.
    outcomes = Counter(agreement(draw[:5], draw[5], "test_accuracy") for draw in draws)
    assert max(outcomes["higher"], outcomes["lower"]) / TRIALS < RARE
