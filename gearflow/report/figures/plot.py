"""A figure as numbers and words, before anything is drawn."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from gearflow.report.tables.table import Records


@dataclass(frozen=True)
class Series:
    label: str
    x: Sequence[Any]
    y: Sequence[float]
    """NaN where a cell has no value."""
    spread: Sequence[float] = ()
    incomplete: Sequence[bool] = ()
    """Points that rest on fewer runs than were planned."""
    kind: Literal["plain", "level", "stars", "guide"] = "plain"
    """A `level` has one value at every x. In a scatter, `stars` are highlighted points and a `guide` is a line."""
    colours: Sequence[str] = ()
    """Of each bar, where the bars are models with colours of their own."""

    @property
    def has_incomplete_points(self) -> bool:
        return any(flawed and not math.isnan(y) for flawed, y in zip(self.incomplete, self.y, strict=False))


@dataclass(frozen=True)
class Panel:
    title: str
    y_label: str
    series: Sequence[Series]
    """Empty if nothing has been run."""
    log_y: bool = False
    """Logarithmic, if the values span enough for that."""


@dataclass(frozen=True)
class Pen:
    colour: str
    marker: int
    variant: int = 0
    """Tells apart the series of one colour, by dash or hatching."""


@dataclass(frozen=True)
class Frame:
    """The keys of a figure that only its drawing reads, each as the spec names it."""

    size: Sequence[float] | None = None
    font_size: float = 9
    show_title: bool = True
    panels_across: int | None = None
    x_scale: str | None = None
    y_scale: str | None = None
    x_limits: Sequence[float | None] = (None, None)
    y_limits: Sequence[float | None] = (None, None)


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    style: Literal["points", "bars", "lines", "scatter", "dots"]
    x_label: str
    panels: Sequence[Panel]
    records: Records
    notes: Sequence[str]
    ticks: dict[float, str] = field(default_factory=dict)
    log_x: bool = False
    pens: Mapping[str, Pen] = field(default_factory=dict)
    """By the series' labels."""
    frame: Frame = Frame()
