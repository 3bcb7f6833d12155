"""Figures with one number per cell: points on lines, or bars."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from gearflow.catalogue.report_keys import CONDITIONS, DIAGNOSTICS, TIMINGS
from gearflow.report.cells import Cell, NoValue, group, is_number, select, values_of, varied_by_model
from gearflow.report.evidence import Reading
from gearflow.report.figures.pens import model_colours
from gearflow.report.figures.plot import Panel, Plot, Series
from gearflow.report.figures.request import Request
from gearflow.report.measures import Measure
from gearflow.report.phrases import joined, phrase
from gearflow.report.wording import name_cell, show

_USUAL_VIEW = {"batching": "full", "directed": False}


def plan_scores(request: Request) -> Plot:
    """Where no value is named and the cells' usual scores differ, each score gets panels of its own."""
    evidence, declared = request.evidence, request.declared
    shown = [declared["value"]] if "value" in declared else evidence.usual_scores(request.cells)
    measures = {name: evidence.measure(name, values_of(request.cells, "dataset")) for name in shown}
    measure = measures[shown[0]]
    x = declared.get("x", "model")
    is_line = declared["kind"] == "line"
    request = _unusual_in_names(request, x)
    if x == "model":
        request = _own_options_in_names(request)
    values = values_of(request.cells, x, request.declared["order"])
    if is_line:
        values = [value for value in values if value is not NoValue.TUNED]
    if not is_line or not values:
        values += {cell[x] for cell in request.cells} - set(values)
    scale = declared.get("x_scale", "linear" if measure.name in TIMINGS else None)
    positions, log_x = _positions(values, scale, is_line=is_line, has_limits="x_limits" in declared)
    divided = request.panels(x)
    pens = request.pens(divided)
    are_models = x == "model" and len(pens) == 1 and declared["colours"]
    colours = model_colours(request.evidence.study["models"], declared["colours"]) if are_models else {}
    of_cell = {cell: measures[declared.get("value", evidence.usual(cell))] for cell in request.cells}
    readings = {cell: evidence.read(cell, own.name) for cell, own in of_cell.items()}

    def series(label: str, cells: Sequence[Cell]) -> Iterator[Series]:
        for is_level, part in group(cells, lambda cell: cell[x] not in positions).items():
            part.sort(key=lambda cell: positions.get(cell[x], 0))
            yield Series(
                label,
                [positions.get(cell[x], 0) for cell in part],
                [readings[cell].mean * of_cell[cell].factor for cell in part],
                [readings[cell].spread * of_cell[cell].factor for cell in part],
                [bool(readings[cell].flaw) for cell in part],
                "level" if is_level else "plain",
                [colours[request.model_of(cell)] for cell in part if colours],
            )

    panels = []
    for title, by_label in divided.items():
        for own, alike in group((cell for cells in by_label.values() for cell in cells), of_cell.__getitem__).items():
            drawn = [
                one for label, cells in by_label.items() for one in series(label, [c for c in cells if c in alike])
            ]
            y_label = evidence.measure(own.name, values_of(alike, "dataset")).label
            panels.append(Panel(title, y_label, drawn if any(readings[cell].sample for cell in alike) else []))
    records = [
        {**{name: cell[name] for name in [*request.dimensions, x]}, "value": of_cell[cell].name, **reading.record()}
        for cell, reading in readings.items()
    ]
    notes = _notes(request, measure, readings)
    if any(cell[x] not in positions for cell in request.cells):
        notes.insert(1, f"A dashed level is a model that tunes {x} or does not have it.")
    names, x_name = request.shown_names(x), request.evidence.name(x)
    ticks = {position: show(x, value, names) for value, position in positions.items()}
    title = phrase(joined(", ", (each.label for each in measures.values())), " by ", x_name)
    x_label = "" if x in ("model", "dataset") else x_name
    style: Literal["points", "bars"] = "points" if is_line else "bars"
    return Plot(request.name, title, style, x_label, panels, records, notes, ticks, log_x, pens)


def _unusual_in_names(request: Request, x: str) -> Request:
    """A model that always has another view of the graph than some rival says so, as the image goes without notes."""
    names = dict(request.names)
    placed = [x, *request.declared.get("series", []), *request.declared.get("panels", [])]
    placed += request.dimensions if x != "model" else []
    mixed = [name for name in _USUAL_VIEW if name not in placed and len(values_of(request.cells, name)) > 1]
    for model, own in group(request.cells, lambda cell: cell["model"]).items():
        fixed = [name for name in mixed if len(values_of(own, name)) == 1 and own[0][name] != _USUAL_VIEW[name]]
        if fixed:
            names[model] = name_cell(own[0], ["model", *fixed], request.names)
    return replace(request, names=names)


def _own_options_in_names(request: Request) -> Request:
    """An option that only some models vary joins their names. As a colour it would leave most of its bars empty."""
    placed = [*CONDITIONS, "model", *request.declared.get("series", []), *request.declared.get("panels", [])]
    varied = varied_by_model(request.cells, [name for name in request.dimensions if name not in placed])
    if len(set(map(tuple, varied.values()))) < 2:
        return request
    names, cells = dict(request.names), []
    for model in values_of(request.cells, "model", request.declared["order"]):
        for cell in select(request.cells, {"model": [model]}):
            name = name_cell(cell, ["model", *varied[model]])
            names[name] = name_cell(cell, ["model", *varied[model]], request.names)
            cells.append(replace(cell, settings={**cell.settings, "model": name}))
    order = {**request.declared["order"], "model": []}
    return replace(request, cells=cells, names=names, declared={**request.declared, "order": order})


def _positions(
    values: Sequence[Any], scale: str | None, *, is_line: bool, has_limits: bool
) -> tuple[dict[Any, float], bool]:
    """Each value's place on the axis, and whether that is logarithmic. Words, and powers with 0, are evenly spaced."""
    if is_line and values and all(map(is_number, values)):
        low, high = min(values), max(values)
        crowded = len(values) > 2 and statistics.median(values) < (3 * low + high) / 4
        log = scale == "log" or (scale is None and crowded and not has_limits)
        if not log or low > 0:
            return {value: value for value in sorted(values)}, log
    return {value: index for index, value in enumerate(values)}, False


def _notes(request: Request, measure: Measure, readings: Mapping[Cell, Reading]) -> list[str]:
    notes = [request.seeds_note("Mean ± standard deviation")]
    if measure.name in DIAGNOSTICS:
        notes.append("Measured on the last hidden layer.")
    if measure.name in TIMINGS and (machine := request.evidence.timed_on):
        threads = sorted({run["threads"] for cell in request.cells for run in cell.runs})
        notes.append(f"Runs made alone on one machine: {machine[1]}, threads {', '.join(map(str, threads))}.")
    if any(reading.flaw and reading.sample for reading in readings.values()):
        notes.append("Hollow marks are incomplete.")
    return notes + request.flaw_notes(readings)
