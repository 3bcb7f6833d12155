"""The resolved settings of one model, for use from Python."""

from typing import Any

from gearflow.catalogue.datasets import BUILTIN, Dataset
from gearflow.catalogue.settings import Settings
from gearflow.spec.design import make_block
from gearflow.spec.expansion import unused
from gearflow.spec.expansion.block import Block
from gearflow.spec.parsing.node import Node
from gearflow.spec.parsing.problems import Problems
from gearflow.spec.sections.models import EntryReader


def model_settings(model: str, *, dataset: str | None = None, recipe: str = "best", **options: Any) -> Settings:
    """What a spec with the entry `{use: model, recipe: recipe, **options}` would run on `dataset`."""
    problems = Problems()
    literal = {name: {"value": value} for name, value in options.items()}
    runs = list(model_block({"use": model, "recipe": recipe, **literal}, dataset, problems).runs(problems))
    problems.raise_if_any()
    return runs[0].settings


def model_block(entry: dict[str, Any], dataset: str | None, problems: Problems) -> Block:
    """One entry of `models`, resolved as if it stood alone in a spec."""
    read = EntryReader((), problems).entry(Node.of(entry), {})
    problems.raise_if_any()
    assert read is not None
    block = make_block(read, {}, Dataset(dataset, dataset in BUILTIN) if dataset else None, [], {})
    unused.check_entry(read, [block], problems)
    return block
