"""Figures of the best setting's answers on test examples, for numbers and for several labels."""

from gearflow.report.cells import group
from gearflow.report.evidence import Evidence
from gearflow.report.figures.pens import pens_for
from gearflow.report.figures.plot import Panel, Plot, Series
from gearflow.report.phrases import phrase
from gearflow.report.tables.classes import best_cells, cell_rows
from gearflow.report.tables.labels import by_label


def answer_figures(evidence: Evidence) -> list[Plot]:
    return [plot for plot in (_predicted_against_true(evidence), _by_frequency(evidence)) if plot.records]


def _predicted_against_true(evidence: Evidence) -> Plot:
    panels, records, units = [], [], []
    for cell in best_cells(evidence):
        pairs = cell_rows(evidence.results.numbers, cell)[["true", "predicted"]].explode(["true", "predicted"]).dropna()
        if len(pairs):
            title = phrase(evidence.name(cell["dataset"]), ": ", evidence.name(cell["model"]))
            ends = [pairs.true.min(), pairs.true.max()]
            series = [Series("", pairs.true.tolist(), pairs.predicted.tolist()), Series("", ends, ends, kind="guide")]
            units.append(evidence.label_scales.get(cell["dataset"], "label"))
            panels.append(Panel(title, f"predicted {units[-1]}", series))
            records += pairs.astype(float).assign(dataset=cell["dataset"]).to_dict("records")
    note = "Each dataset's best setting, on a sample of each seed's test examples. A perfect model lies on the line."
    pens = pens_for({"": None}, [], {})
    x_label = f"true {units[0]}" if len(set(units)) == 1 else "true, in the same unit"
    return Plot("predicted-true", "Predicted against true", "scatter", x_label, panels, records, [note], pens=pens)


def _by_frequency(evidence: Evidence) -> Plot:
    records = [record for record in by_label(evidence) if record["test_examples"]]
    panels = []
    for dataset, own in group(records, lambda record: record["dataset"]).items():
        points = [each["test_examples"] for each in own], [100 * each["average_precision"] for each in own]
        panels.append(Panel(evidence.name(dataset), "Test average precision (%)", [Series("", *points)]))
    note = "Each dataset's best setting. A point is a label."
    title, pens = "Average precision by label", pens_for({"": None}, [], {})
    return Plot("by-label", title, "dots", "test examples with the label", panels, records, [note], pens=pens)
