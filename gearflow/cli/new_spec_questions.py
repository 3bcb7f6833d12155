"""What `gearflow new-spec` asks on a terminal. A wrong answer gets the question again."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import typer

from gearflow.authoring import create
from gearflow.authoring.own_files import in_their_roles
from gearflow.authoring.purposes import is_for
from gearflow.authoring.templates import TEMPLATES, Draft, OwnGraph, default_models
from gearflow.catalogue.datasets import BUILTIN
from gearflow.catalogue.models import builtin_models
from gearflow.common.suggestions import file_fault, suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError

DEFAULT_DATASET = "digits"
OWN = "own"
_WHICH_TASK = ("What to predict (nodes, links)", "nodes")

Answer = TypeVar("Answer")


def interview(path: Path) -> Draft:
    print(f"Enter takes the answer in brackets. The built-in datasets are {', '.join(BUILTIN)}.")
    datasets = _ask(f"Datasets, or `{OWN}` for your files", DEFAULT_DATASET, _all_among([*BUILTIN, OWN], "dataset"))
    own = _ask_for_files(path) if OWN in datasets else None
    task = own.facts.task if own else _ask(*_WHICH_TASK, _nodes_or_links)
    usual = "compare" if own or task == "links" else "depth"
    template = _ask(f"Template ({', '.join(TEMPLATES)})", usual, known_template)
    draft = Draft(template, None, [name for name in datasets if name != OWN], own, task=task)
    suited = [name for name, model in builtin_models().items() if is_for(model, draft.problem)]
    return replace(draft, models=_ask("Models", ", ".join(default_models(draft)), _all_among(suited, "such model")))


def known_template(name: str) -> str:
    return _among(name, TEMPLATES, "template")


def words(answers: list[str]) -> list[str]:
    """The distinct items of answers or flags such as `gcn, geargnn`."""
    return list(dict.fromkeys(word.strip() for answer in answers for word in answer.split(",") if word.strip()))


def _ask_for_files(path: Path) -> OwnGraph:
    def read(first: str) -> OwnGraph:
        if not Path(first).expanduser().is_dir() and (fault := file_fault(Path(first).expanduser(), "Check the path.")):
            raise InputError(fault)
        files, task = in_their_roles({"file": Path(first).expanduser()}, {}), None
        if not files.keys() & {"tu", "graphs"} and (nodes := _optional("The table of nodes")):
            files = {"edges": Path(first).expanduser(), "nodes": nodes}
            if graphs := _optional("The table of the graphs that they belong to"):
                files["graphs"] = graphs
        if "graphs" not in files and files.keys() & {"file", "nodes"}:
            task = _ask(*_WHICH_TASK, _nodes_or_links)
        return create.own_graph(path, files, {}, task)

    return _ask("The table of edges or of molecules, a TU folder, or one file with the whole graph", None, read)


def _optional(what: str) -> Path | None:
    answer = typer.prompt(f"{what}, or Enter if there is none", default="", show_default=False).strip()
    return Path(answer).expanduser() if answer else None


def _nodes_or_links(answer: str) -> str:
    return _among(answer, ("nodes", "links"), "such task")


def _ask(question: str, default: str | None, read: Callable[[str], Answer]) -> Answer:
    while True:
        try:
            return read(typer.prompt(question, default=default).strip())
        except InputError as error:
            print(error)


def _all_among(known: Collection[str], what: str) -> Callable[[str], list[str]]:
    return lambda answer: [_among(word, known, what) for word in words([answer]) or [answer]]


def _among(word: str, known: Collection[str], what: str) -> str:
    if word not in known:
        raise InputError(f"There is no {what} {quoted(word)}. {suggest(word, known)}")
    return word
