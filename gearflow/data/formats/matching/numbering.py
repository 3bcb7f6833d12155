"""Files that name a node by its place, and not by its id."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns.column import Ambiguous, Column, Hints, first, undecided
from gearflow.data.formats.matching.ids import counted, whole_numbers
from gearflow.errors import InputError

STARTS = {"from-0": 0, "from-1": 1}


def start_of_count(ids: pa.Array) -> int | None:
    """0 if the ids are 0 to n − 1 in any order, and 1 if they are 1 to n."""
    numbers = whole_numbers(ids)
    if numbers is None or numbers.min() > 1 or np.ptp(numbers) != len(ids) - 1:
        return None
    return int(numbers.min())


def row_of_nodes(ids: pa.Array, nodes: Path, path: Path, key: str, hints: Hints, *, doubt_from_1: bool) -> np.ndarray:
    """Each node's row in a file without ids: that of the node table, or that of its id, as `key` states."""
    in_table_order = np.arange(len(ids))
    start, choice = start_of_count(ids), hints.get(key)
    if start is None and choice == "id":
        raise InputError(
            f"{nodes}: `{key}: id` needs the ids 0 to {len(ids) - 1} or 1 to {len(ids)}, which these are not."
        )
    if start is None or choice == "table":
        return in_table_order
    by_id = np.asarray(ids.cast(pa.int64())) - start
    if choice == "id":
        return by_id
    if (by_id != in_table_order).any() and (start == 0 or doubt_from_1):
        raise InputError(
            f"{path} has no ids, and {nodes} lists the ids {start} to {start + len(ids) - 1} out of order. State "
            f"`{key}: id` if its rows follow the ids, or `{key}: table` if they follow the node table."
        )
    return in_table_order


def span(columns: Sequence[Column]) -> tuple[int, int] | None:
    """The least and the greatest cell, if all are counts."""
    numbers = []
    for column in columns:
        if (part := whole_numbers(column.text())) is None:
            return None
        numbers += [int(part.min()), int(part.max())]
    return min(numbers), max(numbers)


def first_number(ends: Sequence[Column], nodes: int, path: Path, hints: Hints, older: Hints) -> int:
    """The number by which the edges name the first node of a table that has no ids."""
    if hints.get("numbering") in STARTS:
        return STARTS[hints["numbering"]]
    if (found := span(ends)) is None:
        raise InputError(
            f"{path} has no ids, so the edges must name its rows by number, and those in {ends[0].path} do not. "
            "Give each node's id beside its label."
        )
    least, greatest = found
    if greatest - min(least, 1) >= nodes:
        raise InputError(
            f"{path} has {nodes:,} nodes and no ids, and {ends[0].path} numbers nodes from {least:,} to {greatest:,}. "
            "Give one line for each node, or each node's id beside its label."
        )
    if least == 0 or greatest == nodes:
        return min(least, 1)
    if older.get("numbering") in STARTS:
        return STARTS[older["numbering"]]
    raise InputError(
        f"{path} has {nodes:,} nodes and no ids, and no edge names node 0 or node {nodes:,}. State `numbering: from-0` "
        "if its first node is node 0, or `numbering: from-1` if that is node 1."
    )


def places(column: Column, start: int, nodes: int) -> np.ndarray:
    """The cells, which count the nodes from `start`, as positions from 0."""
    found = np.asarray(pc.index_in(column.text(), counted(start, nodes)).fill_null(-1))
    if (position := first(found < 0)) is not None:
        raise column.error(position, f"is not the number of a node, from {start} to {start + nodes - 1}. Mend it.")
    return found


def as_ids(column: Column, start: int, ids: pa.Array) -> Column:
    return replace(column, values=ids.take(places(column, start, len(ids))))


def refuse_places_as_ids(ends: Sequence[Column], named: pa.Array, ids: pa.Array, nodes: Path) -> None:
    """Some of the `named` nodes are unknown as ids. If all could be rows of the node table, that may be why."""
    numbers = whole_numbers(named)
    if numbers is None or 2 * len(numbers) < len(ids) or len(ids) < 5:
        return
    least, greatest = int(numbers.min()), int(numbers.max())
    if greatest - min(least, 1) >= len(ids):
        return
    fitting = [key for key, start in STARTS.items() if start <= least and greatest < start + len(ids)]
    start = start_of_count(ids)
    in_order = start is None or ids.equals(counted(start, len(ids)))
    raise undecided(
        f"{ends[0].path} names nodes from {least:,} to {greatest:,}, which are not all ids in {nodes}, and could "
        f"be its rows. State {' or '.join(f'`numbering: {key}`' for key in fitting)} if they count its rows, "
        "or `numbering: ids` if they are ids.",
        {"numbering": fitting[0]} if len(fitting) == 1 and in_order else None,
    )


def refuse_table_without_ids(column: Column, ends: Sequence[Column]) -> None:
    """The best guess at the ids repeats itself or holds amounts, and the edges could as well count the rows."""
    cells = column.text()[:1000]
    amounts = pc.match_substring_regex(cells, r"^-?\d*[.,]\d").true_count > len(cells) / 2
    if not amounts and len(cells.unique()) > 0.75 * len(cells):
        return
    found = span(ends) if ends else (0, 0)
    if found and found[1] <= len(column.rows):
        raise Ambiguous(
            f"{column.path}: no column looks like the nodes' ids. Name it as `id`, or state `id: false` if the edges "
            "count the rows.",
            {"id": False},
        )
