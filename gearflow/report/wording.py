"""Settings in words."""

import json
from collections.abc import Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import pandas as pd

from gearflow.catalogue.report_keys import DAMAGE
from gearflow.common.text import count
from gearflow.report.cells import Cell, NoValue, is_number
from gearflow.report.phrases import joined, phrase

Names = Mapping[str, str]
"""What the spec's `display_names` call labels, options and values."""

AS_TYPED: Names = MappingProxyType({})


def show(dimension: str, value: Any, names: Names = AS_TYPED) -> str:
    """A value where its dimension is already named, as under a column's heading."""
    if isinstance(value, NoValue):
        return str(value.value)
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if not is_number(value):
        return names.get(str(value), str(value))
    return f"{100 * value:.10g}%" if dimension in DAMAGE else f"{value:.10g}"


def describe(dimensions: Sequence[str], values: Sequence[Any], names: Names = AS_TYPED) -> str:
    """Values that name their dimensions: "cora, 16 layers, 50% missing, decay 20"."""
    phrases = []
    for dimension, value in zip(dimensions, values, strict=True):
        if value is NoValue.ABSENT:
            continue
        text = show(dimension, value, names)
        if dimension in ("dataset", "model"):
            phrases.append(text)
        elif dimension in names:
            phrases.append(phrase(names[dimension], " " if value is NoValue.TUNED else " = ", text))
        elif dimension == "layers" and is_number(value):
            phrases.append(count(value, "layer"))
        elif dimension in DAMAGE and is_number(value):
            phrases.append(f"{text} {DAMAGE[dimension]}")
        else:
            phrases.append(phrase(dimension, " ", text))
    return joined(", ", phrases)


def name_cell(cell: Cell, dimensions: Sequence[str], names: Names = AS_TYPED) -> str:
    return describe(dimensions, cell.key(dimensions), names)


def lacking(options: Iterable[str], names: Names = AS_TYPED) -> str:
    """Options that a model does not have: "no depth or width"."""
    return phrase("no ", joined(" or ", ("depth" if name == "layers" else names.get(name, name) for name in options)))


def first_few(phrases: Iterable[str], limit: int = 4) -> str:
    distinct = list(dict.fromkeys(phrases))
    more = f"; and {len(distinct) - limit} more" if len(distinct) > limit else ""
    return phrase(joined("; ", distinct[:limit]), more)


def one_line(text: str, limit: int = 300) -> str:
    """An error's text, short enough for a note."""
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def completeness(summary: pd.DataFrame) -> str:
    """A cell of the summary is complete if it has no note."""
    return f"{summary.note.isna().sum():,} of {count(len(summary), 'cell')} complete"
