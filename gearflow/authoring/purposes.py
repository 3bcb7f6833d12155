"""What a built-in model is for, by the rules that `validate` applies."""

from collections.abc import Mapping

from gearflow.catalogue.models import Model
from gearflow.catalogue.parts import choices
from gearflow.catalogue.suitability import LABEL_TYPE, LABELS, MODEL, suits
from gearflow.common.suggestions import suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError

TASKS = choices("task")


def known_task(name: str) -> str:
    if name not in TASKS:
        raise InputError(f"There is no task {quoted(name)}. {suggest(name, TASKS)}")
    return name


def is_for(model: Model, problem: Mapping[str, str]) -> bool:
    """`problem` has a `task`, a `label_type` or both."""
    return suits({MODEL: model.architecture, **model.defines, **problem})


def tasks_of(model: Model) -> list[str]:
    return [task for task in TASKS if is_for(model, {"task": task})]


def purpose(model: Model) -> str:
    """Its tasks in words, with the kinds of label unless it takes all."""
    labels = [words for kind, words in LABELS.items() if is_for(model, {LABEL_TYPE: kind})]
    return ", ".join(tasks_of(model)) + ("" if len(labels) == len(LABELS) else f" ({', '.join(labels)})")
