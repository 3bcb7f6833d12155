"""Where examples have several labels: the best setting on each dataset, label by label."""

from gearflow.common.text import quoted
from gearflow.report.evidence import Evidence
from gearflow.report.phrases import phrase
from gearflow.report.tables.classes import best_cells, cell_rows, per_seed, percent, ratio
from gearflow.report.tables.table import Entry, Records, Table, label
from gearflow.report.wording import first_few


def by_label(evidence: Evidence) -> Records:
    """Counts are pooled over the seeds, and average precision is their mean."""
    records = []
    for cell in best_cells(evidence):
        for name, own in cell_rows(evidence.results.labels, cell).groupby("label", sort=False):
            hits, having, given = (int(own[column].sum()) for column in ("hits", "count", "predicted"))
            records.append(
                {
                    "dataset": cell["dataset"],
                    "label": name,
                    "test_examples": having / len(own),
                    "average_precision": own.average_precision.mean() if having else None,
                    "precision": ratio(hits, given),
                    "recall": ratio(hits, having),
                    "f1": ratio(2 * hits, given + having),
                }
            )
    return records


def labels_table(evidence: Evidence) -> Table:
    records, rows = by_label(evidence), []
    for record in records:
        dataset, name, examples, *scores = record.values()
        rows.append([label(dataset), label(name), Entry(per_seed(examples)), *map(Entry, map(percent, scores))])
    scores = ["Average precision (%)", "Precision (%)", "Recall (%)", "F1 (%)"]
    note = (
        "For each dataset's best setting, over the test examples of all its seeds. Each seed chose its thresholds on "
        "its validation examples. A dash: nothing to divide by."
    )
    return Table(
        "test-labels",
        "Scores by label",
        ["dataset", "label", "test examples per seed", *scores],
        rows,
        records,
        [note],
        1,
    )


def skipped_labels(evidence: Evidence) -> list[str]:
    """A sentence for each part of a dataset in which some label has no example."""
    sentences = []
    for cell in best_cells(evidence):
        rows = cell_rows(evidence.results.labels, cell)
        for part, column in (("validation", "validation_count"), ("test", "count")):
            seeds = rows[rows[column] == 0].groupby("label", sort=False).size()
            if len(seeds):
                names = first_few(f"{quoted(str(name))} ({n} of {len(cell.runs)} seeds)" for name, n in seeds.items())
                words = f", the means over labels leave out those without a {part} example: "
                sentences.append(phrase("On ", evidence.name(cell["dataset"]), words, names, "."))
    return sentences
