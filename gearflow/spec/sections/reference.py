"""Reading a CSV file of published values."""

import csv
import io
import math
import re
from collections.abc import Callable, Collection, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any

from gearflow.catalogue.report_keys import GRAPH_FACTS, SHARES, VALUES, plain
from gearflow.common.suggestions import did_you_mean
from gearflow.errors import InputError

COLUMNS = ("source", "dataset", "model", "value", "mean", "std", "note")
"""Any other column is an option, and narrows a row to the cells with that setting."""

MAX_BYTES = 1_000_000
_LEAST_STD_IN_POINTS = 0.1  # a smaller one beside a percentage may well be a share
_WORDS = {"true": True, "false": False, "null": None}


def read_reference(
    path: Path,
    options: Collection[str],
    values: Collection[str] = VALUES,
    usual: Callable[[str], str] = lambda dataset: "test_accuracy",
) -> list[dict[str, Any]]:
    """Each row as {source, value, mean, std, where}, with `where` naming the dataset, the model and any options.

    A row without a value is about its dataset's `usual` one.
    """
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is over {MAX_BYTES // 1_000_000} MB. Keep only the rows that this study needs.")
        text = path.read_text(encoding="utf-8-sig")
        (_, header), *rows = _records(text) or [(1, [])]
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror}). Its path starts at the spec's folder.") from error
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not UTF-8 CSV ({error}). Save it as CSV UTF-8.") from error
    header = [name.lower() for name in header]
    _check_header(path, header, options)
    if not rows:
        raise InputError(f"{path} has no rows under its header. Add some, or remove `reference`.")
    checked = []
    for line, fields in rows:
        try:
            filled = {name: field for name, field in zip_longest(header, fields, fillvalue="") if field}
            checked.append(_row({"value": usual(filled.get("dataset", "")), **filled}, options, values))
        except ValueError as error:
            raise InputError(f"{path}:{line}: {error}.") from error
    return checked


def _records(text: str) -> list[tuple[int, list[str]]]:
    """The rows from the header on, with their line numbers. Titles, comments and empty rows are passed over."""
    found = re.search(r"(?im)^(?!#)(?=.*\bdataset\b)(?=.*\bmean\b).*?([,;\t|])", text)
    if not found:
        return []
    skipped = text.count("\n", 0, found.start())
    reader = csv.reader(io.StringIO(text[found.start() :]), delimiter=found[1], skipinitialspace=True, strict=True)
    rows = [(skipped + reader.line_num, [" ".join(field.split()) for field in fields]) for fields in reader]
    return [(line, fields) for line, fields in rows if any(fields) and not fields[0].startswith("#")]


def _check_header(path: Path, header: list[str], options: Collection[str]) -> None:
    if not {"dataset", "mean"} <= set(header):
        raise InputError(f"{path} needs a header with at least `dataset` and `mean`, as in `dataset,model,mean,std`.")
    known = [*COLUMNS, *options]
    for name in filter(None, header):
        if header.count(name) > 1:
            raise InputError(f"{path} has two columns called `{name}`. Remove one.")
        if name not in known:
            fix = did_you_mean(name, known) or "Call it `note` to have it ignored."
            raise InputError(f"{path}: column `{name}` is neither an option nor one of {', '.join(COLUMNS)}. {fix}")


def _row(fields: Mapping[str, str], options: Collection[str], values: Collection[str]) -> dict[str, Any]:
    if "" in fields:
        raise ValueError("there is a value outside the named columns. Write decimals with a point")
    value = fields["value"]
    if value not in (*values, *GRAPH_FACTS, *(f"{option}_chosen" for option in options)):
        raise ValueError(f"`{value}` is not a measured value, a graph's statistic or OPTION_chosen")
    for name in ("dataset", "mean") if value in GRAPH_FACTS else ("dataset", "model", "mean"):
        if name not in fields:
            raise ValueError(f"`{name}` is empty. Fill it in, or remove the row")
    numbers = {name: _number(fields[name]) for name in ("mean", "std") if name in fields}
    for name, number in numbers.items():
        if number is None or (name == "std" and number < 0):
            raise ValueError(f"`{name}` is `{fields[name]}`. Write a plain number, such as 0.815")
        if value in SHARES and not 0 <= number <= 1:
            raise ValueError(
                f"{value} lies in [0, 1], but `{name}` is {fields[name]}. Write 81.5% or 0.815, or name another `value`"
            )
        if value in GRAPH_FACTS and not number.is_integer():
            raise ValueError(f"{value} is a whole number, but `{name}` is {fields[name]}. Write it without separators")
    if "%" in fields["mean"] and "%" not in fields.get("std", "%") and (numbers["std"] or 0) >= _LEAST_STD_IN_POINTS:
        raise ValueError(f"`mean` is in percent and `std` is not. If that is in points too, write {fields['std']}%")
    where = {name: fields[name] for name in ("dataset", "model") if name in fields}
    where |= {name: _setting(text) for name, text in fields.items() if name not in COLUMNS}
    if "split" in where:
        where["split"] = _split(fields["split"])
    return {"source": fields.get("source", ""), "value": value, "std": None, **numbers, "where": where}


def _number(text: str) -> float | None:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError(f"`{text}` may have a decimal comma or a thousands separator. Write it without a comma")
    try:
        number = float(text.replace(",", ".").replace("%", "e-2").replace(" e", "e"))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _split(text: str) -> str:
    """A split as reports name it, whether it is written so or as in a spec. Other words name some other split."""
    parts = [re.fullmatch(r"\s*(\w+)(?::\s*|\s+)(\S.*?)\s*", part) for part in text.strip("{}").split(",")]
    return plain({part[1]: _setting(part[2]) for part in parts if part}) if all(parts) else text


def _setting(text: str) -> Any:
    number = _number(text)
    if number is None:
        return _WORDS.get(text.lower(), plain(text))
    return int(number) if number.is_integer() else number
