"""Drawing a planned figure with matplotlib, as PDF and PNG."""

import math
import re
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogFormatter, MaxNLocator

from gearflow.catalogue.typography import POINTS
from gearflow.common.files import atomic
from gearflow.common.latex import drawable
from gearflow.report.figures.plot import Panel, Pen, Plot, Series
from gearflow.report.phrases import Phrase, phrase
from gearflow.report.render.escape import printable

DOTS_PER_INCH = 160
MOST_IN_A_LINE = 10

_MARKERS = "osD^vP<>X"
_DASHES = ("-", "-.", ":")
_HATCHES = ("", "///", "...", "xxx")
_HOLLOW = "hollow: incomplete"
_STYLE = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "figure.constrained_layout.h_pad": 0.04,
    "figure.constrained_layout.w_pad": 0.04,
    "axes.titlesize": "medium",
    "legend.columnspacing": 1.2,
    "legend.handlelength": 1.8,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    "legend.borderaxespad": 0.1,
    "legend.borderpad": 0.2,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3; this embeds the fonts as TrueType
}


@dataclass(frozen=True)
class _Look:
    colour: str
    marker: str
    dash: str
    hatch: str


def draw(plot: Plot, folder: Path) -> list[Path]:
    """Write NAME.png and NAME.pdf. They do not depend on the user's matplotlib settings or on the date."""
    paths = [folder / f"{plot.name}.{suffix}" for suffix in ("png", "pdf")]
    with matplotlib.style.context(["default", _STYLE, {"font.size": plot.frame.font_size}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        warnings.filterwarnings("error", "constrained_layout not applied")
        try:
            _save(build_figure(plot), paths)
        except UserWarning:
            warnings.filterwarnings("ignore", "constrained_layout not applied")
            title = phrase("[Too crowded: raise `size`, or show less] ", plot.title)
            _save(
                build_figure(replace(plot, title=title, frame=replace(plot.frame, size=None, show_title=True))), paths
            )
    return paths


def _save(figure: Figure, paths: Sequence[Path]) -> None:
    for path, metadata in zip(paths, ({}, {"CreationDate": None}), strict=True):
        with atomic(path) as scratch:
            figure.savefig(scratch, dpi=DOTS_PER_INCH, metadata=metadata)
        figure.set_layout_engine("none")  # laying out costs as much as drawing, so do it once


def build_figure(plot: Plot) -> Figure:
    panels, frame = plot.panels or [Panel("", "", [])], plot.frame
    labels = list(dict.fromkeys(series.label for panel in panels for series in panel.series))
    looks = {label: _look(plot.pens[label]) for label in labels}
    bars = len(plot.ticks) * len(labels) if plot.style == "bars" else 0
    columns = min(len(panels), frame.panels_across or _columns(plot, panels, bars))
    rows = math.ceil(len(panels) / columns)
    width = frame.size[0] / POINTS["in"] if frame.size else max(5.2, 3.4 * columns, min(0.3 * bars * columns, 14))
    letters = width / (0.0083 * frame.font_size)  # in a line across the figure
    figure = Figure(dpi=DOTS_PER_INCH, layout="constrained")
    title = _wrapped(plot.title, 0.8 * letters) if frame.show_title else ""
    if title:
        figure.suptitle(title, fontsize="large", fontweight="bold")
    handles: dict[str, Artist] = {}
    first = None
    for index, panel in enumerate(panels):
        shared = first if plot.style in ("points", "bars") and panel.series else None
        axes = figure.add_subplot(rows, columns, index + 1, sharey=shared)
        first = first or (axes if panel.series else None)
        handles = _draw_panel(axes, plot, panel, looks, letters / columns - 6) | handles
        if frame.size and shared and index % columns and panels[index - 1].series:
            axes.set_ylabel("")
            axes.tick_params(labelleft=False, which="both")
    if first:  # only now, since a limit stops the axis from following the panels that share it
        for axes in figure.axes:
            _limit(axes, plot)
    figure.set_size_inches(width, 3)
    legend_lines = _legend(figure, panels, handles, labels)
    height = (3.9 if plot.style == "scatter" else 3.2 if len(panels) == 1 or bars else 2.7) * rows
    height += 0.25 * len(title.splitlines()) + 0.2 * legend_lines
    figure.set_figheight(frame.size[1] / POINTS["in"] if frame.size else height)
    return figure


def _look(pen: Pen) -> _Look:
    dash, hatch = _DASHES[pen.variant % len(_DASHES)], _HATCHES[pen.variant % len(_HATCHES)]
    return _Look(pen.colour, _MARKERS[pen.marker % len(_MARKERS)], dash, hatch)


def _columns(plot: Plot, panels: Sequence[Panel], bars: int) -> int:
    if size := plot.frame.size:  # whichever leaves the largest panels of a usual shape
        counts = range(1, len(panels) + 1)
        return max(counts, key=lambda n: min(size[0] / n / 1.2, size[1] / math.ceil(len(panels) / n)))
    paired = len({panel.y_label for panel in panels}) == 2
    return 1 if bars > 24 else 2 if paired or bars > 10 or len(panels) == 4 else 3


def _legend(figure: Figure, panels: Sequence[Panel], handles: Mapping[str, Artist], labels: Sequence[str]) -> int:
    """Draw it in the fewest lines that fit the figure, to be read line by line, and give their number."""
    measured = {series.label for panel in panels for series in panel.series if not np.isnan(series.y).all()}
    names = {label: _short(phrase(label, "" if label in measured else " (not run)")) for label in labels}
    entries = [(handles[label], names[label]) for label in labels] if any(labels) else []
    if any(series.has_incomplete_points for panel in panels for series in panel.series):  # images travel without notes
        entries.append((Line2D([], [], ls="", marker="o", color="#555555", mfc="white"), _HOLLOW))
    if not entries:
        return 0
    for columns in dict.fromkeys(math.ceil(len(entries) / lines) for lines in range(1, len(entries) + 1)):
        if columns > MOST_IN_A_LINE:
            continue
        order = [entry for column in range(columns) for entry in entries[column::columns]]
        legend = figure.legend(*zip(*order, strict=True), loc="outside lower center", ncols=columns)
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            break
        legend.remove()
    return math.ceil(len(entries) / columns)


def _drawn(text: Phrase) -> str:
    return "".join(drawable(printable(part)) if isinstance(part, str) else printable(part.drawn) for part in text.parts)


def _wrapped(text: str, letters: float) -> str:
    """Lines break only in plain text, since half a formula cannot be drawn."""
    if not isinstance(text, Phrase):
        return drawable(textwrap.fill(printable(text), max(int(letters), 12)))
    lines = [""]
    for word in re.findall(r"(?:\\\$|\$[^$]*\$|\S)+", _drawn(text)):
        if lines[-1] and len(re.sub(r"\\[a-zA-Z]+|[${}^_]", "", f"{lines[-1]} {word}")) >= letters:
            lines.append("")
        lines[-1] = f"{lines[-1]} {word}".lstrip()
    return "\n".join(lines)


def _short(text: str, limit: int = 60) -> str:
    if isinstance(text, Phrase):
        return _drawn(text)
    line = printable(text)
    return drawable(line if len(line) <= limit else f"{line[: limit // 2]}…{line[1 - limit // 2 :]}")


def _draw_panel(axes: Axes, plot: Plot, panel: Panel, looks: Mapping[str, _Look], letters: float) -> dict[str, Artist]:
    axes.set_title(_wrapped(panel.title, letters))
    if not panel.series:
        axes.text(0.5, 0.5, "not run", ha="center", va="center", color="#777777", transform=axes.transAxes)
        axes.set(xticks=[], yticks=[])
        return {}
    if plot.style == "bars":
        plot, panel = _without_gaps(plot, panel)
    axes.set(xlabel=_wrapped(plot.x_label, letters), ylabel=_wrapped(panel.y_label, 40))
    axes.grid(plot.style != "scatter", axis="y")
    positive = [y for series in panel.series for y in series.y if y > 0]
    suits_log = panel.log_y and positive and max(positive) > 100 * min(positive)
    if positive and (plot.frame.y_scale == "log" or (plot.frame.y_scale is None and suits_log)):
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(_PlainLog())
        axes.tick_params(axis="y", which="minor", length=0)
    handles: dict[str, Artist] = {}
    for series in panel.series:
        look = looks[series.label]
        if plot.style == "bars":
            handle = _bars(axes, series, look, list(looks), plot, letters)
        else:
            handle = {"points": _points, "lines": _line, "scatter": _scatter, "dots": _dots}[plot.style](
                axes, series, look
            )
        handles.setdefault(series.label, handle)
    if plot.ticks:
        _ticks(axes, plot, letters)
    elif plot.frame.x_scale == "log":
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(_PlainLog())
    elif plot.style == "lines":
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    return handles


class _PlainLog(LogFormatter):
    """Labels the ticks between powers of ten where an axis has too few of those, as plain numbers."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}" if super().__call__(x, pos) else ""


def _limit(axes: Axes, plot: Plot) -> None:
    for limits, scale, set_limits in (
        (plot.frame.x_limits, axes.get_xscale(), axes.set_xlim),
        (plot.frame.y_limits, axes.get_yscale(), axes.set_ylim),
    ):
        low, high = (None if limit is None or (scale == "log" and limit <= 0) else limit for limit in limits)
        if axes.has_data() and (low, high) != (None, None):
            set_limits(low, high)


def _without_gaps(plot: Plot, panel: Panel) -> tuple[Plot, Panel]:
    """A panel of bars keeps no room for what only other panels have."""
    places = sorted({x for series in panel.series for x in series.x})
    moved = [replace(series, x=list(map(places.index, series.x))) for series in panel.series]
    return replace(plot, ticks={index: plot.ticks[x] for index, x in enumerate(places)}), replace(panel, series=moved)


def _ticks(axes: Axes, plot: Plot, letters: float) -> None:
    if plot.log_x:
        axes.set_xscale("log")
        axes.set_xticks([], minor=True)
    ticks = dict(plot.ticks)
    if plot.style == "bars":
        axes.set_xlim(-0.6, len(ticks) - 0.4)
    elif len(ticks) > 2 and all(text[:1].isdigit() for text in ticks.values()):
        ticks = _thinned(ticks, plot.log_x, letters)
    texts = [_short(text, 36) for text in ticks.values()]
    slanted: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
    crowded = len(ticks) * min(36, max(map(len, ticks.values()))) > letters
    axes.set_xticks(list(ticks), texts, **(slanted if crowded else {}))


def _thinned(ticks: Mapping[float, str], log: bool, letters: float) -> dict[float, str]:
    """Without the ticks whose labels would run into the one before."""
    places = np.log(list(ticks)) if log else np.array(list(ticks))
    kept, last = {}, -math.inf
    gap = np.ptp(places) * (max(map(len, ticks.values())) + 0.5) / max(letters, 12)
    for (position, text), place in zip(ticks.items(), places, strict=True):
        if place - last >= gap:
            kept[position], last = text, place
    return kept


def _points(axes: Axes, series: Series, look: _Look) -> Artist:
    if series.kind == "level":
        marks: dict[str, Any] = {"marker": look.marker, "mfc": "white"} if series.has_incomplete_points else {}
        return axes.axhline(series.y[0], color=look.colour, linestyle="--", linewidth=1.2, **marks)
    axes.errorbar(
        series.x, series.y, np.nan_to_num(series.spread), fmt="none", color=look.colour, linewidth=0.9, capsize=2
    )
    (line,) = axes.plot(series.x, series.y, color=look.colour, marker=look.marker, ls=look.dash, ms=4.5, linewidth=1.4)
    hollow = [(x, y) for x, y, incomplete in zip(series.x, series.y, series.incomplete, strict=True) if incomplete]
    if hollow:
        axes.plot(*zip(*hollow, strict=True), ls="", marker=look.marker, ms=6, color=look.colour, mfc="white")
    return line


def _bars(axes: Axes, series: Series, look: _Look, labels: Sequence[str], plot: Plot, letters: float) -> Artist:
    width = 0.8 / len(labels)
    x = np.array(series.x) + width * (labels.index(series.label) - (len(labels) - 1) / 2)
    edges = series.colours or [look.colour] * len(x)
    fills = ["white" if incomplete else edge for edge, incomplete in zip(edges, series.incomplete, strict=True)]
    errors = {"linewidth": 0.9, "capsize": 2, "ecolor": "#333333"}
    spread = np.nan_to_num(series.spread)
    heights = np.nan_to_num(series.y, nan=max(plot.frame.y_limits[0] or 0, 0))  # where "not run" can be seen
    bars = axes.bar(x, heights, 0.9 * width, yerr=spread, color=fills, edgecolor=edges, error_kw=errors)
    if look.hatch:
        axes.bar(x, heights, 0.9 * width, fill=False, hatch=look.hatch, edgecolor="white", linewidth=0)
    texts = [
        "not run" if math.isnan(y) else f"{y:,.0f}" if y >= 1000 else f"{y:.3g}" if y < 10 else f"{y:.1f}"
        for y in series.y
    ]
    room = letters / (len(plot.ticks) * len(labels))
    for text in axes.bar_label(bars, texts, padding=4, fontsize="small"):
        text.set_rotation(90 if max(len(text.get_text()), 4) + 0.5 > room else 0)
    axes.margins(y=0.16)
    return Patch(facecolor=look.colour, hatch=look.hatch, edgecolor="white", linewidth=0)


def _line(axes: Axes, series: Series, look: _Look) -> Artist:
    marker = look.marker if len(series.x) <= 32 else ""
    (line,) = axes.plot(series.x, series.y, color=look.colour, ls=look.dash, linewidth=1.2, marker=marker, ms=3)
    if series.spread:
        y, spread = np.array(series.y), np.nan_to_num(series.spread)
        axes.fill_between(series.x, y - spread, y + spread, color=look.colour, alpha=0.15, linewidth=0)
    return line


def _dots(axes: Axes, series: Series, look: _Look) -> Artist:
    return axes.scatter(series.x, series.y, 24, look.colour, alpha=0.8, linewidths=0)


def _scatter(axes: Axes, series: Series, look: _Look) -> Artist:
    axes.set_aspect("equal", adjustable="datalim")
    if series.kind == "guide":
        return axes.plot(series.x, series.y, color="black", linewidth=0.7)[0]
    if series.kind == "stars":
        size = 130 if len(series.x) < 30 else 30
        return axes.scatter(series.x, series.y, size, look.colour, marker="*", edgecolors="black", linewidths=0.5)
    return axes.scatter(series.x, series.y, 7, look.colour, alpha=0.6, linewidths=0)
