"""Measured values beside published ones."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from gearflow.catalogue.report_keys import GRAPH_FACTS, SHARES
from gearflow.report.cells import NoValue, is_number
from gearflow.report.evidence import Evidence, Reading
from gearflow.report.measures import measure_of
from gearflow.report.protocol import USUAL, Match, is_not_public, matches, split_of
from gearflow.report.tables.facts import diameter_bounds
from gearflow.report.tables.table import Entry, Footnotes, Table, label
from gearflow.report.wording import describe, lacking, name_cell
from gearflow.results.significance import CONFIDENCE, comparable, equivalence_interval, prediction_interval

CLOSE, NARROW = 0.02, 0.05
"""How near to a published value the mean, and both ends of its interval, must be to agree with it."""

_TONES = {"agrees": "good", "higher": "unsure", "lower": "unsure"}
_RULE = (
    "Scores are in percent. A published value often rests on one split, so the measured one is higher or lower only if "
    f"the published one is not where one more seed is expected ({CONFIDENCE:.0%} prediction interval). It agrees if "
    f"also its mean is within {100 * CLOSE:g} points, and an equivalence test puts it within {100 * NARROW:g}."
)


@dataclass(frozen=True)
class _Measured:
    setting: str
    reading: Reading
    match: Match | None = None
    """None for a graph's statistic."""


def published_table(evidence: Evidence) -> Table:
    rows, records, footnotes, left_out = [], [], Footnotes(), []
    for reference in evidence.study["report"].get("reference", []):
        where = reference["where"]
        measure = evidence.qualified(measure_of(reference["value"]), [where["dataset"]])
        found = list(_measured(evidence, reference))
        if not found:
            left_out.append(reference)
        for each in found:
            reading, match = each.reading, each.match
            obstacle, reason = (match.outcome, match.reason) if match else ("", "")
            outcome = obstacle or _outcome(evidence, reference, reading)
            measured = measure.with_spread(reading.mean, reading.spread, fine=True) if reading.sample else "not run"
            gap = measure.number(reading.mean - reference["mean"], fine=True, signed=True)
            split = split_of(evidence, match.cell) if match else ""
            aside = " (not the public one)" if match and is_not_public(evidence, match.cell) else ""
            rows.append(
                [
                    *map(label, (reference["source"], where["dataset"], each.setting, split + aside, measure.words)),
                    Entry(measure.with_spread(reference["mean"], reference["std"], fine=True)),
                    Entry(measured, mark=footnotes.mark(reading.flaw), tone="" if reading.sample else "muted"),
                    Entry(str(len(reading.sample)) if match else ""),
                    Entry(gap if reading.sample and not obstacle else ""),
                    Entry(outcome, True, mark=footnotes.mark(reason), tone=_TONES.get(outcome, "muted")),
                ]
            )
            names = {"source": reference["source"], **where, "setting": each.setting, "value": measure.name}
            published = {"published_mean": reference["mean"], "published_std": reference["std"]}
            records.append(
                {**names, **published, "measured_split": split or None, **reading.record(), "outcome": outcome or None}
            )
    header = ["source", "dataset", "setting", "split measured", "value", "published", "measured", "seeds"]
    notes = [_RULE, *footnotes.notes()]
    if left_out:
        where = {name: value for name, value in left_out[0]["where"].items() if name != "split"}
        first = describe(list(where), list(where.values()))
        notes.append(f"Published values with no cell in this build: {len(left_out)}. The first is for {first}.")
    return Table("published", "Measured beside published", [*header, "difference", "outcome"], rows, records, notes, 2)


def agreement(values: Sequence[float], published: float, measure: str) -> str:
    """How a sample stands to a published value. Of what is no score, `CLOSE` and `NARROW` are shares of that value."""
    unit = 1 if measure in SHARES else abs(published)
    expected, mean = prediction_interval(values), equivalence_interval(values)
    if side := _side(comparable(expected.low), comparable(expected.high), published):
        return side
    is_close = comparable(abs(mean.mean - published)) <= CLOSE * unit
    is_narrow = max(mean.high - published, published - mean.low) <= NARROW * unit
    return "agrees" if is_close and is_narrow else "inconclusive"


def _measured(evidence: Evidence, reference: Mapping[str, Any]) -> Iterator[_Measured]:
    """What was measured of a reference row: one reading, or several if the row leaves a swept option open."""
    value, where = reference["value"], reference["where"]
    dataset = where["dataset"]
    if value in GRAPH_FACTS:
        if dataset in evidence.graphs:
            yield _Measured("", Reading({0: evidence.graphs[dataset][value]}, 1, ""))
        elif dataset in evidence.study["datasets"]:
            yield _Measured("", Reading({}, 1, evidence.why_absent(dataset)))
        return
    found = matches(evidence, where)
    cells = [match.cell for match in found]
    unusual = [name for name in USUAL if any(cell.settings.get(name) for cell in cells)]
    named = dict.fromkeys([*where, *evidence.varying(cells), *unusual])
    dimensions = [name for name in named if name not in ("dataset", "split")]
    option = value.removesuffix("_chosen")
    for cell, match in zip(cells, found, strict=True):
        if unknown := cell.unknown_sizes(where):
            reading = Reading({}, cell.planned, f"{cell['model']} has {lacking(unknown)} that the study sets")
        elif option == value:
            reading = evidence.read(cell, value)
        elif cell[option] is NoValue.TUNED:
            choices = {seed: choice for seed, choice in cell.choices(option).items() if is_number(choice)}
            reading = Reading(choices, cell.planned, evidence.read(cell, "val_score").flaw)
        else:
            continue
        yield _Measured(name_cell(cell, dimensions), reading, match)


def _outcome(evidence: Evidence, reference: Mapping[str, Any], reading: Reading) -> str:
    value, published = reference["value"], reference["mean"]
    if not reading.sample or reading.flaw:
        return ""
    if value == "diameter":
        return _side(*diameter_bounds(evidence.graphs[reference["where"]["dataset"]]), published) or "agrees"
    if value in GRAPH_FACTS:
        return _side(reading.mean, reading.mean, published) or "agrees"
    if math.isnan(reading.spread) or evidence.study["scale"] == "smoke":
        return ""
    return agreement(list(reading.sample.values()), published, value)


def _side(low: float, high: float, published: float) -> str:
    return "higher" if low > published else "lower" if high < published else ""
