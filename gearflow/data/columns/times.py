"""The values by which nodes can be ordered or grouped for a split, and the columns that plainly date events."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns.column import Column, Hints
from gearflow.data.columns.encodings import category_codes, category_text
from gearflow.data.columns.numbers import as_days, as_numbers
from gearflow.errors import InputError

_PERIOD = r"(?i)^(?P<year>(?:19|20)\d\d)[- ]?[-/QWM](?P<part>\d\d?)$"
_NO_EVENT = re.compile(
    r"birth|born|\bdob\b|\bb ?day|geburt|geboren|naissance|nacimiento|nascimento|nascita|founded|founding|established"
    r"|incorporat|\bbuilt|expir|\bdue\b|deadline|\buntil\b|death|\bdied"
)
_CLOCK = re.compile(r"time|epoch|unix|\b(ts|utc)\b")
_DAY = re.compile(r"date|\b(day|created|posted|published|opened|ordered|joined|sent|at|on)\b")
_STEP = re.compile(r"time ?(step|stamp)|(publication|published|pub) ?year|year (of )?(publication|published)")
_UNIX_SECONDS = 3e8, 4.2e9  # 1979 to 2103
_SPREADSHEET_DAYS = 30_000, 55_000  # 1982 to 2050


def split_values(column: Column, hints: Hints) -> tuple[np.ndarray, str]:
    """A number or NaN for each cell, and their kind: `number`, `date`, `period` or `category`, which has no order."""
    for kind, read in (("number", as_numbers), ("date", as_days)):
        with suppress(InputError):
            values, strays = read(column, hints)
            if not strays.any():
                return values, kind
    text = category_text(column, hints)
    if pc.all(pc.match_substring_regex(text, _PERIOD)).as_py():
        parts = pc.extract_regex(text, _PERIOD)
        year, part = (pc.struct_field(parts, name).cast(pa.float64()) for name in ("year", "part"))
        return pc.add(pc.multiply(year, 100), part).to_numpy(zero_copy_only=False), "period"
    return category_codes(text), "category"


def dates_events(name: str, values: np.ndarray, kind: str) -> bool:
    """Whether a column says when each labelled node happened. `values` are theirs."""
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    evident = kind in ("date", "period") or _STEP.search(words)
    if kind == "category" or _NO_EVENT.search(words) or not (evident or _CLOCK.search(words) or _DAY.search(words)):
        return False
    known = values[~np.isnan(values)]
    if len(known) < 0.9 * len(values) or len(np.unique(known)) < 3:
        return False
    if evident:
        return True
    low, high = known.min(), known.max()
    if _DAY.search(words) and _SPREADSHEET_DAYS[0] < low and high < _SPREADSHEET_DAYS[1]:
        return True
    in_unix_time = any(_UNIX_SECONDS[0] < low / unit and high / unit < _UNIX_SECONDS[1] for unit in (1, 1e3, 1e6, 1e9))
    return in_unix_time or bool(low > 19_000_000 and high < 21_000_000 and (known % 100 <= 31).all())  # 20240131
