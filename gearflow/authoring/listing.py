"""What `gearflow list` prints."""

from collections.abc import Callable

from gearflow.authoring import manual
from gearflow.authoring.explain import aligned, explain
from gearflow.authoring.purposes import known_task, purpose, tasks_of
from gearflow.authoring.templates import TEMPLATES
from gearflow.catalogue.datasets import BUILTIN
from gearflow.catalogue.models import builtin_models
from gearflow.catalogue.options import OPTIONS, RECIPES
from gearflow.common.suggestions import suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError
from gearflow.spec.parsing.problems import Problems
from gearflow.spec.sections.seeds import SEEDS
from gearflow.spec.single_model import model_block

FOOTER = (
    "`gearflow list NAME` describes one model or option, and `gearflow list MODEL --dataset NAME` its recipe there."
)


def listing(what: str | None, dataset: str | None, recipe: str, task: str | None = None) -> str:
    """Everything, one section, or one model or option in detail."""
    options = {"seeds": SEEDS, **OPTIONS}
    if dataset is not None and dataset not in BUILTIN:
        raise InputError(f"There is no built-in dataset {quoted(dataset)}. {suggest(dataset, BUILTIN)}")
    if what is None:
        return "\n\n".join([*(section() for section in SECTIONS.values()), FOOTER])
    if what in SECTIONS:
        return SECTIONS[what]()
    if what in builtin_models():
        model = builtin_models()[what]
        if task and known_task(task) not in tasks_of(model):
            raise InputError(f"--task: `{what}` is for {purpose(model)}. Choose another task or model.")
        entry = {"use": what, "recipe": recipe, "task": task or tasks_of(model)[0]}
        return f"{model.about}.\nIt is for {purpose(model)}.\n\n{explain([model_block(entry, dataset, Problems())])}"
    if what in BUILTIN:
        return f"{_datasets([what])}\n\n`gearflow inspect {what}` shows more."
    if what in options:
        option = options[what]
        facts = {"values": manual.values_of, "default": manual.default_of, "models": manual.applies_to}
        return f"{what}: {option.help}\n{aligned([(name, fact(option)) for name, fact in facts.items()])}"
    words = [*SECTIONS, *builtin_models(), *BUILTIN, *options]
    raise InputError(f"There is nothing called {quoted(what)} to list. {suggest(what, words)}")


def _datasets(names: list[str]) -> str:
    rows: list[tuple[str, ...]] = [("", "nodes", "edges", "features", "classes", "")]
    for name in names:
        graph = BUILTIN[name]
        sizes = (f"{size:,}" for size in (graph.nodes, graph.edges, graph.features, graph.classes))
        rows.append((name, *sizes, graph.summary + ("" if graph.files else " (no download)")))
    return f"Datasets\n{aligned(rows)}"


def _models() -> str:
    rows = [(model.name, purpose(model), model.about) for model in builtin_models().values()]
    return f"Models\n{aligned([('', 'tasks', ''), *rows])}"


def _options() -> str:
    groups = manual.option_groups().items()
    return "\n\n".join(f"{title}\n{aligned([(o.name, o.help) for o in options])}" for title, options in groups)


def _recipes() -> str:
    return f"Recipes\n{aligned(list(RECIPES.items()))}"


def _templates() -> str:
    return f"Templates of new-spec\n{aligned([(name, template.title) for name, template in TEMPLATES.items()])}"


SECTIONS: dict[str, Callable[[], str]] = {
    "datasets": lambda: _datasets(list(BUILTIN)),
    "models": _models,
    "recipes": _recipes,
    "templates": _templates,
    "options": _options,
}
