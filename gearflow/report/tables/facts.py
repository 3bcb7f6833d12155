"""Tables of what was done: graphs, settings, choices, what did not finish, and on which machine."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from gearflow.catalogue.report_keys import GRAPH_FACTS
from gearflow.report.cells import Cell, NoValue, group, reading_order, values_of
from gearflow.report.evidence import Evidence
from gearflow.report.phrases import joined
from gearflow.report.tables.table import Entry, Footnotes, Table, label
from gearflow.report.wording import AS_TYPED, Names, first_few, name_cell, one_line, show

_OF_COLLECTIONS = ("largest_graph", "twins", "twins_labelled_otherwise")
_OUTPUTS = {"class": "classes", "multi": "labels"}
"""What a graph's `classes` counts, for the targets that have any."""


def graphs_table(evidence: Evidence, name: str, declared: Mapping[str, Any]) -> Table:
    known = evidence.results.graphs.dropna(axis="columns", how="all") if evidence.graphs else evidence.results.graphs
    facts = [fact for fact in ("graphs", *GRAPH_FACTS, "homophily", *_OF_COLLECTIONS) if fact in known]
    cells = evidence.select(declared.get("where"))
    datasets = values_of(cells, "dataset", declared.get("order"))
    counted = dict.fromkeys(_OUTPUTS[target] for each in datasets if (target := evidence.targets[each]) in _OUTPUTS)
    if not counted:
        facts.remove("classes")
    rows, records, footnotes = [], [], Footnotes()
    for dataset in datasets:
        graph = evidence.graphs.get(dataset)
        if graph:
            if evidence.targets[dataset] not in _OUTPUTS:
                graph = graph | {"classes": None}
            rows.append([label(evidence.name(dataset)), *(Entry(_fact(graph, fact)) for fact in facts)])
        else:
            absent = Entry("not run", mark=footnotes.mark(evidence.why_absent(dataset)), tone="muted")
            rows.append([label(evidence.name(dataset)), absent, *[Entry("")] * (len(facts) - 1)])
        records.append(graph or {"dataset": dataset, "note": evidence.why_absent(dataset)})
    headings = [" or ".join(counted) if fact == "classes" else fact.replace("_", " ") for fact in facts]
    header = [evidence.name("dataset"), *headings]
    note = "Edges are undirected, without repeats or self-loops. The diameter is that of the largest component."
    if any(cell["directed"] is True for cell in cells):
        note += " That holds for this table only: models with `directed: true` keep the directions."
    if "graphs" in facts:
        note += (
            " In a collection it is the longest of any graph. Twins are graphs that message passing cannot tell apart,"
            " edge features aside."
        )
    return Table(name, declared.get("title", "Graphs"), header, rows, records, [note, *footnotes.notes()])


def diameter_bounds(graph: Mapping[str, Any]) -> tuple[int, int]:
    """Equal, unless the search for the diameter was cut short."""
    return graph["diameter"], int(graph.get("diameter_upper", graph["diameter"]))


def _fact(graph: Mapping[str, Any], fact: str) -> str:
    if fact == "diameter":
        return " to ".join(map(str, dict.fromkeys(diameter_bounds(graph))))
    if pd.isna(graph[fact]):
        return "–"
    return f"{graph[fact]:.2f}" if fact == "homophily" else f"{graph[fact]:,.0f}"


def settings_table(evidence: Evidence, name: str, declared: Mapping[str, Any]) -> Table:
    """Some options, for each dataset and model."""
    options = [option for option in declared["options"] if option not in ("dataset", "model")]
    by_model, names = _by_model(evidence.select(declared.get("where"))), evidence.names
    position = reading_order(evidence.cells, ("dataset", "model"), declared.get("order", {}))
    rows, records = [], []
    for key in sorted(by_model, key=position):
        shown = [Entry(_all_values(by_model[key], option, names)) for option in options]
        rows.append([*(label(evidence.name(each)) for each in key), *shown])
        values = {option: _all_values(by_model[key], option) for option in options}
        records.append({"dataset": key[0], "model": key[1], **values})
    header = [evidence.name(each) for each in ("dataset", "model", *options)]
    return Table(name, declared.get("title", "Settings"), header, rows, records)


def all_settings(evidence: Evidence) -> Table:
    """Every option, saying once whatever models or datasets have in common."""
    phrases = {}
    for key, cells in _by_model(evidence.cells).items():
        options = sorted({option for cell in cells for option in cell.settings} - {"dataset", "model"})
        phrases[key] = [f"{option}: {_all_values(cells, option)}" for option in options]
    uses = Counter(phrase for own in phrases.values() for phrase in own)
    common = [phrase for phrase, models in uses.items() if models == len(phrases)]
    rows = [[label("all"), label("all"), label("; ".join(common))]]
    alike = group(phrases, lambda key: (key[1], "; ".join(phrase for phrase in phrases[key] if phrase not in common)))
    for (model, own), keys in alike.items():
        if own:
            rows.append([label(model), label(", ".join(dataset for dataset, _ in keys)), label(own)])
    return Table("settings", "Settings", ["model", "datasets", "options"], rows)


def choices_table(evidence: Evidence) -> Table:
    dimensions = evidence.varying(evidence.cells)
    rows, records = [], []
    for cell in evidence.cells:
        for option in evidence.study["tuned"]:
            if cell[option] is NoValue.TUNED and (choices := cell.choices(option)):
                shown = ", ".join(f"{v:.3g}" if isinstance(v, float) else show(option, v) for v in choices.values())
                shown += " (provisional)" if cell.provisional else ""
                rows.append([label(name_cell(cell, dimensions)), label(option), label(shown)])
                place = {name: cell[name] for name in dimensions}
                records += [{**place, "option": option, "seed": s, "choice": value} for s, value in choices.items()]
    header = ["cell", "option", "choice of each seed"]
    return Table("choices", "Tuned options", header, rows, records, ["Each seed chose by its validation score."], 1)


def problems_table(evidence: Evidence) -> Table:
    """Incomplete cells by their reason, and failed runs by their error."""
    dimensions = evidence.varying(evidence.cells)
    records = [
        {"what": one_line(note), "count": len(cells), "where": first_few(name_cell(c, dimensions) for c in cells)}
        for note, cells in group(evidence.cells, lambda cell: cell.note).items()
        if note
    ]
    runs = evidence.results.runs
    for error, failed in group(runs[runs.status == "failed"].to_dict("records"), lambda run: run["error"]).items():
        where = first_few(f"{run['dataset']}, {run['model']}, run {run['run_id']}" for run in failed)
        records.append({"what": f"failed: {one_line(error)}", "count": len(failed), "where": where})
    rows = [[label(str(r["what"])), Entry(f"{r['count']:,}"), label(str(r["where"]))] for r in records]
    return Table("problems", "What did not finish", ["what happened", "count", "where"], rows, records)


def provenance_table(evidence: Evidence) -> Table:
    provenance, runs = evidence.study["provenance"], evidence.results.runs
    facts = {part: ", ".join(f"{key} {value}" for key, value in known.items()) for part, known in provenance.items()}
    facts["devices"] = ", ".join(runs.device.dropna().unique()) or "none yet"
    if runs.environment.nunique() > 1:
        facts["environments"] = f"the runs come from {runs.environment.nunique()}; runs.parquet has each run's own"
    rows = [[label(name), label(text)] for name, text in facts.items()]
    return Table("provenance", "Versions and hardware", ["", "of this build"], rows)


def _by_model(cells: Sequence[Cell]) -> dict[tuple[str, str], list[Cell]]:
    return group(cells, lambda cell: cell.key(("dataset", "model")))


def _all_values(cells: Sequence[Cell], option: str, names: Names = AS_TYPED) -> str:
    return joined(", ", (show(option, value, names) for value in values_of(cells, option) or [NoValue.ABSENT]))
