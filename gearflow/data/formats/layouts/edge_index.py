"""Edges as a row of sources and a row of targets, as PyG's `edge_index` has them, and perhaps a third row."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from gearflow.data.columns.column import Column, Hints, Table
from gearflow.data.formats.layouts.headers import stated_header
from gearflow.data.formats.layouts.neighbours import Lines
from gearflow.data.formats.layouts.nodes import Nodes
from gearflow.data.formats.matching.ids import all_match, counted, whole_numbers, without_decimals
from gearflow.errors import InputError

MOST_LINES = 4
_NUMBER = r"^[-+]?[\d.]+(e[-+]\d+)?$"


def is_edge_index(rows: int, columns: int) -> bool:
    """Whether this shape is too long and flat to be a few edges with their attributes."""
    return (rows == 2 and columns >= 4) or (rows == 3 and columns >= 8)


def from_rows(path: Path, rows: list[pa.Array], third: str = "row 3") -> Table:
    numbers = np.arange(1, len(rows[0]) + 1, dtype=np.int32)
    named = enumerate(zip(("source", "target", third), rows, strict=False), 1)
    return Table(path, [Column(name, cells, path, numbers, "edge", ".", number=at) for at, (name, cells) in named])


def read_edge_index(lines: Lines, nodes: Nodes, hints: Hints) -> Table | None:
    """None if the lines are some other layout."""
    stated = hints.get("layout") == "rows"
    rows = [line.values for line in lines.cells] if len(lines.rows) <= MOST_LINES else []
    if len(rows) > 2 and len(rows[-1]) >= 4 and _has_header(lines.path, rows, nodes, hints):
        rows = [row[len(row) - len(rows[0]) :] if all_match(row[:1], r"^\d$") else row for row in rows[1:]]
    titles = [row[0].as_py() for row in rows]
    third = "row 3"
    if rows and nodes.share(titles) == 0 and not any(all_match(row[:1], _NUMBER) for row in rows):
        rows, third = [row[1:] for row in rows], titles[-1]
    lengths = sorted({len(row) for row in rows})
    if len(rows) not in (2, 3) or len(lengths) > 1 or not lengths[0]:
        if stated or (len(rows) == 2 and lengths[0] >= 8):
            raise InputError(
                f"{lines.path} has {len(lines.rows):,} rows of {lines.lengths.min():,} to {lines.lengths.max():,} "
                "cells. `layout: rows` needs a row of sources and as long a row of targets. Check that it is whole."
            )
        return None

    for at in (0, 1):
        if nodes.share(rows[at]) == 0 and (plain := without_decimals(rows[at])) is not None:
            rows[at] = plain
    ends = pa.concat_arrays([row[:: len(row) // 1000 + 1] for row in rows[:2]])
    are_nodes = nodes.share(ends) >= 0.9 or (
        lengths[0] >= 8 and (nodes.share(ends) > 0.5 or whole_numbers(ends) is not None)
    )
    return (
        from_rows(lines.path, rows, third) if stated or (is_edge_index(len(rows), lengths[0]) and are_nodes) else None
    )


def _has_header(path: Path, rows: list[pa.Array], nodes: Nodes, hints: Hints) -> bool:
    """A data frame numbers its columns from 0, as the sources of a path or a ring are numbered too."""
    if (header := stated_header(hints, "edges")) is not None:
        return header
    count = len(rows[0])
    if not rows[0].equals(counted(0, count)):
        return False
    if len(rows) == MOST_LINES or count != len(rows[1]) or nodes.share(rows[0]) < 1 or count < 8:
        return len(rows[1]) >= 8 or count != len(rows[1])
    if nodes.share(rows[2]) < 1:
        return False
    raise InputError(
        f"{path}: the first of its three rows counts from 0, and may be a header or the sources. State "
        "`header: {edges: true}` or `header: {edges: false}`."
    )
