"""Edges between two kinds of thing that are numbered apart, where user 7 is not item 7."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gearflow.data.columns.column import Column, Hints, Table, setting, shown, stated, undecided, word
from gearflow.data.formats.matching.exports import id_space
from gearflow.data.formats.matching.ids import whole_numbers
from gearflow.data.formats.matching.titles import are_one_kind, is_key, is_thing, stem
from gearflow.errors import InputError


def kind_name(end: Column) -> str:
    """What is written before the ids of a second kind: `item` for the column `item_id`."""
    return id_space(end) or stem(end.name) or "other"


def second_kind(
    edges: Table, ends: Sequence[Column], numbers: Sequence[np.ndarray], ids: Column, everyone: pa.Array, hints: Hints
) -> Column | None:
    """The end whose ids are not of the node table's kind. `numbers` are the ends' positions in `everyone`."""
    if "second_kind" in hints:
        if not hints["second_kind"]:
            return None
        end = stated(edges.columns, "second_kind", hints["second_kind"], edges.path)
        if end not in ends:
            raise InputError(
                f"{edges.path}: `second_kind` must be one of the ends, which are '{ends[0].name}' and '{ends[1].name}'."
            )
        return end
    spaces = [id_space(end) for end in ends]
    if spaces[0] != spaces[1] and id_space(ids) in spaces:
        return ends[1 - spaces.index(id_space(ids))]
    if edges.has_header and spaces[0] == spaces[1] and are_one_kind(ends[0].name, ends[1].name):
        return None

    used = [np.bincount(part, minlength=len(everyone)) > 0 for part in numbers]
    shared = np.flatnonzero(used[0] & used[1])
    if not len(shared):
        return None
    things = spaces[0] != spaces[1] or edges.two_kinds or all(is_thing(end.name) for end in ends)
    # Between two kinds, some edges have the same number at both ends by chance.
    loops = bool((numbers[0] == numbers[1]).any())
    keys = all(is_key(end.name) for end in ends)
    one_way = (numbers[0] < numbers[1]).all() or (numbers[0] > numbers[1]).all()  # as in a tree, or in citations
    apart = (loops or (edges.has_header and not one_way)) and _counted_apart([everyone.filter(flags) for flags in used])
    if not (things or apart or (keys and loops)):
        return None

    other = _other_end(ends, used, ids)
    values = [end.name if edges.has_header else str(end.number) for end in ([other] if other else ends[::-1])]
    raise undecided(
        f"{edges.path}: '{ends[0].name}' and '{ends[1].name}' look like two kinds of id, and both have "
        f"{shown(everyone[shared[0]].as_py())}. If these are two nodes, name the end that {ids.path.name} does not "
        f"list: {' or '.join(setting('second_kind', value) for value in values)}. If they are one, state "
        "`second_kind: false`.",
        {"second_kind": values[0]} if other and (things or (apart and loops)) else None,
    )


def _counted_apart(values: list[pa.Array]) -> bool:
    """Whether both ends count up from 0 or 1 with hardly a gap, and one stops well short of the other."""
    numbers = [part for part in map(whole_numbers, values) if part is not None and len(part) >= 5]
    if len(numbers) < 2:
        return False
    fewer, more = sorted(numbers, key=np.max)
    return all(part.min() <= 2 and len(part) >= 0.9 * part.max() for part in numbers) and fewer.max() < 0.8 * more.max()


def _other_end(ends: Sequence[Column], used: list[np.ndarray], ids: Column) -> Column | None:
    """The end that the node table is not about, if its names or its ids tell."""
    listed = len(ids.rows)
    titles = (stem(ids.name), word(ids.path.name.partition(".")[0]).removesuffix("s"))
    for own in (
        [stem(end.name) in titles for end in ends],
        [not flags[listed:].any() for flags in used],
        [flags[:listed].mean() > 0.9 for flags in used],
    ):
        if own[0] != own[1]:
            return ends[own.index(False)]
    return None
