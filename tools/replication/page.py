"""The parts of `docs/replication.md` that stand between markers, and its figures."""

import math
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import NormalDist

from gearflow.common.text import count
from gearflow.report.cells import Cell, group, values_of
from gearflow.report.claims.rules import Verdict, combine
from gearflow.report.claims.verdicts import Finding, Judgement
from gearflow.report.evidence import Evidence
from gearflow.report.figures.planning import plan_figure
from gearflow.report.measures import Measure
from gearflow.report.protocol import published_values
from gearflow.report.tables.published import agreement, published_table
from gearflow.report.wording import name_cell
from gearflow.runs import cost
from gearflow.runs.identity import Identifier, PlannedRun
from gearflow.workflow.planning.plan import is_done
from tools.replication import side_studies
from tools.replication.export import ROOT, SIDE_STUDIES, Studies
from tools.replication.markdown import grid, listed

PAGE = ROOT / "docs" / "replication.md"

TOPICS = {
    "The model as a whole": [
        ("table-2", "At 64 layers GearGNN beats GCN"),
        ("table-2", "A 64-layer GearGNN beats the usual 2-layer GCN"),
        ("table-2", "At 16, 32 and 64 layers GearGNN beats every baseline (ContraNorm at 16 only)"),
        ("table-7", "GearGNN beats RevGCN and EGNN"),
        ("table-1", "With features missing, GearGNN beats the other five models"),
    ],
    "The skip": [
        ("table-4", "GearGNN beats GCN with plain residuals"),
        ("table-4", "GearGNN's residual beats jumping knowledge"),
    ],
    "The decay": [
        ("table-4", "The decay of the layer weights helps"),
        ("figure-6", "The best λ is within 5 of the diameter"),
    ],
    "The similarity weight": [("figure-7", "The similarity in the layer weight helps")],
    "The contrastive loss": [("table-4", "The contrastive loss helps"), ("figure-8", "α = 0.03 beats α = 0")],
}
"""The claims that bear on each of the paper's ideas, with their specs."""
FIGURES = {"depth": "depth.png", "figure-4": "rank.png"}
"""Those of Table 2's spec that the docs show."""
READINGS = (
    "3/10/87 at random, as here",
    "as many labels, even among the classes",
    "the public split, 20 labels a class",
)
"""The splits of readings.yaml, in its order."""
_SIGNS = {"agrees": "≈", "higher": ">", "lower": "<", "inconclusive": "?"}


def rewritten(page: str, studies: Studies) -> str:
    paper = {name: study for name, study in studies.items() if name not in {spec.stem for spec in SIDE_STUDIES}}
    blocks = {
        "conclusions": _conclusions(paper),
        "verdicts": _verdicts(paper),
        "tables": _tables(paper),
        "readings": _readings(paper),
        "not-run": _not_run(paper),
        "at-home": side_studies.at_home(studies),
        "dropedge": side_studies.dropedge(studies),
        "pairnorm": side_studies.pairnorm(studies),
        "open-choices": side_studies.open_choices(studies),
    }
    for name, block in blocks.items():
        start, end = f"<!-- generated: {name} -->", "<!-- end -->"
        before, rest = page.split(start)
        page = "\n\n".join([before + start, *block, end + rest.partition(end)[2]])
    return page


def draw_figures(studies: Studies) -> None:
    from gearflow.report.render.drawing import draw

    evidence = studies["table-2"].evidence
    cells = [cell for cell in evidence.cells if cell.runs]
    for name, file in FIGURES.items():
        draw(plan_figure(evidence, name, evidence.study["report"]["figures"][name], cells), Path("figures"))
        shutil.copy(f"figures/{name}.png", PAGE.parent / "figures" / file)


def _conclusions(studies: Studies) -> Iterator[str]:
    runs = {run.run_id: run.dataset for study in studies.values() for run in study.evidence.results.runs.itertuples()}
    judgements = [judgement for study in studies.values() for judgement in study.judgements]
    datasets = listed(runs.values())
    judged = sum(bool(_settled(judgement)) for judgement in judgements)
    compared = [
        record
        for study in studies.values()
        for record in published_table(study.evidence).records
        if record["outcome"] and record.get("model") == "geargnn" and record["value"] == "test_accuracy"
    ]
    outcomes = Counter(record["outcome"] for record in compared)
    below = sum(record["mean"] < record["published_mean"] for record in compared)
    yield (
        f"So far there are {count(len(runs), 'run')}, on {datasets}. They bear on {judged} of the "
        f"{len(judgements)} claims.\nGearGNN's accuracy agrees with the paper's in {outcomes['agrees']} of the "
        f"{outcomes.total()} finished cells, is lower in {outcomes['lower']} and higher in {outcomes['higher']}; "
        f"in {outcomes['inconclusive']} the seeds cannot tell. Its mean is below the paper's in {below}."
    )
    lines = []
    for topic, claims in TOPICS.items():
        found = [(spec, {j.says: j for j in studies[spec].judgements}[says]) for spec, says in claims]
        answers = [f"  - “{judgement.says}.” {_answer(judgement)}" for _, judgement in found if _settled(judgement)]
        waiting = listed(f"`{spec}`" for spec, judgement in found if not _settled(judgement))
        if not answers:
            lines.append(f"- **{topic}:** nothing can be concluded yet. That takes runs of {waiting}.")
        else:
            lines += [f"- **{topic}:**", *answers, *([f"  - The rest awaits runs of {waiting}."] if waiting else [])]
    yield "\n".join(lines)


def _settled(judgement: Judgement) -> list[Finding]:
    """The cases that have all their seeds."""
    return [finding for finding in judgement.findings if not finding.reason]


def _answer(judgement: Judgement) -> str:
    sentences = []
    for dataset, findings in group(_settled(judgement), lambda finding: finding.case.subject).items():
        verdicts = {rival: combine(f.direction for f in own) for rival, own in group(findings, _rival).items()}
        by_verdict = group(verdicts, verdicts.get)
        parts = [
            f"**{verdict}**" + (f" against {listed(by_verdict[verdict])}" if _has_rivals(judgement) else "")
            for verdict in Verdict
            if verdict in by_verdict
        ]
        if size := [finding.size for finding in findings if finding.size]:
            parts.append(f"printed size: {combine(size)}")
        planned = sum(finding.case.subject == dataset for finding in judgement.findings)
        part = f", in {len(findings)} of {planned} cases" if len(findings) < planned else ""
        sentences.append(f"On {dataset}{part}: {'; '.join(parts)}{_numbers(judgement, findings)}.")
    return " ".join(sentences)


def _numbers(judgement: Judgement, findings: Sequence[Finding]) -> str:
    """Of a lone case. Several are left to the table of verdicts."""
    (measure,), (finding, *others) = judgement.measures.values(), findings
    if others or not (interval := finding.interval):
        return ""
    mean, low, high = (measure.number(value, signed=True) for value in (interval.mean, interval.low, interval.high))
    printed = "" if finding.case.size is None else f"; printed {measure.number(finding.case.size, signed=True)}"
    return f" (measured {mean}, from {low} to {high}{printed})"


def _rival(finding: Finding) -> str:
    return f"`{finding.case.rivals[1]['model']}`" if finding.case.rivals else ""


def _has_rivals(judgement: Judgement) -> bool:
    """Whether the claim is against several models."""
    return len({_rival(finding) for finding in judgement.findings if finding.case.rivals}) > 1


def _verdicts(studies: Studies) -> Iterator[str]:
    rows = []
    for judgement in (judgement for study in studies.values() for judgement in study.judgements):
        says, (measure,) = judgement.says, judgement.measures.values()
        for (dataset, rival), planned in group(judgement.findings, lambda f: (f.case.subject, _rival(f))).items():
            if not (findings := [finding for finding in planned if not finding.reason]):
                continue
            sizes = [finding.size for finding in findings if finding.size]
            rows.append(
                [
                    says,
                    f"{dataset}, against {rival}" if _has_rivals(judgement) else dataset,
                    f"{len(findings)} of {len(planned)}",
                    _span(measure, [finding.interval.mean for finding in findings if finding.interval]),
                    _span(measure, [finding.case.size for finding in findings if finding.case.size is not None]),
                    combine(finding.direction for finding in findings),
                    combine(sizes) if sizes else "",
                ]
            )
            says = ""
    yield grid(["claim", "on", "cases", "measured", "printed", "direction", "size"], rows, numbers=range(2, 5))


def _span(measure: Measure, values: Sequence[float], signed: bool = True) -> str:
    ends = (measure.number(value, signed=signed) for value in ((min(values), max(values)) if values else ()))
    return " to ".join(dict.fromkeys(ends))


def _tables(studies: Studies) -> Iterator[str]:
    """The first table of each spec that has cells to compare, without the rows and columns that are wholly empty."""
    for study in (study for name, study in studies.items() if name != "readings"):
        evidence = study.evidence
        declared = next(iter(evidence.study["report"]["tables"].values()))
        measure = evidence.measure(declared.get("value", "test_accuracy"))
        cells = [cell for cell in evidence.cells if evidence.read(cell, measure.name).sample]
        if len(cells) < 2:
            continue
        options = [name for name in evidence.varying(evidence.cells) if name not in ("dataset", "model")]
        published = published_values(evidence, measure.name)
        entries = {cell: _entry(evidence, cell, measure, published.get(cell)) for cell in cells}
        if options:
            columns = list(dict.fromkeys(name_cell(cell, options) for cell in evidence.cells))
            places = {cell: ((cell["dataset"], f"`{cell['model']}`"), name_cell(cell, options)) for cell in cells}
        else:
            columns = [f"`{model}`" for model in values_of(cells, "model")]
            places = {cell: ((cell["dataset"],), f"`{cell['model']}`") for cell in cells}
        columns = [column for column in columns if any(column == place[1] for place in places.values())]
        texts = {places[cell]: entries[cell] for cell in cells}
        stubs = dict.fromkeys(stub for stub, _ in texts)
        rows = [[*stub, *(texts.get((stub, column), "not run") for column in columns)] for stub in stubs]
        header = ["dataset", "model"] if options else ["dataset"]
        figure, title = study.plan.study.title.partition(":")[0], declared["title"]
        yield f"**{title}**" if title.startswith("Table") else f"**{figure}: {title[0].lower()}{title[1:]}**"
        yield grid([*header, *columns], rows, numbers=range(len(header), len(header) + len(columns)))


def _entry(evidence: Evidence, cell: Cell, measure: Measure, published: float | None) -> str:
    if cell.provisional:  # a choice among some of the candidates says little of the choice among all
        return "unfinished"
    reading = evidence.read(cell, measure.name)
    text = measure.with_spread(reading.mean, reading.spread)
    if reading.flaw:
        return f"{text} (unfinished: {len(reading.sample)} of {reading.planned} seeds)"
    if published is None:
        return text
    outcome = agreement(list(reading.sample.values()), published, measure.name)
    return f"{text} ({_SIGNS[outcome]} {measure.number(published)})"


def _readings(studies: Studies) -> Iterator[str]:
    """GearGNN at 64 layers on Cora under each split. The paper's own has Table 2's seeds, of which there are more."""
    table_2, evidence = studies["table-2"].evidence, studies["readings"].evidence
    (usual,) = table_2.select({"dataset": ["cora"], "model": ["geargnn"], "layers": [64]})
    printed, measure = published_values(table_2, "test_accuracy")[usual], evidence.measure("test_accuracy")
    readings = [table_2.read(usual, measure.name), *(evidence.read(cell, measure.name) for cell in evidence.cells[1:])]
    rows = []
    for words, reading in zip(READINGS, readings, strict=True):
        scores = sorted(reading.sample.values())
        reached = f"{sum(score >= printed for score in scores)} of {len(scores)}"
        shown = [measure.with_spread(reading.mean, reading.spread), _span(measure, scores, signed=False), reached]
        rows.append([words, *(["not run", "", ""] if reading.flaw else shown)])
    yield grid(["split", "test accuracy", "seeds", f"reach {measure.number(printed)}"], rows, numbers=range(1, 4))
    moving, _, fixed = readings
    if not (moving.flaw or fixed.flaw) and moving.spread > fixed.spread:
        between = math.sqrt(moving.spread**2 - fixed.spread**2)
        lucky = 1 - NormalDist(moving.mean, between).cdf(printed)
        yield (
            f"Taking the fixed split's spread for that of training alone, a random split's own mean has a standard "
            f"deviation of {measure.number(between)} points. If those means are normal, {lucky:.0%} of the splits "
            f"reach {measure.number(printed)}."
        )


def _not_run(studies: Studies) -> Iterator[str]:
    identifier, rows = Identifier(), []
    everything: dict[str, PlannedRun] = {}
    pending: dict[str, PlannedRun] = {}
    for name, study in studies.items():
        own = {planned.id: planned for planned in study.plan.runs}
        lacking = {run_id: planned for run_id, planned in own.items() if not is_done(planned, identifier)}
        by_dataset = group(lacking.values(), lambda planned: planned.run.dataset)
        hours = ", ".join(f"{dataset} {_hours(runs)}" for dataset, runs in by_dataset.items())
        rows.append([f"`{name}`", study.plan.study.title, _share(lacking.values(), own.values()), hours])
        everything |= own
        pending |= lacking
    rows.append(["all", "with shared runs counted once", _share(pending.values(), everything.values())])
    rows[-1].append(_hours(list(pending.values())))
    yield grid(["spec", "rebuilds", "runs to go", "their core hours"], rows, numbers=[2])


def _share(some: Iterable[PlannedRun], whole: Iterable[PlannedRun]) -> str:
    return " of ".join(f"{sum(cost.trial_count(planned.run) for planned in runs):,}" for runs in (some, whole))


def _hours(runs: Sequence[PlannedRun]) -> str:
    by_source = group(runs, lambda planned: planned.source.id).values()
    sizes = {own[0].source.id: cost.size_of(own[0].source) for own in by_source}
    hours = sum(cost.seconds(planned.run, sizes[planned.source.id]) for planned in runs) / 3600
    return f"{float(f'{hours:.2g}'):,g}"
