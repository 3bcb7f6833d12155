"""Columns of a user's file, which remember where each value stood so that a refusal can point at it."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.common.suggestions import did_you_mean
from gearflow.errors import InputError

Hints = Mapping[str, Any]
"""What a dataset's entry in the spec states."""

_TYPED = re.compile(
    r"(?<=.):(id(\(.*\))?|(int|long|float|double|boolean|byte|short|char|string|(local)?(date|time|datetime))(\[\])?)$",
    re.IGNORECASE,
)
_YAML_WORDS = ("true", "false", "null", "yes", "no", "on", "off")


class Ambiguous(InputError):
    """The data allows several readings. `likeliest` holds the keys that a new spec would start from."""

    def __init__(self, message: str, likeliest: Hints) -> None:
        super().__init__(message)
        self.likeliest = likeliest


def undecided(message: str, likeliest: Hints | None) -> InputError:
    """The refusal of data with several readings, of which perhaps none is the likeliest."""
    return Ambiguous(message, likeliest) if likeliest else InputError(message)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: Any
    """An Arrow array, or a whole feature matrix."""
    path: Path
    rows: np.ndarray
    """The number that each value's row has in the file."""
    unit: str = "row"
    decimal: str | None = None
    """The decimal mark that the file's other cells show, if they do."""
    semicolons: bool = False
    number: int | None = None
    """Its place in the table, from 1."""

    @property
    def is_matrix(self) -> bool:
        return not isinstance(self.values, pa.Array)

    @property
    def is_nested(self) -> bool:
        return self.is_matrix or pa.types.is_nested(self.values.type)

    def text(self) -> pa.Array:
        """The values as text, empty where there is none."""
        values = self.values
        if self.is_nested:
            raise InputError(f"{self.path}: column '{self.name}' holds lists, where one value for each row is needed.")
        if pa.types.is_floating(values.type):
            values = values.cast(pa.float32()) if pa.types.is_float16(values.type) else values
            values = pc.if_else(pc.is_nan(values), None, values)
            if pc.all(pc.and_(pc.equal(values, pc.floor(values)), pc.less(pc.abs(values), 2.0**53))).as_py():
                values = values.cast(pa.int64())  # data frames store whole numbers as floats once one is missing
        try:
            return values.cast(pa.string()).fill_null("")
        except pa.ArrowException as error:
            raise InputError(
                f"{self.path}: column '{self.name}' holds neither text nor numbers. `ignore` it."
            ) from error

    def wording(self) -> pa.Array:
        """The text with accents and no-break spaces spelt one way, so that what looks alike is alike."""
        text = self.text()
        if pc.all(pc.string_is_ascii(text)).as_py():
            return text
        encoded = text.dictionary_encode()
        spelt = [unicodedata.normalize("NFC", value).replace("\xa0", " ") for value in encoded.dictionary.to_pylist()]
        return pa.array(spelt, pa.string()).take(encoded.indices)

    def take(self, positions: np.ndarray) -> "Column":
        """The values at these positions, and none where a position is -1."""
        return replace(
            self, values=self.values.take(pa.array(positions, mask=positions < 0)), rows=self.rows[positions]
        )

    def sample(self, most: int) -> pa.Array:
        """The text of evenly spaced rows."""
        return self.take(np.arange(0, len(self.rows), len(self.rows) // most + 1)).text()

    def place(self, position: int) -> str:
        return f"{self.path}, {self.unit} {self.rows[position]}, column '{self.name}'"

    def error(self, position: int | np.integer, problem: str) -> InputError:
        """The refusal of one value, as in "nodes.csv, row 7, column 'age': 'inf' is infinite."."""
        return InputError(f"{self.place(int(position))}: {shown(self.values[int(position)].as_py())} {problem}")


@dataclass
class Table:
    path: Path
    columns: list[Column]
    has_header: bool = True
    notes: list[str] = field(default_factory=list)
    two_kinds: bool = False
    """The file says that its edges join two kinds of node."""

    def __len__(self) -> int:
        return len(self.columns[0].rows)

    def without(self, flags: np.ndarray, what: str) -> "Table":
        """The table less the flagged rows, with a note that says what they were."""
        if not flags.any():
            return self
        if flags.all():
            raise InputError(f"{self.path} holds only {what}. Export it again.")
        columns = [column.take(np.flatnonzero(~flags)) for column in self.columns]
        return replace(self, columns=columns, notes=[*self.notes, f"{what} skipped: {flags.sum():,}"])


def word(name: str) -> str:
    """A name without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def untyped(name: str) -> str:
    """A name without the type that Neo4j writes after it, as in `age:int` and `person:ID(People)`."""
    return _TYPED.sub("", name)


def setting(key: str, value: Any) -> str:
    """A key and its value, as they would stand in a spec."""
    text = str(value)
    is_plain = re.fullmatch(r"[^\W\d][\w -]*\w|[^\W\d]|[1-9]\d*", text) and text.lower() not in _YAML_WORDS
    return f"`{key}: {text if is_plain else json.dumps(text, ensure_ascii=False)}`"


def shown(value: Any) -> str:
    text = "" if value is None else str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(names: Iterable[str], most: int = 8) -> str:
    quoted = [shown(name) for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most:,} more" if len(quoted) > most else "")


def first(flags: Any) -> int | None:
    """The position of the first true flag."""
    flags = np.asarray(flags)
    return int(flags.argmax()) if flags.any() else None


def called(columns: Sequence[Column], words: Collection[str]) -> Column | None:
    """The column whose name comes first in `words`."""
    by_word = {word(untyped(column.name)): column for column in reversed(columns)}
    return next((by_word[name] for name in words if name in by_word), None)


def stated(columns: Sequence[Column], key: str, name: Any, path: Path) -> Column:
    """The column that the spec names under `key`: by its name in any letter case, or by its number."""
    name = str(name).strip()
    by_number = {str(column.number): column for column in reversed(columns) if column.number}
    loosely = {untyped(column.name).casefold(): column for column in reversed(columns)}
    loosely |= {column.name.casefold(): column for column in reversed(columns)}
    if column := {column.name: column for column in columns}.get(name) or (by_number | loosely).get(name.casefold()):
        return column
    names_here = [column.name for column in columns]
    advice = did_you_mean(name, names_here) or f"The columns are {listed(names_here)}."
    raise InputError(f"{path} has no column '{name}', which the spec gives as `{key}`. {advice}")


def unmentioned(columns: Sequence[Column], hints: Hints) -> list[Column]:
    """Those of the columns that no key of the spec names."""
    values = (value if isinstance(value, list) else [value] for value in hints.values())
    said = {str(name).casefold() for names in values for name in names}
    return [c for c in columns if not said & {c.name.casefold(), untyped(c.name).casefold(), str(c.number)}]


def distinct_names(names: Iterable[str]) -> list[str]:
    """Number the columns that have no name, and those that repeat one."""
    seen: Counter[str] = Counter()
    result = []
    for number, name in enumerate(names, 1):
        name = name.strip() or f"column {number}"
        seen[name] += 1
        result.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return result


def from_records(path: Path, unit: str, keys: Mapping[str, Sequence], records: Sequence[Mapping[str, Any]]) -> Table:
    """A table of text from the `keys` columns and one mapping a row. Lists are written as JSON."""
    names = list(dict.fromkeys(name for record in records for name in record))
    cells = [*keys.values(), *([record.get(name) for record in records] for name in names)]
    rows = np.arange(1, len(records) + 1)
    return Table(
        path,
        [
            Column(name, pa.array(map(as_text, values), pa.string()), path, rows, unit, decimal=".")
            for name, values in zip(distinct_names([*keys, *names]), cells, strict=True)
        ],
    )


def as_text(value: Any) -> str:
    if type(value) is int or (type(value) is float and math.isfinite(value)):
        return repr(value)  # as JSON writes it, in a tenth of the time
    return "" if value is None else value.strip() if isinstance(value, str) else json.dumps(value)
