"""Several labels for each example: listed in one column's cells, or flagged in a column each."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gearflow.catalogue.limits import MAX_CLASSES, MAX_ENTRIES
from gearflow.data.columns.column import Ambiguous, Column, Hints, first, listed, shown
from gearflow.data.columns.labels import NO_LABEL, in_order, plain_name, spelt_twice
from gearflow.data.columns.not_classes import LIST
from gearflow.data.columns.numbers import as_numbers
from gearflow.errors import InputError

_ONLY_IN_LISTS = (r"[;|\n\t]", ",")
_ALSO_IN_NAMES = (r"[/+&]|\band\b", r"\s", r"[:\\~^#]", "_", "-")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s,'"]+)""")


def as_lists_of_names(flags: np.ndarray, names: Sequence[str]) -> pa.Array:
    """A cell for each row of 0 and 1. A row without either has no cell."""
    known = ((flags == 0) | (flags == 1)).all(axis=1)
    rows, labels = np.nonzero((flags == 1) & known[:, None])
    starts = np.searchsorted(rows, np.arange(len(flags) + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(starts, pa.array(names, pa.string()).take(labels), mask=pa.array(~known))


def are_flags(array: np.ndarray) -> bool:
    """Whether each row is of 0 and 1, or says that it is unknown: by NaN or negative numbers throughout."""
    return array.dtype.kind in "biuf" and bool((np.isin(array, (0, 1)).all(axis=1) | ~(array >= 0).any(axis=1)).all())


def read_label_sets(
    columns: Sequence[Column], hints: Hints, known: Sequence[str] | None, exact: bool
) -> tuple[np.ndarray, list[str], list[str]]:
    """Rows of flags, the labels' names, and notes. `known` fixes the labels, and `exact` accepts similar names."""
    column = columns[0]
    notes: list[str] = []
    if len(columns) > 1:
        flags, names = _flagged(columns, hints), list(known or (each.name for each in columns))
    else:
        flags, names, notes = _listed(column, hints, known)
    if (position := first(~flags.any(axis=1))) is not None:
        if "without_labels" not in hints:
            raise Ambiguous(
                f"{column.path}, {column.unit} {column.rows[position]} has none of the labels, as have "
                f"{(~flags.any(axis=1)).sum():,} in all. State `without_labels: none` if that is their answer, or "
                "`without_labels: unknown` if they are yet to be labelled.",
                {"without_labels": "none"},
            )
        if hints["without_labels"] == "unknown":
            flags[~flags.any(axis=1)] = -1
    if known is None:
        if not (flags == 1).any():
            raise InputError(f"{column.path}, column '{column.name}': nothing has a label. Check `label`.")
        if not exact and len(columns) == 1 and (twins := spelt_twice(names)):
            rare, common = sorted(map(names.index, twins), key=lambda label: (flags[:, label] == 1).sum())
            raise column.error(
                (flags[:, rare] == 1).argmax(),
                f"has what looks like the label {shown(names[common])}. Spell them alike or, if they are two labels, "
                "list the column under `categorical`.",
            )
    return flags, names, notes


def _flagged(columns: Sequence[Column], hints: Hints) -> np.ndarray:
    flags = np.empty((len(columns[0].rows), len(columns)), np.int8)
    for place, column in enumerate(columns):
        values, strays = as_numbers(column, {**hints, "na": hints.get("unlabelled", hints.get("na", ()))})
        if (position := first(strays | ~(np.isnan(values) | np.isin(values, (0, 1))))) is not None:
            raise column.error(
                position,
                "is neither 0 nor 1. Several columns under `label` must each flag one label. To predict several "
                "numbers or kinds of class, give each column a dataset of its own.",
            )
        flags[:, place] = np.nan_to_num(values, nan=-1)
    unknown = flags < 0
    if (position := first(unknown.any(axis=1) & ~unknown.all(axis=1))) is not None:
        raise InputError(
            f"{columns[unknown[position].argmax()].place(position)} is empty, and the row's other labels are not. "
            "A row's labels are known together: write 0 for one that it lacks, or empty them all."
        )
    return flags


def _listed(column: Column, hints: Hints, known: Sequence[str] | None) -> tuple[np.ndarray, list[str], list[str]]:
    lists, codes = _distinct_lists(column, hints)
    found = in_order({name for items in lists if items for name in items})
    names = list(known) if known is not None else found
    if len(names) > (most := min(MAX_CLASSES, MAX_ENTRIES // len(codes))):
        raise InputError(
            f"{column.path}, column '{column.name}' has {len(names):,} labels, such as {listed(names[:3])}, and the "
            f"limit for {len(codes):,} rows is {most:,}. Keep the commoner ones."
        )
    number_of, flags = {name: number for number, name in enumerate(names)}, np.zeros((len(lists), len(names)), np.int8)
    for row, items in zip(flags, lists, strict=True):
        numbers = [number_of[name] for name in items or () if name in number_of]
        row[numbers] = 1
        if items is None or (items and not numbers):
            row[:] = -1
    new = [name for name in found if name not in number_of]
    return flags[codes], names, [f"labels that training never saw, left out: {listed(new)}"] if new else []


def _distinct_lists(column: Column, hints: Hints) -> tuple[list[list[str] | None], np.ndarray]:
    """The names in each distinct cell, or None where it says nothing, and each row's position among those cells."""
    lists: list[list[str] | None]
    if column.is_nested:
        cells, codes = column.values.to_pylist(), np.arange(len(column.rows))
        lists = [None if cell is None else [str(item) for item in cell if item is not None] for cell in cells]
    else:
        encoded = column.wording().dictionary_encode()
        cells, codes = encoded.dictionary.to_pylist(), np.asarray(encoded.indices)
        stated = {str(value).lower() for value in hints.get("unlabelled", [*hints.get("na", ()), *NO_LABEL])}
        cells = [None if not cell or cell.lower() in stated else cell for cell in cells]
        separator = _separator([cell for cell in cells if cell and not LIST.fullmatch(cell)])
        lists = [cell and _items(cell, separator) for cell in cells]
    lists = [items and [plain_name(item.strip()) for item in items if item.strip()] for items in lists]
    filled = [items for items in lists if items is not None]
    if len(set(map(len, filled))) == 1 and len(filled[0]) > 1 and {i for items in filled for i in items} <= {"0", "1"}:
        lists = [items and [str(place) for place, flag in enumerate(items) if flag == "1"] for items in lists]
    return lists, codes


def _items(cell: str, separator: str) -> list[str]:
    if not LIST.fullmatch(cell):
        return re.split(separator, cell)
    inside = cell.removeprefix("c")[1:-1]
    if re.match(r"""\s*['"]""", inside):
        return ["".join(found) for found in _QUOTED.findall(inside)]
    return re.split(
        r"[,;|]" if re.search(r"[,;|]", inside) else r"\s" if re.fullmatch(r"[\d\s.]*", inside) else ",", inside
    )


def _separator(cells: Sequence[str]) -> str:
    """A mark that names hold too separates only if it parts some cell into numbers, or into names that stand alone."""
    for separator in _ONLY_IN_LISTS:
        if any(re.search(separator, cell) for cell in cells):
            return separator
    alone = set(cells)
    for separator in _ALSO_IN_NAMES:
        for parts in ([part.strip() for part in re.split(separator, cell)] for cell in cells):
            if len(parts) > 1 and all(part in alone or plain_name(part).isdecimal() for part in parts):
                return separator
    return _ONLY_IN_LISTS[0]
