"""What a claim comes to: for each dataset and setting that it covers, one number per seed."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from gearflow.catalogue.report_keys import CONDITIONS
from gearflow.report.cells import Cell, NoValue, Selector, group, is_number, values_of
from gearflow.report.claims.rules import has_size
from gearflow.report.evidence import Evidence, Reading
from gearflow.report.measures import measure_of
from gearflow.report.protocol import published_values
from gearflow.report.tables.facts import diameter_bounds
from gearflow.report.wording import describe, lacking, name_cell
from gearflow.results.significance import differences

FEWEST_CHOICES = 5
"""Choices are discrete: four seeds that toss a coin between two values all pick a given one over 5% of the time."""


@dataclass(frozen=True)
class Case:
    subject: str
    """The dataset; or the model or setting that the build lacks."""
    name: str
    values: Sequence[float]
    flaw: str
    """Why these values cannot settle the case; empty if they can."""
    rivals: Sequence[Cell] = ()
    size: float | None = None
    """What the mean is claimed to be, if that is stated."""
    broke: bool = False
    """Whether some of its runs diverged or failed. Such a case was run, even if it has no values."""
    value: str = ""
    """What is measured: the claim's value, or else the dataset's usual score."""


def cases_of(evidence: Evidence, claim: Mapping[str, Any]) -> list[Case]:
    make = {"better": _leads, "near": _distances, "grows_with": _rises, "linear_in": _bends}[claim["kind"]]
    where = claim.get("where", {})
    covered = evidence.select(where)
    by_dataset = group((cell for cell in covered if not cell.unknown_sizes(where)), lambda cell: cell["dataset"])
    cases = []
    for cells in by_dataset.values():
        value = claim.get("value", evidence.usual(cells[0]))
        cases += [replace(case, value=value) for case in make(evidence, cells, {**claim, "value": value})]
    has_amount = claim["margin"] or "within" in claim or is_number(claim.get("by"))
    if claim["kind"] == "better" and has_amount and len({case.value for case in cases}) > 1:
        flaw = "these datasets' scores have different units, so one amount cannot serve all. Narrow it with `where`"
        cases = [replace(case, flaw=flaw) for case in cases]
    return [*cases, *_unsized(covered, claim), *_unbuilt(evidence, claim)]


def _unsized(covered: Sequence[Cell], claim: Mapping[str, Any]) -> list[Case]:
    """The plug-ins of which the claim speaks at a depth, width or dropout that they never had."""
    where, cases = claim.get("where", {}), {}
    for cell, side in product(covered, (claim.get("better", {}), claim.get("than", {}))):
        # A claim that compares sizes is about the models that have them, unless it names this one.
        is_named = "model" in side or "model" in where
        compared = [*side, *(claim[key] for key in ("best", "grows_with", "linear_in") if key in claim)]
        unknown = cell.unknown_sizes(dict.fromkeys([*where, *compared] if is_named else where))
        if unknown and _named([cell], {name: values for name, values in side.items() if name not in unknown}):
            flaw = f"{cell['model']} has {lacking(unknown)} that the study sets, so the claim cannot name one for it"
            cases[flaw] = Case(cell["model"], "", [], flaw)
    return list(cases.values())


def _unbuilt(evidence: Evidence, claim: Mapping[str, Any]) -> Iterator[Case]:
    """What the claim names and this build leaves out. Without these, a claim about three depths could hold on one."""
    covered = evidence.select(claim.get("where"))
    for selector in (claim.get(key, {}) for key in ("where", "better", "than")):
        for name, wanted in selector.items():
            # Where nothing is covered, blame only the values that the whole build lacks.
            built = values_of(covered or evidence.cells, name)
            for phrase in (describe([name], [value]) for value in wanted if value not in built):
                yield Case(phrase, "", [], f"this build leaves out {phrase}")


def _leads(evidence: Evidence, cells: Sequence[Cell], claim: Mapping[str, Any]) -> Iterator[Case]:
    """Every `better` cell against every `than` cell that matches it in whatever the claim leaves unsaid."""
    measure = measure_of(claim["value"])
    dimensions = [name for name in evidence.varying(cells) if name != "dataset"]
    unsaid = [name for name in dimensions if name not in {*claim["better"], *claim["than"]}]
    by_model = group(cells, lambda cell: cell["model"])
    sweeps = {(model, name) for model, own in by_model.items() for name in unsaid if len(values_of(own, name)) > 1}
    published = published_values(evidence, measure.name) if claim.get("by") == "published" else {}
    sign = 1 if measure.higher_is_better else -1

    def clash(first: Cell, second: Cell, name: str) -> bool:
        # A model with a single depth of its own is set against every depth of the other.
        binding = name in (*CONDITIONS, "model") or all((cell["model"], name) in sweeps for cell in (first, second))
        return binding and first[name] != second[name] and NoValue.ABSENT not in (first[name], second[name])

    for first, second in product(_named(cells, claim["better"]), _named(cells, claim["than"])):
        if first is second or any(clash(first, second, name) for name in unsaid):
            continue
        ours, theirs = evidence.read(first, measure.name), evidence.read(second, measure.name)
        leads = [sign * gap for gap in differences(ours.sample, theirs.sample)]
        differing = [name for name in dimensions if first[name] != second[name]]
        alike = name_cell(first, [name for name in dimensions if name not in differing])
        versus = f"{name_cell(first, differing)} against {name_cell(second, differing)}"
        flaw = ours.flaw or theirs.flaw or ("" if len(leads) > 1 else "it takes two seeds in common")
        size = sign * (published[first] - published[second]) if {first, second} <= published.keys() else _size(claim)
        name, rivals = f"{alike}: {versus}" if alike else versus, (first, second)
        yield Case(first["dataset"], name, leads, flaw, rivals, size, _broke(evidence, rivals))


def _size(claim: Mapping[str, Any]) -> float | None:
    """The size that the claim itself gives."""
    size = claim.get("by", claim["margin"])
    return size if has_size(claim) and is_number(size) else None


def _broke(evidence: Evidence, cells: Sequence[Cell]) -> bool:
    summary = evidence.results.summary
    broken = set(summary.cell[summary.seeds_diverged + summary.seeds_failed > 0])
    return any(cell.number in broken for cell in cells)


def _named(cells: Sequence[Cell], selector: Selector) -> list[Cell]:
    return [cell for cell in cells if all(cell[name] in values for name, values in selector.items())]


def _distances(evidence: Evidence, cells: Sequence[Cell], claim: Mapping[str, Any]) -> Iterator[Case]:
    """How far each seed's best value lies from the target."""
    option, dataset = claim["best"], cells[0]["dataset"]
    for name, rivals in _contests(evidence, cells, option, apart=[option]).items():
        if claim["near"] == "diameter" and dataset not in evidence.graphs:
            yield Case(dataset, name, [], evidence.why_absent(dataset))
            continue
        target, upper = (
            diameter_bounds(evidence.graphs[dataset]) if claim["near"] == "diameter" else [claim["near"]] * 2
        )
        best = _best_values(evidence, rivals, option)
        flaw = best.flaw
        if target != upper:
            flaw = flaw or "only bounds on the diameter are known"
        elif len({abs(value - target) <= claim["margin"] for value in _tried(evidence, rivals, option)}) < 2:
            flaw = flaw or "it takes candidates both inside and outside the margin"
        distances = [abs(value - target) for value in best.sample.values()]
        yield Case(
            dataset, f"{name}: best {option} against {target:g}", distances, flaw, broke=_broke(evidence, rivals)
        )


def _rises(evidence: Evidence, cells: Sequence[Cell], claim: Mapping[str, Any]) -> Iterator[Case]:
    """Each seed's best value at the highest setting of `grows_with`, less that at the lowest."""
    option, cause = claim["best"], claim["grows_with"]
    for name, own in _contests(evidence, cells, option, apart=[option, cause]).items():
        levels = [value for value in values_of(own, cause) if is_number(value)]
        if len(levels) < 2:
            continue
        ends = levels[0], levels[-1]
        low, high = (_best_values(evidence, [cell for cell in own if cell[cause] == end], option) for end in ends)
        span = " to ".join(describe([cause], [end]) for end in ends)
        rises, flaw = differences(high.sample, low.sample), low.flaw or high.flaw
        yield Case(own[0]["dataset"], f"{name}: {span}", rises, flaw, size=_size(claim), broke=_broke(evidence, own))


def _bends(evidence: Evidence, cells: Sequence[Cell], claim: Mapping[str, Any]) -> Iterator[Case]:
    """At each inner setting x, how far a seed's value y lies off the line between the ends, as a share of its rise:

    (y − y_first) / (y_last − y_first) − (x − x_first) / (x_last − x_first)
    """
    option, dataset = claim["linear_in"], cells[0]["dataset"]
    for name, own in _contests(evidence, cells, option, apart=[option]).items():
        points = sorted((cell for cell in own if is_number(cell[option])), key=lambda cell: cell[option])
        if len(points) < 3:
            yield Case(dataset, name, [], f"it takes three values of {option} to test a line")
            continue
        first, *inner, last = points
        for cell in inner:
            trio = first, cell, last
            readings = [evidence.read(each, claim["value"]) for each in trio]
            start, middle, end = (reading.sample for reading in readings)
            seeds = [seed for seed in middle if seed in start and seed in end]
            along = (cell[option] - first[option]) / (last[option] - first[option])
            bends = [(middle[s] - start[s]) / (end[s] - start[s]) - along for s in seeds if end[s] != start[s]]
            flaws = [reading.flaw for reading in readings if reading.flaw]
            if len(bends) < max(len(seeds), 2):
                flaws.append("it takes two seeds, and a value that differs between the ends in each")
            where = f"{name}: {name_cell(cell, [option])}"
            yield Case(dataset, where, bends, flaws[0] if flaws else "", broke=_broke(evidence, trio))


def _contests(evidence: Evidence, cells: Sequence[Cell], option: str, apart: list[str]) -> dict[str, list[Cell]]:
    """The cells that have the option, grouped by all but the dimensions in `apart`."""
    having = [cell for cell in cells if cell[option] is not NoValue.ABSENT]
    dimensions = [name for name in evidence.varying(having) if name not in ("dataset", *apart)]
    return group(having, lambda cell: name_cell(cell, dimensions))


def _best_values(evidence: Evidence, rivals: Sequence[Cell], option: str) -> Reading:
    """Each seed's choice by its own validation score, whether the option was swept or tuned."""
    by_seed = group((run for cell in rivals for run in cell.runs), lambda run: run["seed"])
    # As under `tune`, the validation loss breaks a tie.
    winners = [max(runs, key=lambda run: (run["val_score"], -run["val_loss"])) for runs in by_seed.values()]
    choices = {run["seed"]: json.loads(run["config"]).get(option) for run in winners}
    flaws = [flaw for cell in rivals if (flaw := evidence.read(cell, "val_score").flaw)]
    if not all(map(is_number, choices.values())):
        flaws.append(f"some seed's best {option} is not a number")
    if len(_tried(evidence, rivals, option)) < 2:
        return Reading({}, rivals[0].planned, [*flaws, f"{option} has only one candidate"][0])
    if len(choices) < FEWEST_CHOICES:
        flaws.append(f"a claim about choices takes {FEWEST_CHOICES} seeds, since fewer can agree by chance")
    sample = {seed: value for seed, value in choices.items() if is_number(value)}
    return Reading(sample, rivals[0].planned, flaws[0] if flaws else "")


def _tried(evidence: Evidence, rivals: Sequence[Cell], option: str) -> set[float]:
    """The numbers that were candidates, winners or not."""
    runs = evidence.results.runs
    configs = runs.config[runs.cell.isin([cell.number for cell in rivals])].unique()
    return {value for config in configs if is_number(value := json.loads(config).get(option))}
