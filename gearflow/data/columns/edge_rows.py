"""What the prediction of links needs of the edge table, beyond the adjacency matrix."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from gearflow.data.columns.column import Column, Hints, listed
from gearflow.data.columns.times import dates_events, split_values
from gearflow.errors import InputError


def edge_rows(
    nodes: int, ends: np.ndarray, weights: np.ndarray | None, columns: Sequence[Column], hints: Hints
) -> tuple[dict[str, Any], list[str]]:
    """`Graph.edge_rows`, and the names of the columns that plainly date the edges.

    second_kind  flags the nodes at the second end, if none of them is also at the first, as with users and items
    times        by name, a number or NaN a row for each column that could order the edges
    ends         with `times`, each row's two nodes
    weights      with `times`, each row's weight, if there are any
    """
    is_edge = ends[:, 0] != ends[:, 1]
    if weights is not None:
        is_edge &= weights > 0
    rows: dict[str, Any] = {}
    is_target = np.bincount(ends[is_edge, 1], minlength=nodes) > 0
    if not is_target[ends[is_edge, 0]].any():
        rows["second_kind"] = is_target

    times, events = {}, []
    for column in columns:
        with suppress(InputError):  # a column that is not used may hold anything
            values, kind = split_values(column, hints)
            if kind != "category":
                times[column.name] = values[is_edge].astype(np.float64)
                events += [column.name] if dates_events(column.name, times[column.name], kind) else []
    if times:
        rows |= {"times": times, "ends": ends[is_edge]} | ({} if weights is None else {"weights": weights[is_edge]})
    return rows, events


def unused_columns(columns: Sequence[Column], times: Sequence[str] = ()) -> list[str]:
    """Notes on the edge table's other columns, of which `times` date the edges."""
    notes = [f"the edges are dated by {listed(times)}, for a split by time"] if times else []
    if unused := [column.name for column in columns if column.name not in times]:
        notes.append(f"edge columns not used (name one as `weight` to use it): {listed(unused)}")
    return notes
