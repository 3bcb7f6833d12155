"""From a figure's declaration to its panels and series."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from gearflow.report import profiles
from gearflow.report.cells import CONDITIONS, Cell, NoValue, arrange, group, is_number, values_of
from gearflow.report.evidence import Evidence, Reading
from gearflow.report.measures import MEASURES
from gearflow.report.plot import Panel, Plot, Series
from gearflow.report.wording import describe, first_few, name_cell, show
from gearflow.spec.report_keys import DIAGNOSTICS, TIMINGS

MOST_SERIES = 10
"""Past this, what the spec has not placed goes to panels rather than to colours."""
MOST_PANELS = 12
MOST_POINTS = 20_000


@dataclass(frozen=True)
class Request:
    evidence: Evidence
    name: str
    declared: Mapping[str, Any]
    cells: Sequence[Cell]

    def panels(self, x: str | None = None) -> dict[str, dict[str, list[Cell]]]:
        """The cells by panel and series. Whatever varies and is not placed gets one of the two, never an average."""
        series, panels = list(self.declared.get("series", [])), list(self.declared.get("panels", []))
        for name in self.evidence.varying(self.cells):
            if name in (x, *series, *panels):
                continue
            colours = len({cell.key([*series, name]) for cell in self.cells})
            (panels if name in CONDITIONS or (name != "model" and colours > MOST_SERIES) else series).append(name)
        placed = arrange(self.cells, [*panels, *series], repeat=panels)
        by_panel = group(placed, lambda pair: describe(panels, pair[0][: len(panels)]))
        return {
            title: group((cell for _, cell in pairs), lambda cell: name_cell(cell, series))
            for title, pairs in by_panel.items()
        }

    def flaws(self, readings: Mapping[Cell, Reading]) -> list[str]:
        dimensions = self.evidence.varying(self.cells)
        flawed = group((cell for cell in readings if readings[cell].flaw), lambda cell: readings[cell].flaw)
        return [
            f"Not run or incomplete ({flaw.rstrip('.')}): {first_few((name_cell(c, dimensions) for c in cells), 2)}."
            for flaw, cells in flawed.items()
        ]


def plan_figure(
    evidence: Evidence, name: str, declared: Mapping[str, Any], cells: Sequence[Cell] | None = None
) -> Plot:
    """`cells` stands in for the declaration's `where`."""
    request = Request(evidence, name, declared, evidence.select(declared.get("where")) if cells is None else cells)
    kinds: dict[str, Callable[[Request], Plot]] = {"line": _scores, "bars": _scores, "node-scatter": _nodes}
    plot = kinds.get(declared["kind"], _profiles)(request)
    notes = [*plot.notes] if request.cells else ["This build has no cell for this figure."]
    if len(plot.panels) > MOST_PANELS:
        notes.append(f"Only the first {MOST_PANELS} of {len(plot.panels)} panels are drawn; `where` picks others.")
    return replace(plot, title=declared.get("title", plot.title), panels=plot.panels[:MOST_PANELS], notes=notes)


def _scores(request: Request) -> Plot:
    """One number per cell, as points on lines or as bars."""
    evidence, declared = request.evidence, request.declared
    measure, x = MEASURES[declared.get("value", "test_accuracy")], declared.get("x", "model")
    is_line = declared["kind"] == "line"
    values = values_of(request.cells, x)
    if not values or (not is_line and any(cell[x] is NoValue.ABSENT for cell in request.cells)):
        values.append(NoValue.ABSENT)
    positions, log_x = _positions(values, numeric=is_line, may_be_log=measure.name not in TIMINGS)
    readings = {cell: evidence.read(cell, measure.name) for cell in request.cells}
    panels = []
    for title, by_label in request.panels(x).items():
        series = []
        for label, cells in by_label.items():
            measured = [cell for cell in cells if readings[cell].sample]
            for level, part in group(measured, lambda cell: cell[x] not in positions).items():
                part.sort(key=lambda cell: positions.get(cell[x], 0))
                series.append(
                    Series(
                        label,
                        [positions.get(cell[x], 0) for cell in part],
                        [readings[cell].mean * measure.factor for cell in part],
                        [readings[cell].spread * measure.factor for cell in part],
                        [bool(readings[cell].flaw) for cell in part],
                        "level" if level else "plain",
                    )
                )
        panels.append(Panel(title, measure.label, series))
    dimensions = dict.fromkeys([*evidence.varying(request.cells), x])
    records = [
        {**{name: cell[name] for name in dimensions}, "value": measure.name, **reading.record()}
        for cell, reading in readings.items()
    ]
    notes = [_seeds_note(request.cells, "Mean ± standard deviation")]
    if measure.name in DIAGNOSTICS:
        notes.append("Measured on the last hidden layer.")
    if measure.name in TIMINGS and evidence.timed_on:
        threads = sorted({run["threads"] for cell in request.cells for run in cell.runs})
        notes.append(f"Runs made alone on one machine: {evidence.timed_on[1]}, threads {', '.join(map(str, threads))}.")
    if any(series.kind == "level" for panel in panels for series in panel.series):
        notes.append(f"A dashed level marks a model to which {x} does not apply.")
    if any(reading.flaw and reading.sample for reading in readings.values()):
        notes.append("Hollow marks are incomplete.")
    ticks = {position: show(x, value) for value, position in positions.items()}
    title = f"{measure.label} by {x}"
    style = "points" if is_line else "bars"
    notes += request.flaws(readings)
    return Plot(request.name, title, style, x, panels, records, notes, ticks, log_x, share_y=True)


def _positions(values: Sequence[Any], *, numeric: bool, may_be_log: bool) -> tuple[dict[Any, float], bool]:
    """Each value's place on the axis, and whether that is logarithmic. Words, and powers with 0, are evenly spaced."""
    if numeric and all(map(is_number, values)):
        crowded = may_be_log and len(values) > 2 and statistics.median(values) < (3 * values[0] + values[-1]) / 4
        if not crowded or values[0] > 0:
            return {value: value for value in values}, crowded
    return {value: index for index, value in enumerate(values)}, False


def _profiles(request: Request) -> Plot:
    """A curve per cell: over epochs, layers, hops or singular values."""
    evidence = request.evidence
    kind = profiles.kind_of(evidence, request.declared)
    dimensions = evidence.varying(request.cells)
    panels, records = [], []
    for title, by_label in request.panels().items():
        for profile in kind.profiles:
            series = []
            for label, (cell,) in by_label.items():
                x, y, spread = profile.of(cell)
                if x:
                    series.append(Series(label, x, y, spread))
                    place = {**{name: cell[name] for name in dimensions}, "value": profile.y_label}
                    records.append({**place, "x": x, "y": y, "std": spread or None})
            panels.append(Panel(title, profile.y_label, series, profile.log_y))
    readings = {cell: evidence.read(cell, "val_score") for cell in request.cells}
    notes = [_seeds_note(request.cells, kind.pooling) if kind.pooling else "", kind.note, *request.flaws(readings)]
    return Plot(request.name, kind.title, "lines", kind.x_label, panels, records, list(filter(None, notes)))


def _nodes(request: Request) -> Plot:
    """The nodes at their positions, coloured by class."""
    nodes = request.evidence.results.nodes
    nodes = nodes[nodes.dataset.isin(values_of(request.cells, "dataset"))].fillna({"label": "unlabelled"})
    panels, notes = [], ["Stars are the training nodes of the first seed."]
    for dataset, own in nodes.groupby("dataset", sort=False):
        if len(own) > MOST_POINTS:
            own = own.sample(MOST_POINTS, random_state=0)
            notes.append(f"A random {MOST_POINTS:,} nodes of {dataset} are drawn.")
        series = [
            Series(f"class {label}", part.x.tolist(), part.y.tolist(), kind="stars" if is_train else "plain")
            for (is_train, label), part in own.groupby([own.part == "train", "label"])
        ]
        panels.append(Panel(str(dataset), "y", series))
    if not panels:
        notes = ["No dataset of this figure has positions for its nodes."]
    return Plot(request.name, "Nodes by class", "scatter", "x", panels, nodes.to_dict("records"), notes)


def _seeds_note(cells: Sequence[Cell], pooling: str) -> str:
    seeds = sorted({cell.planned for cell in cells}) or [0]
    return "One seed." if seeds == [1] else f"{pooling} over {' or '.join(map(str, seeds))} seeds."
