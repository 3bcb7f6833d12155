"""Turning one column into features."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from gearflow.data.columns.column import Column, Hints, first
from gearflow.data.columns.lists import Lists, as_lists
from gearflow.data.columns.numbers import NO_VALUE, as_days, as_numbers, require_finite
from gearflow.data.columns.text import is_free_text, word_counts
from gearflow.data.graph import numbered
from gearflow.data.matrices import Matrix, stored
from gearflow.data.on_disk import changed, summed
from gearflow.errors import InputError

MOST_INDICES = 1_000_000

Encoding = dict[str, Any]
"""How a column is read: its `kind`, with its `categories` or its `width`."""


@dataclass(frozen=True)
class Block:
    """The features of one column."""

    encoding: Encoding
    matrix: Matrix
    names: list[str]
    single: np.ndarray | None = None
    """Where a cell holds one value: a number for it, or NaN."""
    empty: np.ndarray | None = None
    """Where a cell makes many features: flags for the empty cells, whose rows of `matrix` are zero and not NaN."""
    unknown: list[str] = field(default_factory=list)
    """The cells with a category that an older version of the column lacked."""

    @property
    def gaps(self) -> np.ndarray:
        """Flags the nodes that lack any of these features."""
        marked = np.isnan(self.matrix @ np.ones(self.matrix.shape[1], np.float32))
        return marked if self.empty is None else marked | self.empty


def encode(column: Column, hints: Hints, categorical: bool, kept: bool) -> Block:
    """Read a column as the first kind that fits all its cells. Names make features only if the column is `kept`."""
    if column.is_matrix:
        return _matrix(column)
    if column.is_nested:
        return _listed(column, _require_lists(column, hints), hints, categorical)
    numbers, strays = as_numbers(column, hints) if not categorical else (np.empty(0), np.ones(1, bool))
    if not strays.any():
        return _category(column, hints, kept) if _has_leading_zeros(column) else _number(column, numbers, "number")
    lists = as_lists(column, hints)
    if lists is not None and (lists.lengths.max() > 1 or pc.any(pc.starts_with(column.text(), "[")).as_py()):
        return _listed(column, lists, hints, categorical)
    if categorical:
        return _category(column, hints, kept)
    # Beside a third word, yes and no are words too.
    if (np.isfinite(numbers) & np.asarray(pc.match_substring_regex(column.text(), r"\d"))).sum() > strays.sum():
        raise _stray(column, strays, "number")
    days, strays = as_days(column, hints)
    if np.isfinite(days).sum() > strays.sum():
        if strays.any():
            raise _stray(column, strays, "date")
        return _number(column, days, "date")
    bracketed = np.asarray(pc.match_substring_regex(column.text(), r"^\[[-+\d\s.,eE]*\]$"))
    if 2 * bracketed.sum() > strays.sum():
        raise _stray(column, strays & ~bracketed, "list")
    text = category_text(column, hints)
    if is_free_text(text, is_names(category_codes(text))):
        return free_text(column, hints)
    return _category(column, hints, kept)


def encode_as(column: Column, hints: Hints, known: Encoding) -> Block:
    """Read a column as an older version of it was read. Categories and indices that are new count for nothing."""
    kind = known["kind"]
    if kind in ("number", "date"):
        numbers, strays = (as_numbers if kind == "number" else as_days)(column, hints)
        if strays.any():
            raise column.error(strays.argmax(), f"is not a {kind}, as this column's values were in training.")
        return _number(column, numbers, kind)
    if kind == "category":
        return _category(column, hints, categories=known["categories"])
    if kind == "text":
        return free_text(column, hints, known["categories"])
    if column.is_matrix:
        block = _matrix(column)
    elif kind == "words":
        return _words(column, _require_lists(column, hints), known["categories"])
    else:
        read = _indices if kind == "indices" else _vectors
        block = read(column, _require_lists(column, hints), hints, known["width"])
    if len(block.names) != known["width"]:
        raise InputError(
            f"{column.path} has {len(block.names)} features, and the model was trained on {known['width']}."
        )
    return block


def _stray(column: Column, strays: np.ndarray, kind: str) -> InputError:
    fix = "Mend it, list it under `na`, or list the column under `categorical` or `ignore`."
    return column.error(strays.argmax(), f"is not a {kind}, as most of the column's values are. {fix}")


def _has_leading_zeros(column: Column) -> bool:
    """Postal codes and the like: 007 is a name, not an amount."""
    return pa.types.is_string(column.values.type) and pc.any(pc.match_substring_regex(column.values, r"^0\d+$")).as_py()


def _number(column: Column, numbers: np.ndarray, kind: str) -> Block:
    require_finite(column, numbers)
    return Block({"kind": kind}, numbers.astype(np.float32)[:, None], [column.name], single=numbers)


def _matrix(column: Column) -> Block:
    matrix = column.values
    with np.errstate(over="ignore"):
        is_dense = isinstance(matrix, np.ndarray)
        matrix = changed(matrix, lambda x: x.astype(np.float32)) if is_dense else matrix.astype(np.float32)
    if summed(stored(matrix), lambda values: np.isinf(values).sum()):
        row, at = (int(places[0]) for places in (abs(matrix) == np.inf).nonzero())
        raise InputError(
            f"{column.path}, {column.name}[{column.rows[row]}, {at}]: {column.values[row, at]} is infinite, or too "
            "large. Write NaN for a missing feature."
        )
    width = matrix.shape[1]
    return Block({"kind": "vector", "width": width}, matrix, numbered(width, f"{column.name} "))


def category_text(column: Column, hints: Hints) -> pa.Array:
    """The cells, null where they say that there is no value."""
    text = column.wording()
    no_value = pa.array(["", *(str(value).lower() for value in hints.get("na", NO_VALUE))])
    return pc.if_else(pc.is_in(pc.utf8_lower(text), no_value), None, text)


def category_codes(text: pa.Array) -> np.ndarray:
    """Numbers the values in the order in which they first occur, so their spelling does not matter."""
    return text.dictionary_encode().indices.cast(pa.float64()).to_numpy(zero_copy_only=False)


def _category(column: Column, hints: Hints, kept: bool = True, categories: list[str] | None = None) -> Block:
    text = category_text(column, hints)
    if categories is None and pc.all(pc.match_substring_regex(text, r"^-?\d+([.,]0+)?$")).as_py():
        text = _without_point(text)
    codes = category_codes(text)
    if categories is None:
        categories = _different(text) if kept or not is_names(codes) else []
    known = pa.array(categories, pa.string())
    found = pc.index_in(text, known)
    if categories and found.null_count > text.null_count:
        found = pc.coalesce(found, pc.index_in(_without_point(text), _without_point(known)))
    places = np.asarray(found.fill_null(-1))
    owner = np.flatnonzero(places >= 0)
    matrix = _flags(owner, places[owner], (len(codes), len(categories)))
    names = [f"{column.name}={category}" for category in categories]
    unknown = text.filter(places < 0).drop_null().to_pylist() if categories else []
    return Block({"kind": "category", "categories": categories}, matrix, names, codes, np.isnan(codes), unknown)


def _without_point(text: pa.Array) -> pa.Array:
    """A data frame writes 2 as 2.0 once a cell of its column is empty."""
    return pc.replace_substring_regex(text, r"^(-?\d+)[.,]0+$", r"\1")


def free_text(column: Column, hints: Hints, vocabulary: list[str] | None = None) -> Block:
    """An empty cell is a text without words, and no gap."""
    counts, words = word_counts(category_text(column, hints), vocabulary)
    return Block({"kind": "text", "categories": words}, counts, [f"{column.name}={word}" for word in words])


def is_names(codes: np.ndarray) -> bool:
    """Whether so few values repeat that the column tells nodes apart, and says nothing of them."""
    values = codes[~np.isnan(codes)]
    distinct = len(np.unique(values))
    return distinct == len(values) > 2 or distinct > max(20, len(values) / 2)


def _different(text: pa.Array) -> list[str]:
    return sorted(text.drop_null().unique().to_pylist())


def _require_lists(column: Column, hints: Hints) -> Lists:
    lists = as_lists(column, hints)
    if lists is None:
        raise InputError(f"{column.path}: column '{column.name}' does not hold flat lists. Mend it, or `ignore` it.")
    return lists


def _listed(column: Column, lists: Lists, hints: Hints, categorical: bool) -> Block:
    numbers, strays = as_numbers(lists.items, hints)
    if 2 * strays.sum() > len(strays):
        return _words(column, lists)
    if strays.any():
        raise _stray(lists.items, strays, "number")
    lengths = lists.lengths[~lists.absent]
    usual = int(np.bincount(lengths, minlength=1).argmax())
    whole = ((numbers >= 0) & (numbers == np.floor(numbers))).all()
    # Flags such as [0, 1, 1, 0] are a vector even where one is cut short: indices seldom repeat.
    repeats = len(np.unique(numbers)) < usual
    if categorical or (whole and not repeats and (lengths != usual).any()):
        return _indices(column, lists, hints)
    return _vectors(column, lists, hints, usual)


def _vectors(column: Column, lists: Lists, hints: Hints, width: int) -> Block:
    lengths = lists.lengths
    if (position := first((lengths != width) & (lengths > 0))) is not None:
        raise column.error(position, f"has {lengths[position]} numbers, where the other vectors have {width}.")
    numbers, strays = as_numbers(lists.items, hints)
    if strays.any():
        raise _stray(lists.items, strays, "number")
    require_finite(lists.items, numbers)
    places = np.tile(np.arange(width, dtype=np.int32), np.count_nonzero(lengths))
    matrix = csr_array((numbers.astype(np.float32), places, np.append(0, lengths.cumsum())), (len(lengths), width))
    return Block({"kind": "vector", "width": width}, matrix, numbered(width, f"{column.name} "), empty=lengths == 0)


def _indices(column: Column, lists: Lists, hints: Hints, width: int | None = None) -> Block:
    indices, _ = as_numbers(lists.items, hints)
    if (position := first(~((indices >= 0) & (indices < MOST_INDICES) & (indices == np.floor(indices))))) is not None:
        raise lists.items.error(position, f"is not a whole number from 0 to {MOST_INDICES - 1:,}, as an index must be.")
    width = int(indices.max(initial=-1)) + 1 if width is None else width
    known = indices < width
    matrix = _flags(lists.owner[known], indices[known].astype(np.int32), (len(lists.absent), width))
    return Block({"kind": "indices", "width": width}, matrix, numbered(width, f"{column.name} "), empty=lists.absent)


def _words(column: Column, lists: Lists, categories: list[str] | None = None) -> Block:
    words = lists.items.text()
    categories = _different(words) if categories is None else categories
    places = np.asarray(pc.index_in(words, pa.array(categories, pa.string())).fill_null(-1))
    matrix = _flags(lists.owner[places >= 0], places[places >= 0], (len(lists.absent), len(categories)))
    names = [f"{column.name}={word}" for word in categories]
    return Block({"kind": "words", "categories": categories}, matrix, names, empty=lists.absent)


def _flags(owner: np.ndarray, places: np.ndarray, shape: tuple[int, int]) -> csr_array:
    """1 at each (owner, place), however often it is listed."""
    flags = csr_array((np.ones(len(owner), np.float32), (owner, places)), shape=shape)
    flags.data[:] = 1
    return flags
