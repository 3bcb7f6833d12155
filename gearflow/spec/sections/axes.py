"""What a spec says about one option: a value, a list to sweep, `tune`, a range, or one of these for each dataset."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from gearflow.catalogue.declaration import Option
from gearflow.catalogue.kinds import (
    Anything,
    Arguments,
    Choice,
    Invalid,
    Kind,
    Listed,
    Metrics,
    Number,
    Split,
    Transforms,
)
from gearflow.catalogue.limits import MAX_LIST
from gearflow.common.suggestions import suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError
from gearflow.spec.parsing.node import Node, Place
from gearflow.spec.parsing.problems import Problems
from gearflow.spec.sections.own_code import locate, read_metrics, read_transforms

FORMS = ("tune", "by_dataset", "value")
RANGE_KEYS = ("low", "high", "log")


@dataclass(frozen=True)
class Draw:
    """Stands where a value would, for an option that a search draws. `space` is as in `Run.ranges`."""

    space: Mapping[str, Any]

    def extremes(self) -> list[Any]:
        return self.space.get("choices") or [self.space["low"], self.space["high"]]


@dataclass(frozen=True)
class Axis:
    """The values that one option takes for one model and dataset."""

    values: tuple[Any, ...]
    source: Place | str
    """A line of a spec, or else a few words such as "default"."""
    tuned: bool = False


@dataclass(frozen=True)
class Stated:
    """One option as a spec states it, at its top level or in a model's entry."""

    place: Place
    default: Axis | None = None
    by_dataset: Mapping[str, Axis | None] = field(default_factory=dict)
    sound: bool = True
    """False if a fault was reported, so that nothing is concluded from what is left."""

    def on(self, dataset: str | None) -> Axis | None:
        return self.by_dataset.get(dataset or "", self.default)

    def values(self) -> list[Any]:
        return [value for axis in (self.default, *self.by_dataset.values()) if axis for value in axis.values]


class AxisReader:
    def __init__(self, option: Option, datasets: Collection[str], problems: Problems) -> None:
        self.option = option
        self.datasets = datasets
        self.problems = problems
        self.sound = True

    def read(self, node: Node) -> Stated:
        if self._form(node) != "by_dataset":
            return Stated(node.place, self._axis(node), sound=self.sound)
        cases = node.value["by_dataset"]
        if not isinstance(cases.value, dict) or not cases.value:
            self._complain(cases, "needs a value for each dataset, as in `{by_dataset: {cora: 1, default: 2}}`.")
            return Stated(node.place, sound=False)
        for name, case in cases.value.items():
            if name != "default" and name not in self.datasets:
                fix = suggest(name, [*self.datasets, "default"])
                self._complain(case, f"names an unknown dataset, {quoted(name)}. {fix}")
        axes = {name: self._axis(case) for name, case in cases.value.items()}
        return Stated(node.place, axes.pop("default", None), axes, self.sound)

    def _form(self, node: Node) -> str | None:
        keys = list(node.value) if isinstance(node.value, dict) else []
        return keys[0] if len(keys) == 1 and keys[0] in FORMS else None

    def _axis(self, node: Node) -> Axis | None:
        if self._form(node) == "tune":
            return self._tuned(node.value["tune"])
        values = self._values(node)
        if len(values) > 1 and self.option.varies == "never":
            self._complain(node, "takes one value, because it is no part of what a result shows. Remove the list.")
        return Axis(values, node.place) if values else None

    def _tuned(self, node: Node) -> Axis | None:
        if self.option.varies != "tune":
            fix = "List the values without `tune`." if self.option.varies == "sweep" else "Give it one value."
            self._complain(node, f"cannot be tuned: validation scores cannot choose among its values. {fix}")
            return None
        values = self._range(node) if isinstance(node.value, dict) else self._values(node)
        return Axis(values, node.place, tuned=True) if values else None

    def _values(self, node: Node) -> tuple[Any, ...]:
        items = node.value if isinstance(node.value, list) and not isinstance(self.option.kind, Listed) else [node]
        if not items:
            self._complain(node, "is an empty list, which would run nothing. Give it a value, or remove it.")
        if len(items) > MAX_LIST:
            self._complain(node, f"lists {len(items):,} values, and the limit is {MAX_LIST:,}. Shorten the list.")
            return ()
        distinct: dict[str, Any] = {}
        for item in items:
            try:
                value = self._value(item)
                distinct.setdefault(repr(value), value)
            except Invalid as error:
                self._complain(item, str(error))
            except InputError as error:
                self.sound = False
                self.problems.add(item, str(error))
        return tuple(distinct.values())

    def _value(self, node: Node) -> Any:
        kind = self.option.kind
        if self._form(node) == "value":
            node = node.value["value"]
        elif not isinstance(kind, Listed):
            _check_single(node, kind)
        if isinstance(kind, Metrics | Transforms):
            return read_metrics(node) if isinstance(kind, Metrics) else read_transforms(node)
        value = kind.check(node.plain())
        if isinstance(kind, Choice) and kind.pyg and re.fullmatch(r"torch_geometric\.nn(\.conv)?:\w+Conv", value):
            value = value.partition(":")[2]  # so that it keeps its own defaults, as it does by its bare name
        return locate(node, value) if isinstance(kind, Choice) and value not in kind.words else value

    def _range(self, node: Node) -> tuple[Draw, ...]:
        given = self.problems.mapping(node, f"the range of `{self.option.name}`", RANGE_KEYS)
        try:
            return (_draw({key: item.plain() for key, item in given.items()}, self.option.kind),)
        except Invalid as error:
            self._complain(node, str(error))
            return ()

    def _complain(self, node: Node, message: str) -> None:
        self.sound = False
        self.problems.add(node, f"`{self.option.name}` {message}")


def _check_single(node: Node, kind: Kind) -> None:
    if isinstance(node.value, list):
        raise Invalid("has a list inside a list. Write `{value: [...]}` to pass a list as one value.")
    if isinstance(node.value, dict):
        _check_literal_mapping(node.value, kind)
    elif node.value is None and not node.text:
        raise Invalid(f"has no value. Give it {kind.describe()}, or remove the line.")


def _check_literal_mapping(mapping: Mapping[str, Node], kind: Kind) -> None:
    """A mapping where one value belongs is a split or arguments, or else a form that is misspelt or misplaced."""
    if "by_dataset" in mapping and "default" in mapping:
        raise Invalid("has `default` beside `by_dataset`. Move it inside, among the datasets.")
    if any(key in FORMS for key in mapping):
        raise Invalid("nests its forms wrongly. Use one at a time: `by_dataset` outermost, then `tune`, then a list.")
    if "low" in mapping or "high" in mapping:
        raise Invalid("has a range outside `tune`. Write `{tune: {low: ..., high: ...}}`.")
    if not isinstance(kind, Split | Arguments):
        key = next(iter(mapping), "")
        as_it_is = " Write `{value: ...}` to pass a mapping as it is." if isinstance(kind, Anything) else ""
        raise Invalid(f"has no form {quoted(key)}. {suggest(key, FORMS)}{as_it_is}")


def _draw(given: Mapping[str, Any], kind: Kind) -> Draw:
    if not isinstance(kind, Number | Anything):
        raise Invalid("is not a number, so it has no range. List its values: `{tune: [a, b]}`.")
    if not all(type(given.get(end)) in (int, float) for end in ("low", "high")):
        raise Invalid("needs a number for both `low` and `high`.")
    low, high, log = kind.check(given["low"]), kind.check(given["high"]), given.get("log", False)
    if low >= high:
        raise Invalid("needs `low` below `high`.")
    if not isinstance(log, bool):
        raise Invalid("needs `log` to be true or false.")
    if log and low <= 0:
        raise Invalid("needs `low` above 0 on a `log` scale.")
    return Draw({"low": low, "high": high, "log": log, "integer": isinstance(low, int) and isinstance(high, int)})
