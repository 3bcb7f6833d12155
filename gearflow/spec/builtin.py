"""The built-in models and their recipes, which are kept as data in recipe_data/."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gearflow.spec.document import read_document
from gearflow.spec.options import OPTIONS
from gearflow.spec.problems import Problems

FOLDER = Path(__file__).with_name("recipe_data")


@dataclass(frozen=True)
class Model:
    name: str
    about: str
    architecture: str = "stack"
    defines: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Rule:
    recipe: str
    set: Mapping[str, Any]
    models: list[str] | None = None
    datasets: list[str] | None = None
    from_layers: int = 0


@functools.cache
def models() -> dict[str, Model]:
    return {
        name: Model(name, **entry | {"defines": _canonical(entry.get("defines", {}))})
        for name, entry in _read("models").items()
    }


def rules(recipe: str, model: str | None, dataset: str | None) -> list[Rule]:
    """The rules of a recipe that speak of this model and dataset, weakest first."""
    stacked = _rules("authors") + (_rules(recipe) if recipe != "authors" else [])
    return [
        rule
        for rule in stacked
        if (rule.models is None or model in rule.models) and (rule.datasets is None or dataset in rule.datasets)
    ]


@functools.cache
def _rules(recipe: str) -> list[Rule]:
    return [Rule(recipe, **rule | {"set": _canonical(rule["set"])}) for rule in _read(recipe)]


def _canonical(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: OPTIONS[name].kind.check(value) for name, value in values.items()}


def _read(name: str) -> Any:
    problems = Problems()
    document = read_document(FOLDER / f"{name}.yaml", problems)
    problems.raise_if_any()
    return document.plain()
