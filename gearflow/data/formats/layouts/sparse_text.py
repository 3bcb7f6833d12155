"""Sparse features as text: `index:value` pairs as libsvm has them, and `node feature value` triples."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gearflow.data.columns.column import Column, Hints, first
from gearflow.data.columns.encodings import MOST_INDICES
from gearflow.data.columns.numbers import as_numbers, require_finite
from gearflow.data.formats.lines import read_rows
from gearflow.data.formats.opening import read_text

_PAIR = r"\d+:[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"
_LINE = re.compile(rf"\s*([^\s:,;|]+(\s+|$))?({_PAIR}(\s+|$))*(#.*)?")


class Entries(NamedTuple):
    """The cells of a sparse matrix, as they were written."""

    owners: np.ndarray
    indices: Column
    values: Column | None
    """None where each entry is a flag."""


class Pairs(NamedTuple):
    entries: Entries
    """Their owners count the lines."""
    leading: Column | None
    """The label or the id with which each line begins."""
    lines: int
    empty_at_end: int


def read_pairs(path: Path, hints: Hints, stated: bool = False) -> Pairs | None:
    """None unless the file's first lines are pairs, or it is `stated` to be."""
    text = read_text(path, hints)
    top = [line for line in text[:100_000].split("\n")[:200] if not line.startswith("#")]
    top = top[:-1] if len(text) > 100_000 and len(top) > 1 else top
    if not stated and not (any(re.search(rf"(^|\s){_PAIR}", line) for line in top) and _are_pairs(top)):
        return None
    cells, rows, _ = read_rows(text, " ")
    lengths = np.asarray(pc.list_value_length(cells))
    items = Column("index:value", cells.flatten(), path, rows[np.asarray(pc.list_parent_indices(cells))])
    starts = np.asarray(cells.offsets)[:-1][lengths > 0]
    leading = None
    if len(starts) and ":" not in items.values[starts[0]].as_py():
        leading = Column("label", items.values.take(starts), path, rows[lengths > 0], number=1)
        items, lengths = items.take(np.delete(np.arange(len(items.rows)), starts)), lengths[lengths > 0] - 1
    if (position := first(pc.invert(pc.match_substring_regex(items.values, f"^{_PAIR}$")))) is not None:
        raise items.error(position, "is not a feature's number and its value, as `3:0.5` is. Mend it.")
    parts = pc.split_pattern(items.values, ":")
    indices, values = (
        Column(name, pc.list_element(parts, at), path, items.rows, decimal=".")
        for at, name in enumerate(("index", "value"))
    )
    entries = Entries(np.repeat(np.arange(len(lengths)), lengths), indices, values)
    empty_at_end = 0 if leading else len(lengths) - len(np.trim_zeros(lengths, "b"))
    return Pairs(entries, leading, len(lengths), empty_at_end)


def _are_pairs(lines: list[str]) -> bool:
    """Nearly all lines fit, and they are not simply a time of day each."""
    fitting = [line for line in lines if _LINE.fullmatch(line)]
    clocks = all(re.fullmatch(r"\s*(\S+\s+)?(\d\d?:[0-5]\d)?\s*|\S+", line) for line in fitting)
    return len(fitting) > 0.8 * len(lines) and not clocks


def labels_before_pairs(path: Path, hints: Hints) -> Column | None:
    pairs = read_pairs(path, hints)
    return pairs.leading if pairs else None


def sparse_matrix(entries: Entries, rows: int, start: int | None, width: int | None) -> tuple[csr_array, int]:
    """The matrix, and the number of its first feature: `start`, or else 0 if that occurs, and 1 if not.

    With the `width` of an older version, features that are new count for nothing.
    """
    indices, _ = as_numbers(entries.indices, {})
    if start is None:
        start = 0 if (indices == 0).any() else 1
    sound = (indices >= start) & (indices < MOST_INDICES) & (indices == np.floor(indices))
    if (position := first(~sound)) is not None:
        raise entries.indices.error(
            position,
            f"is not a feature's number, from {start} to {MOST_INDICES - 1:,}. Mend it, or see `features_from`.",
        )
    values = np.ones(len(indices))
    if entries.values is not None:
        values, strays = as_numbers(entries.values, {})
        if strays.any():
            raise entries.values.error(strays.argmax(), "is not a number. Mend it, or delete the entry.")
        require_finite(entries.values, values)
    places = indices.astype(np.int64) - start
    keys = pa.array(entries.owners.astype(np.int64) * MOST_INDICES + places)
    if (position := first(np.asarray(pc.index_in(keys, keys)) != np.arange(len(keys)))) is not None:
        raise entries.indices.error(position, "is given twice for one node. Keep one of its values.")
    width = width or int(places.max(initial=0)) + 1
    known = places < width
    return csr_array((values[known], (entries.owners[known], places[known])), shape=(rows, width)), start
