"""How many seeds a claim needs, if its means and spreads stay as they have been so far."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from gearflow.report.claims.cases import Case, cases_of
from gearflow.report.claims.rules import Verdict, combine, has_size
from gearflow.report.claims.verdicts import weigh
from gearflow.report.evidence import Evidence
from gearflow.report.wording import first_few
from gearflow.results.folder import Results
from gearflow.results.significance import mean_interval, planned_interval

COUNTS = (*range(2, 20), *range(20, 100, 5), *range(100, 1001, 50))


def seed_advice(results: Results, report: Mapping[str, Any]) -> Iterator[str]:
    """A line for each claim of `report`, which may be newer than the results, that has been measured."""
    evidence = Evidence(replace(results, study={**results.study, "report": report}))
    for claim in report["claims"]:
        measured = [case for case in cases_of(evidence, claim) if case.values]
        if sound := [case for case in measured if not case.flaw]:
            parts = {"direction": "its direction ", "size": "its size "} if has_size(claim) else {"direction": ""}
            yield f"{claim['says']}: {'; '.join(words + _advice(sound, claim, part) for part, words in parts.items())}."
        elif measured:
            yield f"{claim['says']}: no telling yet ({first_few((case.flaw for case in measured), 1)})."


def seeds_needed(cases: Sequence[Case], claim: Mapping[str, Any], part: str) -> int | None:
    """The fewest seeds that would likely settle the claim's `direction` or `size`. None if that is too many."""
    seen = min(len(case.values) for case in cases)
    for seeds in (count for count in COUNTS if count > seen):
        if _verdict(cases, claim, part, seeds) is not Verdict.INCONCLUSIVE:
            return seeds
    return None


def _verdict(cases: Sequence[Case], claim: Mapping[str, Any], part: str, seeds: int | None = None) -> Verdict:
    """The present one, or the likely one with this many seeds."""
    estimate = partial(planned_interval, seeds=seeds) if seeds else mean_interval
    return combine(getattr(finding, part) for finding in weigh(cases, claim, estimate))


def _advice(cases: Sequence[Case], claim: Mapping[str, Any], part: str) -> str:
    verdict = _verdict(cases, claim, part)
    if verdict is Verdict.NOT_RUN:
        return "has no published values"
    if verdict is not Verdict.INCONCLUSIVE:
        return "needs no more seeds"
    if seeds := seeds_needed(cases, claim, part):
        return f"needs about {seeds} seeds (likely verdict: {_verdict(cases, claim, part, seeds)})"
    return f"needs over {COUNTS[-1]:,} seeds"
