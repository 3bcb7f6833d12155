"""The kinds of value that options take. Each one checks a value, describes itself and gives its JSON Schema."""

import json
import math
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from gearflow.common.suggestions import did_you_mean, suggest
from gearflow.common.text import either, shown, spell

IN_PACKAGE = r"[^\W\d]\w*(\.[^\W\d]\w*)*:[^\W\d]\w*"
PLUG_IN = rf"^([^\x00\n]+\.py:[^\W\d]\w*|{IN_PACKAGE})$"
PYG_CLASS = r"^[A-Z][A-Za-z0-9]*$"
KNOWN_AS = {"gpu": "cuda", "edges": "links", "link-prediction": "links", "regression": "number", "multilabel": "multi"}
"""What people know a choice as from elsewhere."""


def is_pyg_name(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch(PYG_CLASS, value) is not None


class Invalid(ValueError):
    """What is wrong with a value, worded to follow the option's name."""


class Kind(ABC):
    @abstractmethod
    def check(self, value: Any) -> Any:
        """The value in its one canonical form, so that `0` and `0.0` name the same run."""

    @abstractmethod
    def describe(self) -> str: ...

    @abstractmethod
    def schema(self) -> dict[str, Any]: ...

    def refusal(self, value: Any, fix: str = "") -> Invalid:
        if isinstance(value, str) and "," in value:
            fix = "Write several values as `[a, b]`, and decimals with a point."
        return Invalid(f"must be {self.describe()}, not {shown(value)}. {fix}".strip())


@dataclass(frozen=True)
class Number(Kind):
    low: float = -math.inf
    high: float = math.inf
    whole: bool = False
    open_low: bool = False
    open_high: bool = False
    also: tuple[str | None, ...] = ()
    """Words, or null, that may stand in place of a number."""

    def check(self, value: Any) -> Any:
        if value in self.also:
            return value
        if isinstance(value, bool) or not isinstance(value, int | float) or not self._holds(value):
            raise self.refusal(value, self._fix(value))
        return int(value) if self.whole else float(value) + 0.0  # adding zero turns -0.0 into 0.0

    def _holds(self, value: float) -> bool:
        above = value > self.low if self.open_low else value >= self.low
        below = value < self.high if self.open_high else value <= self.high
        return math.isfinite(value) and above and below and (not self.whole or value == int(value))

    def _fix(self, value: Any) -> str:
        percent = value.endswith("%") if isinstance(value, str) else isinstance(value, int) and 1 < value <= 100
        if self.high == 1 and percent:
            return "Write a share: 0.5 is 50%."
        if isinstance(value, str) and re.fullmatch(r"[-+]?[0-9][0-9_ .eE+-]*", value):
            return "Write it without quotes or separators."
        return ""

    def describe(self) -> str:
        if self.whole:
            text = f"a whole number from {self.low:,} to {self.high:,}"
        elif self.high < math.inf:
            text = f"a number in {'(' if self.open_low else '['}{self.low}, {self.high}{')' if self.open_high else ']'}"
        elif self.low > -math.inf:
            text = f"a number above {self.low}" if self.open_low else f"a number from {self.low} up"
        else:
            text = "a number"
        return either([text, *self.also])

    def schema(self) -> dict[str, Any]:
        number: dict[str, Any] = {"type": "integer" if self.whole else "number"}
        if self.low > -math.inf:
            number["exclusiveMinimum" if self.open_low else "minimum"] = self.low
        if self.high < math.inf:
            number["exclusiveMaximum" if self.open_high else "maximum"] = self.high
        return {"anyOf": [number, {"enum": list(self.also)}]} if self.also else number


@dataclass(frozen=True)
class Choice(Kind):
    words: tuple[str, ...]
    plug_in: bool = False
    """Whether `file.py:Class` may stand in place of a word."""
    pyg: bool = False
    """Whether the name of a PyG layer may."""
    widened_by: str = ""
    """An option whose items add their names to the words. Only the whole spec says what those are."""

    def check(self, value: Any) -> Any:
        if not isinstance(value, str):
            raise self.refusal(value, "Write `none`." if value in (None, False) and "none" in self.words else "")
        if value in self.words or any(re.fullmatch(pattern, value) for pattern in self._patterns()):
            return value
        meant = KNOWN_AS.get(value.casefold(), "")
        raise self.refusal(value, did_you_mean(meant if meant in self.words else value, self.words))

    def _patterns(self) -> list[str]:
        return list(self._other_forms().values())

    def describe(self) -> str:
        added = [f"a name from `{self.widened_by}`"] if self.widened_by else []
        return either([*self.words, *self._other_forms(), *added])

    def _other_forms(self) -> dict[str, str]:
        """What may stand in place of a word: its description, and its pattern."""
        forms = {"a PyG layer's name": PYG_CLASS} if self.pyg else {}
        if self.plug_in:
            forms["file.py:Class"] = PLUG_IN
        return forms

    def schema(self) -> dict[str, Any]:
        words = {"enum": list(self.words)}
        others = [{"type": "string", "pattern": pattern} for pattern in self._patterns()]
        if self.widened_by:
            others.append({"type": "string"})
        return {"anyOf": [words, *others]} if others else words


class Flag(Kind):
    def check(self, value: Any) -> Any:
        if not isinstance(value, bool):
            raise self.refusal(value)
        return value

    def describe(self) -> str:
        return "true or false"

    def schema(self) -> dict[str, Any]:
        return {"type": "boolean"}


class Anything(Kind):
    """An option of a plug-in, which only the plug-in can judge."""

    def check(self, value: Any) -> Any:
        try:
            return json.loads(json.dumps(value, allow_nan=False, sort_keys=True))
        except (TypeError, ValueError):
            raise self.refusal(value) from None

    def describe(self) -> str:
        return "text, a finite number, true, false, null, or a list or mapping of those"

    def schema(self) -> dict[str, Any]:
        return {}


class Arguments(Kind):
    """Keyword arguments for a layer, but for its sizes."""

    def check(self, value: Any) -> Any:
        if value is not None and not isinstance(value, dict):
            raise self.refusal(value)
        for size in {"in_channels", "out_channels"}.intersection(value or ()):
            raise Invalid(f"cannot set `{size}`, which follows from `width`. Remove it.")
        return Anything().check(value) or None

    def describe(self) -> str:
        return "a mapping such as {dropout: 0.1}, or null"

    def schema(self) -> dict[str, Any]:
        return {"type": ["object", "null"]}


class Listed(Kind):
    """A list that is one value, and so does not sweep. A lone item may stand without the list."""

    def check(self, value: Any) -> Any:
        return [self.item(each) for each in (value if isinstance(value, list) else [value])]

    @abstractmethod
    def item(self, value: Any) -> Any: ...

    @abstractmethod
    def item_schema(self) -> dict[str, Any]: ...

    def schema(self) -> dict[str, Any]:
        return {"anyOf": [{"type": "array", "items": self.item_schema()}, self.item_schema()]}


class FanOut(Listed):
    """A number for each hop. A lone number stands for every hop, so it stays apart from a list of one."""

    COUNT = Number(1, 10**6, whole=True)

    def check(self, value: Any) -> Any:
        return super().check(value) if isinstance(value, list) and value else self.item(value)

    def item(self, value: Any) -> Any:
        return self.COUNT.check(value)

    def describe(self) -> str:
        return f"{self.COUNT.describe()}, or a list with one for each hop"

    def item_schema(self) -> dict[str, Any]:
        return self.COUNT.schema()


class Metrics(Listed):
    def item(self, value: Any) -> Any:
        if not isinstance(value, str) or not re.fullmatch(PLUG_IN, value):
            raise self.refusal(value, "The built-in metrics are always measured.")
        return value

    def describe(self) -> str:
        return "a list of file.py:function"

    def item_schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": PLUG_IN}


class Transforms(Listed):
    def item(self, value: Any) -> Any:
        entry = Anything().check(value if isinstance(value, dict) else {"use": value})
        name = entry.get("use")
        if not isinstance(name, str) or not (is_pyg_name(name) or re.fullmatch(PLUG_IN, name)):
            raise self.refusal(value, "Write arguments beside `use`, as in `{use: AddRandomWalkPE, walk_length: 8}`.")
        return entry

    def describe(self) -> str:
        return "a list of names from PyG or file.py:Name, each alone or as {use, its arguments}"

    def item_schema(self) -> dict[str, Any]:
        name = {"type": "string", "pattern": f"{PYG_CLASS}|{PLUG_IN}"}
        return {"anyOf": [name, {"type": "object", "properties": {"use": name}, "required": ["use"]}]}


class Split(Kind):
    WORDS = ("auto", "public", "random")
    COLUMNS = ("column", "time", "group")
    """The keys that name a column of the node table."""
    SHARE = Number(0, 1, open_low=True, open_high=True)
    COUNT = Number(1, 10**9, whole=True)
    FORMS: tuple[dict[str, Kind], ...] = (
        {"train": SHARE, "validation": SHARE},
        {"train": SHARE, "validation": SHARE, "holdout": SHARE},
        {"per_class": COUNT, "validation": COUNT},
        {"folds": Number(2, 1000, whole=True)},
        {"column": Anything()},
        {"time": Anything(), "train": SHARE, "validation": SHARE},
        {"group": Anything(), "train": SHARE, "validation": SHARE},
        {"scaffold": Flag(), "train": SHARE, "validation": SHARE},
    )

    def check(self, value: Any) -> Any:
        if not isinstance(value, dict):
            if value not in self.WORDS:
                raise self.refusal(value)
            return value
        split = {}
        for key, kind in self._form(value).items():
            try:
                split[key] = kind.check(value[key])
            except Invalid as error:
                raise Invalid(f"has a `{key}` that {error}") from None
        split |= {key: spell(split[key]) for key in self.COLUMNS if key in split}
        if split.get("scaffold") is False:
            del split["scaffold"]
        if "train" in split:
            total = round(split["train"] + split["validation"] + split.get("holdout", 0), 9)
            # Held-out nodes are test nodes, so with them the shares may fill the graph.
            if total > 1 or (total == 1 and "holdout" not in split):
                raise Invalid(f"has shares that add up to {total:g}, which leaves none to test on. Lower one.")
        return split

    def _form(self, value: dict[str, Any]) -> dict[str, Kind]:
        for form in self.FORMS:
            if form.keys() == value.keys():
                return form
        if "test" in value:
            raise Invalid("takes no `test`: the nodes that are left over are the test set. Remove it.")
        keys = [key for form in self.FORMS for key in form]
        for key in value:
            if key not in keys:
                raise Invalid(f"has no key {shown(key)}. {suggest(key, keys)}")
        raise Invalid(f"must be {self.describe()}. No form has just the keys {spell(list(value))}.")

    def describe(self) -> str:
        return either([*self.WORDS, *("{" + ", ".join(form) + "}" for form in self.FORMS)])

    def schema(self) -> dict[str, Any]:
        forms = [record({key: kind.schema() for key, kind in form.items()}, required=list(form)) for form in self.FORMS]
        return {"anyOf": [{"enum": list(self.WORDS)}, *forms]}


def record(properties: dict[str, Any], required: list[str]) -> dict[str, Any]:
    """The JSON Schema of a mapping with these keys and no others."""
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
