"""The best setting on each dataset, class by class, beside the score of always answering the largest class."""

import statistics
from collections.abc import Sequence

import pandas as pd

from gearflow.common.text import count
from gearflow.report.cells import Cell, group
from gearflow.report.evidence import Evidence
from gearflow.report.measures import MEASURES, measure_of
from gearflow.report.phrases import joined, phrase
from gearflow.report.tables.fairness import fairness_notes
from gearflow.report.tables.table import Entry, Footnotes, Table, label
from gearflow.report.wording import name_cell

MOST_CLASSES = 50
"""A larger confusion matrix is left to confusion.parquet."""

_PERCENT = MEASURES["test_accuracy"]
_CONSTANT_ANSWERS = {
    "number": "Always answering the training mean",
    "multi": "Always answering the labels' frequencies",
    "link": "Chance, or one score for all pairs,",
}


def best_cells(evidence: Evidence) -> dict[Cell, str]:
    """Each dataset's best cell, and the metric that chose it."""
    by_dataset = group(evidence.cells, lambda cell: cell["dataset"]).values()
    return dict(best for cells in by_dataset if (best := evidence.best(cells)))


def majority_score(evidence: Evidence, cell: Cell) -> float | None:
    """The largest class's share of the test nodes, averaged over seeds: the most that a constant answer can score."""
    sizes = cell_rows(evidence.results.confusion, cell).groupby(["run_id", "true"])["count"].sum().groupby("run_id")
    return statistics.fmean(sizes.max() / sizes.sum()) if len(sizes) else None


def majority_note(evidence: Evidence) -> list[str]:
    scores = {cell["dataset"]: majority_score(evidence, cell) for cell in best_cells(evidence)}
    known = [phrase(_PERCENT.number(score), "% on ", evidence.name(name)) for name, score in scores.items() if score]
    return [phrase("Always answering the largest class scores ", joined(", ", known), ".")] if known else []


def baseline_notes(evidence: Evidence, metric: str) -> list[str]:
    """What a model scores that gives one answer to all, where runs have measured that."""
    measure, notes = measure_of(f"test_{metric}"), []
    apart = [name for name in evidence.varying(evidence.cells) if name in ("dataset", "negatives")]
    for cells in group(evidence.cells, lambda cell: cell.key(apart)).values():
        best = evidence.best(cells)
        if best and (reading := evidence.read(best[0], f"baseline_{metric}")).sample:
            answer = _CONSTANT_ANSWERS[evidence.targets[best[0]["dataset"]]]
            score = measure.with_spread(reading.mean, reading.spread) + measure.unit
            notes.append(phrase(f"{answer} scores {score} on ", name_cell(best[0], apart, evidence.names), "."))
    return notes


def best_table(evidence: Evidence) -> Table:
    best = best_cells(evidence)
    names = [*(f"val_{metric}" for metric in best.values()), *(f"test_{name}" for name in evidence.metrics.values())]
    names += evidence.usual_scores(evidence.cells)
    measures = [evidence.qualified(measure_of(name)) for name in dict.fromkeys(names)]
    has_classes = "class" in evidence.targets.values()
    summary = evidence.results.summary
    ended = summary.seeds_ok + summary.seeds_diverged
    unfinished = set(summary.dataset[summary.provisional | (ended < summary.seeds_planned)])
    rows, records, footnotes = [], [], Footnotes()
    for cell, metric in best.items():
        readings = {measure: evidence.read(cell, measure.name) for measure in measures}
        majority, setting = majority_score(evidence, cell), _setting(evidence, cell)
        scores = [m.with_spread(r.mean, r.spread) if r.sample else "–" for m, r in readings.items()]
        if has_classes:
            scores.append(percent(majority))
        scores.append(f"{len(cell.runs)} of {cell.planned}")
        mark = footnotes.mark("Chosen before every run had finished" if cell["dataset"] in unfinished else "")
        rows.append([label(cell["dataset"]), Entry(setting, True, mark=mark), *map(Entry, scores)])
        means = {measure.name: reading.mean for measure, reading in readings.items()}
        records.append(
            {"dataset": cell["dataset"], "setting": setting, "ranked_by": metric, **means, "majority_class": majority}
        )
    largest = ["Largest class (%)"] if has_classes else []
    header = ["dataset", "setting", *(measure.label for measure in measures), *largest, "seeds"]
    ranked = [
        f"{evidence.measure(f'val_{metric}', [cell['dataset']]).words} on {cell['dataset']}"
        for cell, metric in best.items()
    ]
    notes = [
        f"The best mean {', '.join(ranked)}, among the settings with the least missing or noisy data; the lower "
        "validation loss breaks a tie."
        + (" The last score is the test accuracy of always answering the largest class." if has_classes else ""),
        f"Where seeds have different splits, this choice has seen other seeds' test {evidence.examples(best)}. To "
        "report a chosen setting's score, tune it: then each seed chooses for itself.",
        *fairness_notes(evidence, group(evidence.cells, lambda cell: cell["dataset"]).values()),
        *footnotes.notes(),
    ]
    return Table("best", "Best setting by validation score", header, rows, records, notes)


def class_tables(evidence: Evidence) -> list[Table]:
    """Precision and recall on all datasets, then a confusion matrix for each."""
    rows, records = [], []
    matrices: list[Table] = []
    examples = classified(evidence)
    for cell in best_cells(evidence):
        counts = cell_rows(evidence.results.confusion, cell)
        if counts.empty:
            continue
        dataset, seeds = cell["dataset"], counts.run_id.nunique()
        names = evidence.study["classes"][dataset]
        true, predicted = (counts.groupby(side)["count"].sum().to_dict() for side in ("true", "predicted"))
        pairs = counts.groupby(["true", "predicted"])["count"].sum().to_dict()
        for name in names:
            right, are, said = pairs.get((name, name), 0), true.get(name, 0), predicted.get(name, 0)
            scores = {
                "precision": ratio(right, said),
                "recall": ratio(right, are),
                "f1": ratio(2 * right, are + said),
            }
            shown = map(percent, scores.values())
            rows.append([label(dataset), label(name), Entry(per_seed(are / seeds)), *map(Entry, shown)])
            records.append({"dataset": dataset, "class": name, "test_nodes": are / seeds, **scores})
        if len(names) <= MOST_CLASSES:
            title = f"Confusion on {dataset}: {_setting(evidence, cell)}"
            matrices.append(_matrix(f"confusion-{len(matrices) + 1}", title, names, pairs, seeds, examples))
    header = ["dataset", "class", f"test {examples} per seed", "Precision (%)", "Recall (%)", "F1 (%)"]
    note = f"For each dataset's best setting, over the test {examples} of all its seeds. A dash: nothing to divide by."
    return [Table("classes", "Precision and recall by class", header, rows, records, [note], 1), *matrices]


def _matrix(
    name: str, title: str, classes: Sequence[str], pairs: dict[tuple[str, str], int], seeds: int, examples: str
) -> Table:
    rows = []
    for true in classes:
        counts = [pairs.get((true, predicted), 0) for predicted in classes]
        total = max(sum(counts), 1)
        rows.append([label(true), *(Entry(f"{n:,}", shade=n / total, tone="" if n else "muted") for n in counts)])
    records = [{"true": true, "predicted": predicted, "count": n} for (true, predicted), n in pairs.items()]
    note = f"Test {examples}, summed over {count(seeds, 'seed')}. Rows are true classes and columns predicted ones."
    return Table(name, title, ["true class", *classes], rows, records, [note])


def classified(evidence: Evidence) -> str:
    """What has the classes: "nodes" or "graphs"."""
    return evidence.examples(cell for cell in evidence.cells if evidence.targets[cell["dataset"]] == "class")


def cell_rows(table: pd.DataFrame, cell: Cell) -> pd.DataFrame:
    return table[table.run_id.isin([run["run_id"] for run in cell.runs])]


def percent(share: float | None) -> str:
    return "–" if share is None else _PERCENT.number(share)


def _setting(evidence: Evidence, cell: Cell) -> str:
    options = [name for name in evidence.varying(evidence.cells) if name != "dataset"]
    return name_cell(cell, list(dict.fromkeys(["model", "layers", *options])))


def per_seed(nodes: float) -> str:
    """A class that only some seeds test must not read as 0 or 1."""
    return f"{nodes:.2g}" if nodes < 1 else f"{nodes:,.0f}"


def ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
