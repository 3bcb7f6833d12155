"""Telling a column of several labels, or of measurements, from one of classes."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

LIST = re.compile(r"\[.*\]|\{.*\}|c?\(.*\)", re.DOTALL)
_ONLY_IN_LISTS = r"[;|\n\t]|,(?! )"
_ALSO_IN_NAMES = (r"[,;|/+&]|\band\b", r"[\s,;|]")
_MOSTLY_IN_NAMES = r"[-_:\\~^#]"
_AMOUNT = re.compile(
    r"[-+−]?[$€£¥]? ?(?P<digits>[.,]?\d[\d.,'’ ]*?)(?P<power>e[-+]?\d+)? ?(?P<unit>[^\d\s.,]{0,8})", re.I
)
_AMOUNT_WORDS = {"age", "amount", "cost", "count", "days", "income", "price", "rating", "salary", "score", "total"}
_CLASS_WORDS = {"category", "class", "cluster", "code", "community", "group", "id", "type"}
_MANY = 20


def with_several_labels(values: Sequence[str]) -> list[int]:
    """The positions of the values that list labels. A separator alone shows nothing: `Arts, Music` may be a class."""
    listed = all(LIST.fullmatch(value) for value in values)
    bare = [re.sub(r"^c(?=\()|[][(){}'\"]", " ", value) if listed else value for value in values]
    items = _parts(bare, r"[\s,;|]")
    flags = [[bool(re.fullmatch(r"1(\.0*)?", part)) for part in row] for row in items]
    if len(set(map(len, items))) == 1 and all(re.fullmatch(r"[01](\.0*)?", part) for row in items for part in row):
        return [at for at, row in enumerate(flags) if sum(row) > 1]

    found = set()
    if listed and not all(len(row) == 2 for row in items):  # pairs may be ranges, such as [0, 10]
        found |= {at for at, value in enumerate(values) if re.search(r""",\s*[^\s)]|['"\d]\s+['"\d]""", _masked(value))}
    for separator in (_ONLY_IN_LISTS, *_ALSO_IN_NAMES, _MOSTLY_IN_NAMES):
        rows = _parts(bare, separator)
        alone = {row[0] for row in rows if len(row) == 1}
        places = defaultdict(set)
        for row in rows:
            for place, part in enumerate(row):
                places[part].add(place)
        # A level of a hierarchy, as in Books|Fiction, keeps its place. A label moves about, or stands alone.
        moving = {part for part in places if len(places[part]) > 1}
        labels = alone if separator == _MOSTLY_IN_NAMES else alone | moving
        enough = any if separator == _ONLY_IN_LISTS else all
        found |= {at for at, row in enumerate(rows) if len(set(row)) > 1 and enough(part in labels for part in row)}
    return sorted(found)


def extending_another(values: Sequence[str]) -> list[str]:
    """Those with a part that also stands alone, as `park, big` beside `park`: several labels, or a subclass."""
    alone, rows = set(values), _parts(values, _ALSO_IN_NAMES[0])
    return [value for value, row in zip(values, rows, strict=True) if len(row) > 1 and alone.intersection(row)]


def is_plainly_a_list(value: str) -> bool:
    """Of a value that lists labels, whether no class would be named so."""
    return bool(LIST.fullmatch(value) or re.search(_ONLY_IN_LISTS, value))


def _masked(value: str) -> str:
    return re.sub(r"'[^']*'|\"[^\"]*\"", "''", value)


def _parts(values: Sequence[str], separator: str) -> list[list[str]]:
    return [[part.strip() for part in re.split(separator, value) if part.strip()] for value in values]


def with_amounts(name: str, values: Sequence[str], counts: np.ndarray) -> list[int]:
    """The positions of the values that show a measurement. `counts` are their numbers of nodes."""
    amounts = {at: match for at, value in enumerate(values) if (match := _AMOUNT.fullmatch(value))}
    if len(amounts) < 3 or counts[list(amounts)].sum() < 0.8 * counts.sum():
        return []
    digits = {at: match["digits"] for at, match in amounts.items()}
    if any(re.match(r"0\d|\d+\.\d{1,2}\.", text) for text in digits.values()):
        return []  # codes, such as 01 or 1.2.3
    if decimals := [at for at in amounts if amounts[at]["power"] or re.search(r"[.,]\d*[1-9]", digits[at])]:
        return decimals

    if len({match["unit"] for match in amounts.values()}) > 2:
        return []  # names, such as 3A and 3B
    words = {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+", name)}
    if words & _CLASS_WORDS or len(amounts) <= (_MANY // 2 if words & _AMOUNT_WORDS else _MANY):
        return []
    numbers = np.array([float(re.sub(r"[.,]0{1,2}$|\D", "", text) or 0) for text in digits.values()])
    numbered = numbers.min() <= 1 and numbers.max() < 1.25 * len(numbers) == 1.25 * len(set(numbers))
    if numbered and not words & _AMOUNT_WORDS and not _is_smooth(counts[list(amounts)][numbers.argsort()]):
        return []
    return list(amounts)


def _is_smooth(counts: np.ndarray) -> bool:
    """Neighbouring amounts are about as common as each other. Classes are not, unless numbered by their size."""
    steps = np.diff(np.log(counts))
    by_size = (steps <= 0).all() or (steps >= 0).all()
    return not by_size and bool(np.mean(steps**2) < 0.6 * np.var(np.log(counts)))  # at random, the factor is 2
