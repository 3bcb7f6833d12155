"""From an interval to a verdict, and from the verdicts on a claim's parts to one on the whole."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from gearflow.catalogue.report_keys import SHARES
from gearflow.results.significance import Interval

ONE_POINT = 0.01


class Verdict(StrEnum):
    HOLDS = "holds"
    HOLDS_WHERE_RUN = "holds where run"
    NO_DIFFERENCE = "no real difference"
    CONTRADICTED = "contradicted"
    INCONCLUSIVE = "inconclusive"
    NOT_RUN = "not run"

    @property
    def tone(self) -> str:
        tones = {"holds": "good", "contradicted": "bad", "no real difference": "bad", "not run": "muted"}
        return tones.get(self, "unsure")


@dataclass(frozen=True)
class Rule:
    """The claim is that the true mean lies in (low, high]."""

    low: float = -math.inf
    high: float = math.inf
    slack: float = 0.0
    """By how much it may fall short of `low` and still hold."""
    negligible: float = 0.0
    """A mean that is surely nearer to 0 than this is no real difference."""

    def verdict(self, interval: Interval) -> Verdict:
        if interval.low > self.low - self.slack and interval.high <= self.high:
            return Verdict.HOLDS
        if interval.low == interval.high == self.low == 0:  # a tie in every seed is on neither side
            return Verdict.NO_DIFFERENCE
        if interval.high <= self.low or interval.low > self.high:
            return Verdict.CONTRADICTED
        if -self.negligible < interval.low and interval.high < self.negligible:
            return Verdict.NO_DIFFERENCE
        return Verdict.INCONCLUSIVE


def negligible_gap(claim: Mapping[str, Any]) -> float:
    """The margin of equivalence. A value that is no share has no natural one."""
    is_score = claim["kind"] == "better" and claim.get("value") in SHARES
    return claim.get("within", ONE_POINT if is_score else 0.0)


def has_size(claim: Mapping[str, Any]) -> bool:
    return "by" in claim or (claim["kind"] in ("better", "grows_with") and claim["margin"] > 0)


def direction_rule(claim: Mapping[str, Any]) -> Rule:
    """All of a claim but its size."""
    margin = claim["margin"]
    if claim["kind"] == "near":
        return Rule(high=margin)
    if claim["kind"] == "linear_in":
        return Rule(-margin, margin)
    # A claim that allows a loss is not refuted by a tie.
    return Rule(margin) if margin < 0 else Rule(0, negligible=negligible_gap(claim))


def size_rule(claim: Mapping[str, Any], size: float) -> Rule:
    """A margin must be exceeded. A printed size need only be reached, or a true one would hardly ever hold."""
    return Rule(size, slack=min(negligible_gap(claim), abs(size) / 2) if "by" in claim else 0.0)


def combine(parts: Iterable[Verdict]) -> Verdict:
    """A claim speaks of all its cases, so one against it is enough."""
    verdicts = set(parts) or {Verdict.NOT_RUN}
    for verdict in (Verdict.CONTRADICTED, Verdict.NO_DIFFERENCE, Verdict.INCONCLUSIVE):
        if verdict in verdicts:
            return verdict
    return verdicts.pop() if len(verdicts) == 1 else Verdict.HOLDS_WHERE_RUN
