"""Judging a spec's claims, by their direction and by their size."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gearflow.catalogue.metrics import SCORES
from gearflow.common.text import count
from gearflow.report.cells import group, values_of
from gearflow.report.claims.cases import Case, cases_of
from gearflow.report.claims.rules import Verdict, combine, direction_rule, has_size, negligible_gap, size_rule
from gearflow.report.evidence import Evidence
from gearflow.report.measures import Measure, measure_of
from gearflow.report.tables.fairness import fairness_notes
from gearflow.report.tables.table import Entry, Footnotes, Table, label
from gearflow.report.wording import describe, first_few
from gearflow.results.significance import CONFIDENCE, Interval, mean_interval

Estimate = Callable[[Sequence[float], int], Interval]
"""Gives the interval of a case's values, corrected for a number of comparisons."""


@dataclass(frozen=True)
class Finding:
    """The verdicts on one case."""

    case: Case
    interval: Interval | None
    direction: Verdict
    size: Verdict | None
    """None if the claim states no size."""
    reason: str

    @property
    def verdict(self) -> Verdict:
        return combine(filter(None, (self.direction, self.size)))


@dataclass(frozen=True)
class Judgement:
    says: str
    test: str
    """What must be true in every case, in words."""
    measures: Mapping[str, Measure]
    """Of the number that each seed gives, by the cases' `value`."""
    findings: Sequence[Finding]
    caveat: str = ""
    """How the two sides were treated unequally."""
    left_out: str = ""
    """What was not run on the datasets that have some cases."""

    @property
    def verdict(self) -> Verdict:
        return combine(finding.verdict for finding in self.findings)

    @property
    def direction(self) -> Verdict:
        return combine(finding.direction for finding in self.findings)

    @property
    def size(self) -> Verdict | None:
        sizes = [finding.size for finding in self.findings if finding.size]
        return combine(sizes) if sizes else None

    @property
    def detail(self) -> str:
        """The verdicts dataset by dataset, or why there are none."""
        if not self.findings:
            return "this build has no cells for it"
        if all(finding.reason for finding in self.findings):
            return first_few((finding.reason for finding in self.findings), 3)
        direction = self._by_subject(lambda finding: finding.direction)
        size = self._by_subject(lambda finding: finding.size or finding.direction)
        verdicts = direction if size == direction else f"Direction: {direction}. Size: {size}"
        return f"{verdicts}. {self.left_out}" if self.left_out else verdicts

    def _by_subject(self, part: Callable[[Finding], Verdict]) -> str:
        by_subject = group(self.findings, lambda finding: finding.case.subject)
        by_verdict = group(by_subject, lambda subject: combine(map(part, by_subject[subject])))
        return "; ".join(
            f"{verdict} for {', '.join(by_verdict[verdict])}" for verdict in Verdict if verdict in by_verdict
        )


def judge(evidence: Evidence, claim: Mapping[str, Any]) -> Judgement:
    cases = cases_of(evidence, claim)
    findings = weigh(cases, claim)
    if evidence.study["scale"] == "smoke":
        reason = "a smoke test trains too little to judge a claim"
        findings = [
            _unsettled(f.case, f.interval, claim, Verdict.NOT_RUN, reason) if f.interval else f for f in findings
        ]
    subjects = list(dict.fromkeys(case.subject for case in cases))
    values = [claim["value"]] if "value" in claim else evidence.usual_scores(evidence.select(claim.get("where")))
    by_value = {value: {**claim, "value": value} for value in values}
    measures = {value: evidence.qualified(_measure(own), subjects) for value, own in by_value.items()}
    test = "; or, by dataset, ".join(dict.fromkeys(_test(own, measures[value]) for value, own in by_value.items()))
    caveat = " ".join(fairness_notes(evidence, [case.rivals for case in cases]))
    return Judgement(claim["says"], test, measures, findings, caveat, _left_out(evidence, cases))


def weigh(cases: Sequence[Case], claim: Mapping[str, Any], estimate: Estimate = mean_interval) -> list[Finding]:
    """A case holds if its whole interval is on the claimed side, and fails if it is all on the other."""
    measured = sum(bool(case.values) for case in cases)
    findings = []
    for case in cases:
        interval = _interval(case.values, measured, claim, estimate) if case.values else None
        if interval is None or case.flaw:
            verdict = Verdict.INCONCLUSIVE if interval or case.broke else Verdict.NOT_RUN
            findings.append(_unsettled(case, interval, claim, verdict, case.flaw))
            continue
        size, own = None, {"value": case.value, **claim}
        if has_size(claim):
            size = Verdict.NOT_RUN if case.size is None else size_rule(own, case.size).verdict(interval)
        findings.append(Finding(case, interval, direction_rule(own).verdict(interval), size, ""))
    return findings


def _unsettled(case: Case, interval: Interval | None, claim: Mapping[str, Any], verdict: Verdict, why: str) -> Finding:
    return Finding(case, interval, verdict, verdict if has_size(claim) else None, why)


def _interval(values: Sequence[float], cases: int, claim: Mapping[str, Any], estimate: Estimate) -> Interval:
    """An end that could refute the claim is corrected for the number of cases, since any one of them would do it.

    The other end is not: a claim holds only if all cases pass, and that is no likelier by chance than that a given
    one does (an intersection-union test).
    """
    single, corrected = estimate(values, 1), estimate(values, cases)
    if claim["kind"] == "linear_in":
        return corrected
    return replace(single, low=corrected.low) if claim["kind"] == "near" else replace(single, high=corrected.high)


def _left_out(evidence: Evidence, cases: Sequence[Case]) -> str:
    sentences = []
    for dataset, own in group(cases, lambda case: case.subject).items():
        absent = [case for case in own if not case.values]
        if not absent or len(absent) == len(own):
            continue
        measured = [cell for case in own if case.values for cell in case.rivals]
        lacking = [cell for case in absent for cell in case.rivals if not cell.runs]
        names = [
            describe([name], [value])
            for name in evidence.varying([*measured, *lacking])
            for value in values_of(lacking, name)
            if value not in values_of(measured, name)
        ]
        which = f" ({first_few(names, 6)})" if names else ""
        sentences.append(f"No result on {dataset} for {len(absent)} of {count(len(own), 'case')}{which}")
    return ". ".join(sentences)


def _measure(claim: Mapping[str, Any]) -> Measure:
    """Of the number that each seed gives."""
    if claim["kind"] == "linear_in":
        return Measure("bend", "bend", unit="%")
    return measure_of(claim["value"] if claim["kind"] == "better" else claim["best"])


def _test(claim: Mapping[str, Any], measure: Measure) -> str:
    def amount(value: float) -> str:
        return f"{abs(value) * measure.factor:g} {'pt' if measure.unit == '%' else measure.unit}".strip()

    margin = claim["margin"]
    if claim["kind"] == "near":
        return f"distance of the best {claim['best']} from {claim['near']} is at most {margin:g}"
    if claim["kind"] == "grows_with":
        return (
            f"rise of the best {claim['best']} from the lowest to the highest {claim['grows_with']} exceeds {margin:g}"
        )
    if claim["kind"] == "linear_in":
        words = measure_of(claim["value"]).words
        return f"{words} leaves a straight line in {claim['linear_in']} by at most {100 * margin:g}% of its rise"
    if margin < 0:
        test = f"{measure.words} is worse by less than {amount(margin)}"
    else:
        test = f"{measure.words} is better" + (f" by more than {amount(margin)}" if margin else "")
    if "by" in claim:
        test += ", by the published gap" if claim["by"] == "published" else f", by {amount(claim['by'])}"
    if margin >= 0 and (gap := negligible_gap(claim)):
        test += f"; a tie to within {amount(gap)} is no real difference"
    return test


def _verdict_entries(judged: Judgement | Finding, mark: str, sized: bool) -> list[Entry]:
    """The verdict, and its two parts if the table has columns for them."""
    parts = [label(part, part.tone) for part in (judged.direction, judged.size)] if judged.size else [label("")] * 2
    return [Entry(judged.verdict, True, mark=mark, tone=judged.verdict.tone), *(parts if sized else [])]


def _verdict_record(judged: Judgement | Finding) -> dict[str, str | None]:
    parts = {"verdict": judged.verdict, "direction": judged.direction, "size": judged.size}
    return {name: str(verdict) if verdict else None for name, verdict in parts.items()}


def claims_table(judgements: Sequence[Judgement]) -> Table:
    records = [{"claim": j.says, "test": j.test, **_verdict_record(j), "detail": j.detail} for j in judgements]
    sized = any(each.size for each in judgements)
    rows, footnotes = [], Footnotes()
    for each in judgements:
        verdicts = _verdict_entries(each, footnotes.mark(each.caveat), sized)
        rows.append([label(each.says), label(each.test), *verdicts, label(each.detail)])
    note = (
        f"Each case of a claim has a {CONFIDENCE:.0%} t-interval over seeds. The claim holds if all of them pass its "
        "test throughout. One that fails throughout, or shows no real difference, decides against it, so that end of "
        "each is Bonferroni-corrected."
    )
    header = ["claim", "test", "verdict", *(["direction", "size"] if sized else []), "detail"]
    return Table("claims", "Claims", header, rows, records, [note, *footnotes.notes()])


def cases_table(judgements: Sequence[Judgement]) -> Table:
    sized = any(each.size for each in judgements)
    rows, records, footnotes = [], [], Footnotes()
    for judgement in judgements:
        for finding in judgement.findings:
            case, interval = finding.case, finding.interval
            measure = judgement.measures.get(case.value, measure_of(case.value))
            names = {"claim": judgement.says, "subject": case.subject, "case": case.name}
            numbers = ["", "", ""]
            if interval:
                mean = measure.number(interval.mean, fine=True, signed=True)
                numbers = [mean, measure.between(interval.low, interval.high), str(interval.seeds)]
            if sized:
                numbers.insert(0, "" if case.size is None else measure.number(case.size, fine=True, signed=True))
            remark = finding.reason or judgement.caveat
            if not finding.reason and finding.size is Verdict.NOT_RUN:
                remark = f"The reference has no value for a side under this protocol, or several. {remark}".strip()
            verdicts = _verdict_entries(finding, footnotes.mark(remark), sized)
            rows.append([*map(label, names.values()), *map(Entry, numbers), *verdicts])
            outcome = {"claimed": case.size, **_verdict_record(finding), "note": finding.reason or None}
            records.append({**names, **(vars(interval) if interval else {}), **outcome})
    judged = ["mean", "interval", "seeds", "verdict"]
    header = ["claim", "for", "case", *(["claimed", *judged, "direction", "size"] if sized else judged)]
    notes = ["The mean is the lead, distance, rise or bend that the claim tests. Leads in scores are in points."]
    measures = [measure for each in judgements for measure in each.measures.values()]
    if own := dict.fromkeys(measure.words for measure in measures if measure.name in SCORES and not measure.unit):
        notes.append(f"These keep their own unit, and a lower error is a positive lead: {', '.join(own)}.")
    return Table("claim-cases", "Claims, case by case", header, rows, records, notes + footnotes.notes(), 1)
