"""Checking a spec's tables, figures, claims, published values and their looks, before anything is trained."""

import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from gearflow.catalogue import report_keys as words
from gearflow.catalogue.kinds import Invalid
from gearflow.catalogue.kinds import Kind as ValueKind
from gearflow.catalogue.metrics import usual_score
from gearflow.catalogue.report_keys import Kind, listed, plain, report_schema
from gearflow.catalogue.typography import Colour, Words
from gearflow.common.latex import typeset
from gearflow.common.suggestions import VERY_ALIKE, nearest, suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError
from gearflow.spec.sections.reference import read_reference
from gearflow.spec.study import Run

__all__ = ["REPORT_KEYS", "Scope", "check_report", "needs_timing", "report_schema"]

REPORT_KEYS = ("tables", "figures", "claims", "reference", "display_names", "report_style")

Place = tuple[str | int, ...]
Complain = Callable[[Place, str], None]


@dataclass(frozen=True)
class Scope:
    """What the rest of the spec gives a report to speak of."""

    runs: Sequence[Run]
    swept: Collection[str]
    datasets: Collection[str]
    models: Collection[str]
    options: Collection[str]
    whole: bool
    """False in a narrowed or scaled-down build, which may lack cells that the spec rightly names."""
    folder: Path
    """Where the reference file's path starts."""
    targets: Mapping[str, str]
    """By dataset, as far as the spec tells. Labels that it leaves to a guess are taken for classes."""


def check_report(declared: Mapping[str, Any], scope: Scope, complain: Complain) -> dict[str, Any]:
    """The declarations in one canonical form, with the reference file's rows read in. Faults go to `complain`."""
    checker = _Checker(scope, complain, has_reference=declared.get("reference") is not None)
    checks: dict[str, Callable[[Any], Any]] = {
        "tables": lambda value: checker.named("tables", value, words.TABLES, "pivot"),
        "figures": lambda value: checker.named("figures", value, words.FIGURES, "line"),
        "claims": checker.claims,
        "reference": checker.reference,
        "display_names": checker.display_names,
        "report_style": checker.style,
    }
    return {key: checks[key](value) for key, value in declared.items() if value is not None}


def needs_timing(report: Mapping[str, Any]) -> bool:
    """Whether anything declared shows a running time, so that its runs must have the machine to themselves."""
    entries = [*report.get("tables", {}).values(), *report.get("figures", {}).values(), *report.get("claims", [])]
    return any(value in words.TIMINGS for entry in entries for value in listed(entry.get("value")))


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


@dataclass
class _Checker:
    scope: Scope
    complain: Complain
    has_reference: bool

    @cached_property
    def values(self) -> dict[str, set[Any]]:
        """Every value that each dimension has in some reported cell."""
        found = {"dataset": set(self.scope.datasets), "model": set(self.scope.models)}
        # Seeds repeat their settings, and a large spec has too many runs to look at each.
        distinct = {(id(run.options), run.tuned): run for run in self.scope.runs}
        for run in distinct.values():
            for option, value in run.options.items():
                if option not in run.tuned:
                    found.setdefault(option, set()).add(plain(value))
        return found

    @cached_property
    def tuned(self) -> set[str]:
        return {option for run in self.scope.runs for option in (*run.tuned, *run.ranges)}

    @cached_property
    def holds_out(self) -> bool:
        splits = (run.options["split"] for run in self.scope.runs)
        return not self.scope.runs or any(isinstance(split, Mapping) and split.get("holdout") for split in splits)

    @cached_property
    def measured(self) -> list[str]:
        """What `value` may name: the built-in values, and the scores of the user's own metrics."""
        distinct = {id(run.options): run.options for run in self.scope.runs}
        own = {name for options in distinct.values() for name in words.own_metrics(options)}
        return [*words.VALUES, *(f"{part}_{name}" for name in sorted(own) for part in ("val", "test"))]

    @cached_property
    def dimensions(self) -> set[str]:
        return {*self.values, *self.tuned, *self.scope.options}

    def usual(self, dataset: str) -> str:
        targets = {name.casefold(): target for name, target in self.scope.targets.items()}
        return usual_score(targets.get(dataset.casefold(), "class"))

    def shows_shares(self, entry: Mapping[str, Any]) -> bool:
        datasets = entry.get("where", {}).get("dataset", self.scope.targets)
        return all(entry.get("value", self.usual(str(dataset))) in words.SHARES for dataset in datasets)

    def one_of(self, place: Place, value: Any, allowed: Collection[Any], what: str) -> bool:
        if not isinstance(value, list | dict) and value in allowed:
            return True
        self.complain(place, f"{quoted(str(value))} is not {what}. {suggest(str(value), sorted(map(str, allowed)))}")
        return False

    def named(self, section: str, declared: Any, kinds: Mapping[str, Kind], default: str) -> dict[str, Any]:
        if not isinstance(declared, dict):
            self.complain((section,), f"`{section}` goes by name, as in `{section}: {{depth: {{kind: {default}}}}}`.")
            return {}
        checked = {}
        for name, entry in declared.items():
            place = (section, name)
            if not re.fullmatch(words.NAME_PATTERN, str(name)):
                self.complain(place, f"{quoted(str(name))} becomes a file name: use up to 64 of a-z, 0-9, - and _.")
            elif section == "tables" and re.fullmatch(words.BUILT_IN_TABLES, str(name)):
                self.complain(place, f"the report makes a table called `{name}` itself. Choose another name.")
            if not isinstance(entry, dict):
                self.complain(place, f"{quoted(str(name))} needs keys, such as `{{kind: {default}}}`.")
                continue
            kind = entry.get("kind", default)
            if self.one_of((*place, "kind"), kind, kinds, f"a kind of {section[:-1]}"):
                keys = {key: value for key, value in entry.items() if key != "kind"}
                checked[str(name)] = {"kind": kind, **self.entry(place, keys, kinds[kind], f"`kind: {kind}`")}
                self.comparisons_can_be_made(place, checked[str(name)])
                self.axes_can_be_drawn(place, checked[str(name)])
        return checked

    def comparisons_can_be_made(self, place: Place, table: Mapping[str, Any]) -> None:
        if table.get("mean_rank") and set(listed(table.get("value"))) <= set(words.UNRANKED):
            self.complain((*place, "mean_rank"), "no direction of this `value` is better, so it cannot be ranked.")
        for name, wanted in table.get("difference_from", {}).items():
            if len(wanted) > 1:
                self.complain((*place, "difference_from"), f"a difference is from one row. Name one `{name}`.")
            elif wanted and wanted[0] not in table.get("where", {}).get(name, wanted):
                self.complain((*place, "difference_from"), f"`where` leaves this `{name}` out. Add it there.")

    def axes_can_be_drawn(self, place: Place, figure: Mapping[str, Any]) -> None:
        for axis in "xy":
            limits = [limit for limit in figure.get(f"{axis}_limits", []) if limit is not None]
            if figure.get(f"{axis}_scale") == "log" and min(limits, default=1) <= 0:
                self.complain((*place, f"{axis}_limits"), "a logarithmic axis has no place for 0 or less.")
        in_percent = figure["kind"] in ("line", "bars") and self.shows_shares(figure)
        if in_percent and 0 < max((limit or 0 for limit in figure.get("y_limits", [])), default=0) <= 1:
            self.complain((*place, "y_limits"), "this axis is in percent: write 85 for 0.85.")
        if (x := figure.get("x")) and figure.keys() & {"x_scale", "x_limits"}:
            for value in figure.get("where", {}).get(x, self.values.get(x, ())):
                if not _is_number(value) or (figure.get("x_scale") == "log" and value <= 0):
                    fix = "Leave it out with `where`, or remove `x_scale` and `x_limits`"
                    self.complain(place, f"this axis has no place for the `{x}` {quoted(str(value))}. {fix}.")
                    break

    def style(self, declared: Any) -> dict[str, Any]:
        if not isinstance(declared, dict):
            self.complain(("report_style",), "`report_style` needs keys, such as `{page_width: 17cm}`.")
            return {}
        return self.entry(("report_style",), declared, words.STYLE, "`report_style`")

    def display_names(self, declared: Any) -> dict[str, Any]:
        labels = {*self.scope.datasets, *self.scope.models}
        choices = {value for values in self.values.values() for value in values if isinstance(value, str)}
        known = {*choices, *self.dimensions, *self.measured} if self.scope.whole else None
        what = "a model, a dataset, an option, an option's value or a measured value"
        checked = self.by_label(("display_names",), declared, known, what, Words())
        shown = {label: label for label in labels - checked.keys()}
        for label, name in checked.items():
            text = (name if isinstance(name, str) else typeset(name["latex"], name.get("text")).text).strip()
            if not text:
                self.complain(("display_names", label), f"{quoted(label)} has an empty name. Give it words.")
            elif label in choices and shown.setdefault(text, label) != label:
                message = f"{quoted(label)} and {quoted(shown[text])} would both be shown as {quoted(text)}."
                self.complain(("display_names", label), f"{message} Change one.")
        return checked

    def by_label(
        self, place: Place, declared: Any, known: Collection[str] | None, what: str, kind: ValueKind
    ) -> dict[str, Any]:
        """A mapping from labels to values of one kind. Any label will do where `known` is None."""
        if not isinstance(declared, dict):
            self.complain(place, f"`{place[-1]}` goes by name, as in `{place[-1]}: {{gcn: ...}}`.")
            return {}
        checked = {
            str(label): self.shaped((*place, label), value, kind)
            for label, value in declared.items()
            if known is None or self.one_of((*place, label), str(label), known, what)
        }
        return {label: value for label, value in checked.items() if value is not None}

    def claims(self, declared: Any) -> list[dict[str, Any]]:
        if not isinstance(declared, list):
            self.complain(("claims",), "`claims` is a list: begin each one with `- says:`.")
            return []
        checked = []
        for index, entry in enumerate(declared):
            place = ("claims", index)
            kinds = [kind for kind in words.CLAIMS if isinstance(entry, dict) and kind in entry]
            if len(kinds) != 1:
                self.complain(place, "a claim has exactly one of `better`, `near`, `grows_with` and `linear_in`.")
                continue
            claim = self.entry(place, entry, words.CLAIMS[kinds[0]], f"a claim with `{kinds[0]}`")
            self.claim_can_be_judged(place, claim)
            checked.append({"kind": kinds[0], "margin": 0, **claim})
        return checked

    def claim_can_be_judged(self, place: Place, claim: Mapping[str, Any]) -> None:
        margin = claim.get("margin", 0)
        is_score = "better" in claim and self.shows_shares(claim)
        for key in ("margin", "by", "within"):
            if is_score and _is_number(gap := claim.get(key, 0)) and abs(gap) >= 1:
                self.complain((*place, key), f"scores lie in [0, 1]: for {gap:g} points write {gap / 100:g}.")
        sides = claim.get("better"), claim.get("than")
        if sides[0] and sides[0] == sides[1] and all(len(values) == 1 for values in sides[0].values()):
            self.complain((*place, "than"), "`better` and `than` name the same thing. Change one.")
        if "by" in claim and margin > 0:
            self.complain((*place, "by"), "`by` and a positive `margin` both give the lead's size. Keep one.")
        if _is_number(claim.get("by")) and claim["by"] <= 0:
            self.complain((*place, "by"), "`by` is the size of a lead, so it is above 0. A `margin` can allow a loss.")
        if claim.get("by") == "published" and self.scope.whole and not self.has_reference:
            self.complain((*place, "by"), "there are no published values. Add `reference: FILE.csv`, or a number here.")
        if "linear_in" in claim and not 0 < claim.get("margin", 0.05) < 1:
            self.complain((*place, "margin"), "the margin of `linear_in` is a share of the rise, such as 0.05.")
        if "near" in claim and margin < 0:
            self.complain((*place, "margin"), "the margin of `near` is a distance, so it cannot be negative.")
        if not self.scope.whole:
            return
        if "best" in claim and claim["best"] not in {*self.scope.swept, *self.tuned}:
            self.complain((*place, "best"), f"`{claim['best']}` has no best value: give it a list or `tune`.")
        for key in ("grows_with", "linear_in"):
            if key in claim and claim[key] not in self.scope.swept:
                self.complain((*place, key), f"`{claim[key]}` does not vary: give it a list.")

    def entry(self, place: Place, entry: Mapping[str, Any], kind: Kind, what: str) -> dict[str, Any]:
        for key in kind.required:
            if key not in entry:
                self.complain(place, f"`{key}` is missing. {words.KEYS[key].help}")
        checked = {}
        for key, value in entry.items():
            if self.one_of((*place, key), key, kind.keys, f"a key of {what}"):
                is_list = key == "value" and kind.several_values and isinstance(value, list) and value
                shaped = self.shaped((*place, key), value, "values" if is_list else words.KEYS[key].shape)
                if shaped is not None:
                    checked[key] = shaped
        axes = [name for key in ("rows", "columns", "x", "series", "panels") for name in listed(checked.get(key, []))]
        for name in sorted({name for name in axes if axes.count(name) > 1}):
            self.complain(place, f"`{name}` is placed twice. Keep it in one place.")
        for name in checked.get("chosen", []) if self.scope.whole else []:
            self.one_of((*place, "chosen"), name, self.tuned, "a tuned option")
        diagnosed = not self.scope.runs or any(run.options.get("diagnostics") for run in self.scope.runs)
        values = listed(checked.get("value", []))
        if (kind.needs_diagnostics or set(values) & set(words.DIAGNOSTICS)) and not diagnosed:
            self.complain(place, "this shows diagnostics. Add `diagnostics: true` to the spec; nothing is retrained.")
        if any(value.startswith("holdout_") for value in values) and not self.holds_out:
            self.complain(place, "no split holds nodes out. Add `holdout: 0.4` to a split by shares.")
        if kind is words.FIGURES["by-layer"] and "value" in checked:
            self.one_of((*place, "value"), checked["value"], words.DIAGNOSTICS, "measured at every layer")
        return checked

    def shaped(self, place: Place, value: Any, shape: str | ValueKind) -> Any:
        """The value in its canonical form, or None after a complaint."""
        what = "`dataset`, `model` or an option"
        if isinstance(shape, ValueKind):
            try:
                return shape.check(value)
            except Invalid as error:
                self.complain(place, f"`{place[-1]}` {error}")
                return None
        match shape:
            case "text" if isinstance(value, str) or _is_number(value):
                return str(value)
            case "number" | "target" | "size" if _is_number(value):
                return value
            case "target" if value == "diameter":
                return value
            case "size" if value == "published":
                return value
            case "value" if self.may_be_measured_elsewhere(str(value)):
                return value
            case "value":
                return value if self.one_of(place, value, self.measured, "a measured value") else None
            case "values":
                return list(dict.fromkeys(filter(None, (self.shaped(place, each, "value") for each in value)))) or None
            case "colours":
                return self.by_label(place, value, self.scope.models, "a model of this spec", Colour())
            case "dimension":
                return value if self.one_of(place, value, self.dimensions, what) else None
            case "dimensions":
                return [name for name in listed(value) if self.one_of(place, name, self.dimensions, what)]
            case "selector":
                return self.selector(place, value if isinstance(value, dict) else {"model": value})
        others = {"number": "", "target": " or `diameter`", "size": " or `published`"}
        wanted = "text" if shape == "text" else f"a number{others[shape]}"
        self.complain(place, f"`{place[-1]}` must be {wanted}, not {quoted(str(value))}.")
        return None

    def may_be_measured_elsewhere(self, value: str) -> bool:
        """Whether it can be a metric of the user's that only runs outside this build have, and is no misspelling."""
        is_new = re.fullmatch(words.OWN_SCORE, value) and not nearest(value, self.measured, VERY_ALIKE)
        return bool(is_new) and not self.scope.whole

    def selector(self, place: Place, selector: Mapping[str, Any]) -> dict[str, list[Any]]:
        checked = {}
        for name, wanted in selector.items():
            if not self.one_of((*place, name), name, self.dimensions, "`dataset`, `model` or an option"):
                continue
            is_label = name in ("dataset", "model")
            checked[name] = [str(value) if is_label else plain(value) for value in listed(wanted)]
            if not checked[name]:
                self.complain((*place, name), "an empty list matches nothing. Name a value.")
            elif name in self.tuned and name not in self.values and self.scope.whole:
                self.complain((*place, name), f"`{name}` is tuned, so no cell has one value of it. Sweep it instead.")
            elif self.scope.whole:
                for value in checked[name]:
                    self.one_of((*place, name), value, self.values.get(name, ()), f"a value of `{name}` in this spec")
        return checked

    def reference(self, declared: Any) -> list[dict[str, Any]]:
        entry = declared if isinstance(declared, dict) else {"file": declared}
        for key in entry:
            self.one_of(("reference", key), key, ("file", "source"), "a key of `reference`")
        if not isinstance(entry.get("file"), str):
            self.complain(("reference",), "`reference` needs the path of a CSV file, or `{file: PATH, source: NAME}`.")
            return []
        try:
            rows = read_reference(self.scope.folder / entry["file"], self.dimensions, self.measured, self.usual)
        except InputError as error:
            self.complain(("reference",), str(error))
            return []
        known = {row["source"] for row in rows}
        sources = [str(source) for source in listed(entry.get("source", list(known)))]
        for source in sources:
            self.one_of(("reference", "source"), source, known, f"a source in {entry['file']}")
        rows = [row for row in rows if row["source"] in sources]
        for name in ("dataset", "model"):
            spelling = {label.casefold(): label for label in self.values[name]}
            for where in (row["where"] for row in rows if name in row["where"]):
                if where[name] not in self.values[name]:
                    where[name] = spelling.get(where[name].casefold(), where[name])
        labels = [{name: row["where"][name] for name in ("dataset", "model") if name in row["where"]} for row in rows]
        if rows and not any(all(value in self.values[name] for name, value in own.items()) for own in labels):
            message = f"no row of {entry['file']} is about this spec's datasets and models. Use the spec's names there."
            self.complain(("reference",), message)
        return rows
