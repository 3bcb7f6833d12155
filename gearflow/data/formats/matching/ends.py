"""Which column holds the nodes' ids, and which two hold an edge's ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns import names
from gearflow.data.columns.column import (
    Ambiguous,
    Column,
    Hints,
    Table,
    called,
    listed,
    setting,
    stated,
    word,
)
from gearflow.data.formats.matching.exports import marked_ends, marked_id
from gearflow.data.formats.matching.ids import all_match, mostly_distinct, whole_numbers
from gearflow.data.formats.matching.titles import are_paired, are_related, is_measure, may_name_nodes
from gearflow.errors import InputError

_KEYS = ("source", "target")
_SAMPLE = 20_000
_MOST_COLUMNS = 30
_FEW = 10
"""So few different numbers may be ratings or types, which match ids by chance."""
_AMOUNT_OR_DATE = r"^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$|^-\d+$|^\d{4}-\d\d-\d\d|^\d\d?[/.]\d\d?[/.]\d{2,4}"


@dataclass(eq=False)
class _Evidence:
    """How a sample of an edge column bears on its being an end."""

    column: Column
    cells: pa.Array
    found: pa.Array
    """Those of the cells that are ids."""

    @property
    def share(self) -> float:
        return len(self.found) / len(self.cells)

    @cached_property
    def reach(self) -> int:
        """How many nodes it names."""
        return len(self.found.unique())

    @cached_property
    def distinct(self) -> int:
        return len(self.cells.unique())

    @cached_property
    def by_chance(self) -> bool:
        """Numbers may match ids by chance, and words do not."""
        return not len(self.found) or all_match(self.found, r"^\d+$")

    @cached_property
    def is_measure(self) -> bool:
        """By its name, or since it holds amounts or dates where the ids are none."""
        if self.by_chance and is_measure(self.column.name):
            return True
        in_cells, in_ids = (pc.match_substring_regex(text, _AMOUNT_OR_DATE) for text in (self.cells, self.found))
        return 10 * in_cells.true_count > len(self.cells) and not in_ids.true_count

    @cached_property
    def counts_rows(self) -> bool:
        numbers = whole_numbers(self.cells)
        return numbers is not None and len(numbers) > 3 and np.ptp(np.diff(numbers)) == 0 and numbers[1] > numbers[0]


def _evidence(columns: Sequence[Column], ids: Column) -> list[_Evidence]:
    samples = [column.sample(_SAMPLE) for column in columns]
    text = ids.text()
    used = text.filter(pc.and_(pc.is_in(text, pa.concat_arrays(samples)), pc.not_equal(text, "")))
    return [
        _Evidence(column, cells, cells.filter(pc.is_in(cells, used)))
        for column, cells in zip(columns, samples, strict=True)
    ]


def choose_columns(edges: Table, nodes: Table, hints: Hints, older: Hints) -> tuple[Column, Column, Column]:
    """The columns of the ids, the sources and the targets. `older` has those of the graph's older version."""
    if len(edges.columns) < 2:
        raise InputError(
            f"{edges.path} has one column, and an edge needs two ids. Put a comma, semicolon, tab or space between."
        )
    given = {key: stated(edges.columns, key, hints[key], edges.path) for key in _KEYS if key in hints}
    by_name = {column.name: column for column in edges.columns}
    before = [by_name[older[key]] for key in _KEYS if older.get(key) in by_name]
    before = before if len(before) == 2 else []
    named = (before if edges.has_header else []) or marked_ends(edges) or _usual_ends(edges, nodes, hints, older)

    chosen = [column for column in named if column not in given.values()][: 2 - len(given)]
    if len(given) + len(chosen) == 2:
        ids = id_column(nodes, [*given.values(), *chosen], hints, older)
    else:
        columns = _single(edges.columns)[:_MOST_COLUMNS]
        ids = id_column(nodes, columns, hints, older)
        chosen = _by_evidence(edges, _evidence(columns, ids), len(nodes), hints, given, before)
    if weight := called(chosen, names.WEIGHT):
        raise InputError(
            f"{edges.path}: column '{weight.name}' holds weights, by its name, and the edges' other end is missing. "
            "Export both ends, or state them as `source` and `target`."
        )
    rest = iter(chosen)
    return ids, given.get("source") or next(rest), given.get("target") or next(rest)


def _single(columns: list[Column]) -> list[Column]:
    single = [column for column in columns if not column.is_nested]
    return single if len(single) > 1 else columns


def _usual_ends(edges: Table, nodes: Table, hints: Hints, older: Hints) -> list[Column]:
    for pair in names.ENDS:
        ends = [column for name in pair if (column := called(edges.columns, [name]))]
        if len(ends) < 2:
            continue
        others = [column for column in edges.columns[:_MOST_COLUMNS] if column not in ends and not column.is_nested]
        if pair != ("from", "to") or len(others) < 2:
            return ends
        # These may also be the first and last day of a relation.
        evidence = _evidence([*ends, *others], id_column(nodes, [*ends, *others], hints, older))
        reaches = sorted(each.reach for each in evidence[2:] if not each.is_measure)
        if len(reaches) < 2 or 3 * max(each.reach for each in evidence[:2]) >= reaches[-2]:
            return ends
    return []


def _by_evidence(
    edges: Table, evidence: list[_Evidence], nodes: int, hints: Hints, given: dict[str, Column], before: list[Column]
) -> list[Column]:
    """The first columns that are no measures, if no later column holds ids as well as they do."""
    need = 2 - len(given)
    evidence = [each for each in evidence if each.column not in given.values()]
    pool = [each for each in evidence if not each.is_measure]
    pool = pool if len(pool) >= need else evidence
    if edges.has_header and len(pool) > need and _numbers_the_edges(*pool[:3]):
        pool = pool[1:]
    if edges.has_header and need == 2 and (pair := _named_pair(pool)):
        return [each.column for each in pair]

    leading, later = pool[:need], pool[need:]
    weakest = min(leading, key=lambda each: each.reach * each.share)
    few = min(_FEW, nodes / 2) if edges.has_header or weakest.share < 0.5 else _FEW
    if (weakest.distinct == 1 and len(weakest.cells) > _FEW) or not any(each.reach for each in leading):
        few = 1
    if weakest.share > 0.5:
        later = [each for each in later if not _is_edge_number(each, leading, edges.has_header)]
    rivals = [each for each in later if _is_rival(each, weakest, few, edges.has_header)]
    if not rivals:
        return _unless_foreign(edges, leading, pool[need:], given)

    # Once the first columns are in doubt, a place among them counts for nothing.
    contenders = leading + [
        each for each in later if each in rivals or (each.reach > few and each.share > 0.9 and not each.counts_rows)
    ]
    best = max(each.share for each in contenders)
    holders = [each for each in contenders if each.share >= 0.9 * best]
    by_chance = any(each.by_chance for each in holders) or hints.get("unknown_ids") in ("add", "drop")
    displaced = [each for each in leading if each not in holders]
    if len(holders) == need and (not by_chance or all(map(_is_no_end, displaced))):
        return [each.column for each in holders]
    if before and need == 2 and all(column in [each.column for each in holders] for column in before):
        return before
    varied = [each for each in holders if not each.counts_rows]
    likeliest = [each for each in varied if 2 * each.reach > max(other.reach for other in varied)]
    problem = f"the columns {listed(each.column.name for each in contenders)} could each be an end of the edges"
    raise _doubt(edges, problem, given, likeliest if len(likeliest) == need else None)


def _named_pair(pool: list[_Evidence]) -> tuple[_Evidence, _Evidence] | None:
    """Two columns that hold ids, and whose names belong together or are the only ones that speak of nodes."""
    holders = [each for each in pool if each.reach]
    of_nodes = [each for each in holders if may_name_nodes(each.column.name) or not each.by_chance]
    possible = [
        pair
        for pair in permutations(holders, 2)
        if 2 * max(each.reach for each in pair) > max((each.reach for each in holders if each not in pair), default=0)
    ]
    pairs = [(one, other) for one, other in possible if are_paired(one.column.name, other.column.name)]
    if not pairs:
        only = (pair for pair in possible if {*pair} == {*of_nodes})
        return next(((one, other) for one, other in only if are_related(one.column.name, other.column.name)), None)
    # Of several pairs, as of two banks and two accounts, the one that stands out.
    fits = {pair: sum(each.reach * each.share for each in pair) for pair in pairs}
    best = [pair for pair, fit in fits.items() if fit >= 0.8 * max(fits.values())]
    return best[0] if len(best) == 1 else None


def _numbers_the_edges(first: _Evidence, *others: _Evidence) -> bool:
    name = word(first.column.name)
    if name == "id":  # which may also be the node that an edge starts from
        reaches = [each.reach for each in others]
        are_ends = first.share < 0.95 or min(reaches) > max(_FEW, 0.6 * max(reaches))
        return first.by_chance and first.distinct == len(first.cells) and are_ends
    if others[0].column.name == "column 2":  # two levels of an index, as pandas' `stack` leaves them
        return False
    return name in (*names.ROW_NUMBER, "edgeid")


def _is_rival(later: _Evidence, weakest: _Evidence, few: float, has_header: bool) -> bool:
    if not later.reach or (later.by_chance and later.reach <= few):
        return False
    if later.counts_rows and 3 * weakest.reach > later.reach:
        return False
    if later.share >= 0.95 * weakest.share:
        least = 0 if may_name_nodes(later.column.name) else 0.5 if has_header else 0.8
        return later.reach >= least * weakest.reach and (later.share > 0.25 or not later.by_chance or weakest.reach > 0)
    return later.share > 0.25 and later.reach >= 2 * weakest.reach


def _is_edge_number(later: _Evidence, leading: list[_Evidence], has_header: bool) -> bool:
    if has_header:
        return later.counts_rows and word(later.column.name) in ("id", "eid", "edge", "edgeid", "key")
    return later.counts_rows and 2 * max(each.reach for each in leading) > later.reach


def _is_no_end(evidence: _Evidence) -> bool:
    """Types of edge take few values, and times and numbers of edges seldom repeat."""
    return evidence.distinct <= _FEW or (
        2 * evidence.distinct > len(evidence.cells) and (evidence.counts_rows or not evidence.reach)
    )


def _unless_foreign(
    edges: Table, leading: list[_Evidence], later: list[_Evidence], given: dict[str, Column]
) -> list[Column]:
    """An end with no id at all may name nodes that the table lacks, but not if it looks like anything else."""
    for end in leading:
        if end.reach or not (given or any(each.reach for each in leading)):
            continue
        others = [each for each in later if each.distinct > max(_FEW, end.distinct) and not _is_no_end(each)]
        if end.is_measure or (later and (end.counts_rows or end.distinct == 1)) or (others and end.distinct <= _FEW):
            problem = f"column '{end.column.name}' holds no id of a node, and does not look like an end of the edges"
            raise _doubt(edges, problem, given, None)
    return [each.column for each in leading]


def _doubt(edges: Table, problem: str, given: dict[str, Column], likeliest: list[_Evidence] | None) -> InputError:
    """An example would be followed, so there is none unless one reading is the likeliest."""
    keys = [key for key in _KEYS if key not in given]
    if not likeliest:
        settings = " and ".join(setting(key, "NAME" if edges.has_header else "NUMBER") for key in keys)
        return InputError(f"{edges.path}: {problem}. State which columns are the ends, as {settings}.")
    columns = [each.column for each in likeliest]
    values = dict(
        zip(keys, (column.name if edges.has_header else str(column.number) for column in columns), strict=False)
    )
    settings = " and ".join(setting(key, value) for key, value in values.items())
    return Ambiguous(f"{edges.path}: {problem}. State the ends, as in {settings}.", values)


def id_column(nodes: Table, ends: Sequence[Column], hints: Hints, older: Hints) -> Column:
    """The first column, unless it only numbers the rows or the edges' possible `ends` plainly use another."""
    if hints.get("id"):
        return stated(nodes.columns, "id", hints["id"], nodes.path)
    columns = [column for column in nodes.columns if not column.is_nested] or nodes.columns
    before = next((column for column in columns if nodes.has_header and column.name == older.get("id")), None)
    if known := before or marked_id(nodes):
        return known
    named = called(columns, names.ID)
    if named and (not ends or (nodes.has_header and word(columns[0].name) in names.ROW_NUMBER)):
        return named
    if not ends:
        return columns[0]
    if named in (None, columns[0]) and all(each.share == 1 for each in _evidence(ends[:2], columns[0])):
        return columns[0]

    def use(column: Column) -> float:
        return sum(sorted(each.reach * each.share for each in _evidence(ends, column))[-2:])

    candidates = dict.fromkeys([columns[0], *filter(None, [named]), *columns[:20], *columns[-3:]])
    uses = {column: use(column) for column in candidates if column is named or mostly_distinct(column.text())}
    best = max(uses, key=uses.__getitem__, default=columns[0])
    if named and best is not named and uses[named] == uses[best] > 0 and not named.text().equals(best.text()):
        raise Ambiguous(
            f"{nodes.path}: the edges' ids are all in both '{best.name}' and '{named.name}'. State which column "
            f"they mean, as in {setting('id', named.name)}.",
            {"id": named.name},
        )
    return best
