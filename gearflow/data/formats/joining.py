"""Joining an edge table to a node table by their ids."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns import names
from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Column, Hints, Table, called, first, setting, shown, stated, word
from gearflow.data.columns.edge_rows import unused_columns
from gearflow.data.columns.numbers import as_numbers, require_finite
from gearflow.data.formats.matching import numbering, shape
from gearflow.data.formats.matching.ends import choose_columns
from gearflow.data.formats.matching.ends import id_column as id_column_of
from gearflow.data.formats.matching.ids import counted, positions, unique_ids, unknown_id, without_decimals
from gearflow.data.formats.matching.kinds import kind_name, second_kind
from gearflow.errors import InputError

_TOTALS = ("total", "totals", "grandtotal", "sum", "average", "mean")


@dataclass
class Joined(RawGraph):
    added: int = 0
    """How many of the nodes, at the end, only the edges name."""
    kept: np.ndarray | None = None
    """Flags the rows of the edge table that are edges, unless all are."""


def join(edges: Table, nodes: Table, hints: Hints, older: Hints | None = None) -> Joined:
    """`older` holds what was guessed for the graph's older version."""
    older = older or {}
    guesses: dict[str, str | bool] = {}
    has_ids = hints.get("id") is not False
    if has_ids:
        nodes = _with_whole_ids(nodes, edges, hints)
        id_column, *ends = choose_columns(edges, nodes, hints, older)
        if "id" not in hints and not called([id_column], names.ID):
            numbering.refuse_table_without_ids(id_column, ends)
        nodes, id_column = _without_totals(nodes, id_column, ends)
    else:
        id_column = _row_numbers(nodes, 0)
        _, *ends = choose_columns(edges, Table(nodes.path, [id_column]), hints, older)
        start = numbering.first_number(ends, len(nodes), nodes.path, hints, older)
        id_column, guesses["numbering"] = _row_numbers(nodes, start), f"from-{start}"
    ids = unique_ids(id_column)
    notes = [] if has_ids else [f"the nodes have no ids, and are numbered from {ids[0]}"]

    cells = ends
    if has_ids and hints.get("numbering") in numbering.STARTS:
        cells = [numbering.as_ids(end, numbering.STARTS[hints["numbering"]], ids) for end in ends]
    numbers, everyone = _mentions(cells, ids)
    if not ({"source", "target"} <= hints.keys() or "source" in older):
        shape.refuse_values_as_ends(edges, ends, numbers, len(ids))
    if "second_kind" not in hints and (before := older.get("second_kind")) in [end.name for end in ends]:
        hints = {**hints, "second_kind": before}
    other = second_kind(edges, ends, numbers, id_column, everyone, hints)
    own = [at for at, end in enumerate(ends) if end is not other]
    kept = None
    if any(numbers[at].max() >= len(ids) for at in own):
        kept = _settle_strangers(
            edges, [ends[at] for at in own], [numbers[at] for at in own], id_column, everyone, hints
        )
    if kept is not None:
        at_ends = [edges.columns.index(end) for end in ends]
        edges, numbers = edges.without(~kept, "edges to unknown ids"), [part[kept] for part in numbers]
        ends = [edges.columns[at] for at in at_ends]
    if other:
        everyone = _set_apart(ends[1 - own[0]], numbers[1 - own[0]], everyone)
        guesses["second_kind"] = other.name
        notes.append(f"'{other.name}' names a second kind of node, with ids such as {shown(everyone[-1].as_py())}")
    if len(everyone) > len(ids):
        numbers, everyone = _without_unnamed(numbers, everyone, len(ids))

    columns = [column for column in nodes.columns if column is not id_column]
    if added := len(everyone) - len(ids):
        rows = np.r_[np.arange(len(ids)), np.full(added, -1)]
        columns, id_column = [column.take(rows) for column in columns], replace(id_column.take(rows), values=everyone)
        notes.append(f"nodes: added because an edge names them: {added:,}")
    guesses = {"id": has_ids and id_column.name, "source": ends[0].name, "target": ends[1].name, **guesses}
    is_matrix = len(edges.columns) > 2 and shape.lists_every_pair(*numbers)
    weight, weight_notes = _weight_column(edges, ends, numbers[0] != numbers[1] if is_matrix else None, hints, older)
    if weight:
        guesses["weight"] = weight.name
    skipped = [f"{role}: {note}" for role, table in (("edges", edges), ("nodes", nodes)) for note in table.notes]
    return Joined(
        nodes.path,
        everyone,
        numbers[0],
        numbers[1],
        _weights(weight, hints, is_matrix) if weight else None,
        columns=columns,
        id_columns=[id_column],
        has_header=nodes.has_header,
        guesses=guesses,
        notes=skipped + notes + weight_notes,
        added=added,
        edge_columns=[column for column in edges.columns if column not in (*ends, weight)],
        kept=kept,
    )


def _with_whole_ids(nodes: Table, edges: Table, hints: Hints) -> Table:
    """A data frame may have written all ids as 7.0, where the edges have 7."""
    ids = id_column_of(nodes, [], hints, {})
    if ids.is_nested or (whole := without_decimals(ids.text())) is None:
        return nodes
    possible_ends = [each for each in edges.columns if not (each.is_nested or called([each], names.WEIGHT))]
    if any(pc.is_in(end.sample(1000), ids.text()).true_count for end in possible_ends):
        return nodes
    return replace(nodes, columns=[replace(ids, values=whole) if each is ids else each for each in nodes.columns])


def _row_numbers(nodes: Table, start: int) -> Column:
    return Column("row number", counted(start, len(nodes)), nodes.path, nodes.columns[0].rows)


def _without_totals(nodes: Table, ids: Column, ends: Sequence[Column]) -> tuple[Table, Column]:
    last = ids.text()[-1].as_py()
    if word(last) not in _TOTALS or any(pc.index(end.text(), last).as_py() >= 0 for end in ends):
        return nodes, ids
    shorter = nodes.without(np.arange(len(nodes)) == len(nodes) - 1, f"rows of totals ({shown(last)})")
    return shorter, shorter.columns[nodes.columns.index(ids)]


def _mentions(ends: Sequence[Column], ids: pa.Array) -> tuple[list[np.ndarray], pa.Array]:
    """The ids followed by the unknown cells, and each end's positions among those."""
    cells = pa.chunked_array([end.text() for end in ends])
    numbers = positions(cells, ids)
    if (unknown := numbers < 0).any():
        strangers = cells.filter(unknown).combine_chunks().dictionary_encode()
        # Only the ids tell a remark in `b # checked` from an id such as `Flat # 4`.
        meant = positions(pc.replace_substring_regex(strangers.dictionary, r"\s+#.*", ""), ids)
        new = meant < 0
        meant[new] = len(ids) + np.arange(new.sum())
        numbers[unknown] = meant[np.asarray(strangers.indices)]
        ids = pa.concat_arrays([ids, strangers.dictionary.filter(new)])
    return np.split(numbers, 2), ids


def _settle_strangers(
    edges: Table, ends: list[Column], numbers: list[np.ndarray], ids: Column, everyone: pa.Array, hints: Hints
) -> np.ndarray | None:
    """Refuse unknown ids, or flag the edges to keep if some are dropped. Signs of wrong ends are always refused."""
    listed_ids, choice = ids.text(), hints.get("unknown_ids")
    unknown = [part >= len(listed_ids) for part in numbers]
    if "numbering" not in hints:
        named = everyone.take(np.unique(np.concatenate([np.unique(part) for part in numbers])))
        numbering.refuse_places_as_ids(ends, named, listed_ids, ids.path)

    foreign = [end for end, flags in zip(ends, unknown, strict=True) if flags.all()]
    state_ends = "state the ends as `source` and `target`, and the nodes' column as `id`."
    if len(foreign) == len(ends):
        advice = f"No edge names a node of its column '{ids.name}'. Check the files, or {state_ends}"
    elif choice == "drop" and not foreign:
        return ~np.logical_or.reduce(unknown)
    elif choice == "add":
        for end in ends:
            _require_filled(end)
        return None
    elif foreign:
        name = foreign[0].name if edges.has_header else foreign[0].number
        advice = (
            f"Nor is any other cell of '{foreign[0].name}'. If that is no end of the edges, {state_ends} If it names "
            f"another kind of node, state {setting('second_kind', name)}."
        )
    else:
        advice = "Add the node there, or delete this row. For edges, `unknown_ids: add` or `unknown_ids: drop` does so."
        if len(edges.columns) > 2 and max(flags.mean() for flags in unknown) > 0.5:
            advice = f"If '{ends[0].name}' and '{ends[-1].name}' are not the ends, {state_ends} Otherwise: {advice}"
    position, at = min((position, at) for at, flags in enumerate(unknown) if (position := first(flags)) is not None)
    raise unknown_id(ends[at], position, listed_ids, ids.path, int(sum(map(np.sum, unknown))), advice)


def _require_filled(end: Column) -> None:
    if (position := first(pc.equal(end.text(), ""))) is not None:
        raise InputError(f"{end.place(position)}: the id is empty. Fill it in, or delete the row.")


def _set_apart(end: Column, numbers: np.ndarray, everyone: pa.Array) -> pa.Array:
    """Give the nodes of this end ids of their own, such as `item:7`, and change its `numbers` to those."""
    _require_filled(end)
    used, inverse = np.unique(numbers, return_inverse=True)
    new = pc.binary_join_element_wise(kind_name(end), everyone.take(used), ":")
    if (taken := first(pc.is_in(new, everyone))) is not None:
        raise end.error(first(inverse == taken) or 0, f"would become {shown(new[taken])}, which is an id already.")
    numbers[:] = len(everyone) + inverse
    return pa.concat_arrays([everyone, new])


def _without_unnamed(numbers: list[np.ndarray], everyone: pa.Array, known: int) -> tuple[list[np.ndarray], pa.Array]:
    """Of the nodes past the `known` ones, keep those that an edge still names."""
    kept = np.arange(len(everyone)) < known
    for part in numbers:
        kept[part] = True
    renumbered = kept.cumsum(dtype=np.int32) - 1
    return [renumbered[part] for part in numbers], everyone.filter(kept)


def _weight_column(
    edges: Table, ends: Sequence[Column], apart: np.ndarray | None, hints: Hints, older: Hints
) -> tuple[Column | None, list[str]]:
    """`apart` flags the rows that join two nodes, if the table lists every pair."""
    others = [column for column in edges.columns if column not in ends]
    weight = next((column for column in others if column.name == older.get("weight")), called(others, names.WEIGHT))
    if "weight" in hints:
        weight = stated(edges.columns, "weight", hints["weight"], edges.path) if hints["weight"] else None
    elif weight is None and apart is not None:
        weight = shape.matrix_entries(edges, ends, apart, hints)
    notes = [f"edge weights are from '{weight.name}', divided by their mean"] if weight else []
    if hints.get("label") is not False:  # for links, some may yet date the edges
        notes += unused_columns([column for column in others if column is not weight])
    return weight, notes


def _weights(column: Column, hints: Hints, is_matrix: bool) -> np.ndarray:
    weights, strays = as_numbers(column, hints)
    if is_matrix:
        weights = np.where(np.isnan(weights) & ~strays, 0, weights)
    if (position := first(~(weights >= 0))) is not None:
        raise column.error(position, "is not a weight of 0 or more. Mend it, or state `weight: false` to use none.")
    require_finite(column, weights)
    return weights
