"""Writing a new spec, which is valid and replaces nothing."""

import os
import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from gearflow.authoring.own_files import own_dataset, task_of
from gearflow.authoring.schema import SCHEMA_FILE
from gearflow.authoring.templates import SCHEMA_NAME, Draft, OwnGraph, spec_text
from gearflow.catalogue.datasets import BUILTIN
from gearflow.errors import InputError
from gearflow.plugins.references import is_in_package, is_reference, split_reference
from gearflow.spec.discover import SUFFIXES, result_name
from gearflow.spec.load import load_spec
from gearflow.spec.parsing.document import parse
from gearflow.spec.parsing.names import FILE_NAME, name_fault
from gearflow.spec.parsing.node import Node
from gearflow.spec.parsing.problems import Problems, SpecError
from gearflow.spec.sections.datasets import HINTS, read_hints
from gearflow.spec.study import Study


def new_path(folder: Path, name: str) -> Path:
    """Where the spec will go. Asked first, so that nobody answers questions in vain."""
    stem = name.removesuffix(".yaml")
    if fault := name_fault(stem, FILE_NAME):
        raise InputError(fault)
    path = folder / f"{stem}.yaml"
    result_name(path)
    for other in folder.glob("*"):
        if other.suffix.lower() in SUFFIXES and other.stem.casefold() == stem.casefold():
            raise InputError(f"{other} already exists, and is left as it is. Choose another name, or edit that file.")
    return path


def hints_from(keys: Mapping[str, str], lines: Sequence[str]) -> dict[str, Any]:
    """Keys of a dataset: those with flags of their own, and others as lines of YAML."""
    problems = Problems()
    document = parse(os.fsencode("\n".join(lines)), Path("--hint"), problems)
    flagged = {key: Node(text, text=text) for key, text in keys.items()}
    hints = read_hints(flagged | problems.mapping(document, "a hint", HINTS), problems)
    problems.raise_if_any()
    return hints


def model_in_spec(model: str, spec: Path) -> str:
    """A plug-in's path counts from the working folder in a flag, and from the spec's folder in the spec."""
    if not is_reference(model) or is_in_package(model):
        return model
    file, name = split_reference(model)
    return f"{_relative_to_spec(file, spec)}:{name}"


def own_graph(spec: Path, files: Mapping[str, Path], hints: Mapping[str, Any], task: str | None) -> OwnGraph:
    """Read the user's files, and note what had to be guessed."""
    name = re.sub(r"[^\w.-]", "-", spec.stem)
    name = f"my-{name}" if name.casefold() in (*BUILTIN, "default") else name
    dataset = own_dataset(name, files, hints, task)
    from gearflow.authoring.guess import describe

    facts = describe(dataset, task_of(dataset))
    written = {role: _relative_to_spec(file, spec) for role, file in dataset.files.items()}
    return OwnGraph({"name": name, **written, **facts.hints}, facts)


def _relative_to_spec(file: Path, spec: Path) -> str:
    """Relative if the file lies in the project, so that the project can move. Else absolute."""
    file = file.resolve()
    inside = file.is_relative_to(Path.cwd()) or file.is_relative_to(spec.resolve().parent)
    return Path(os.path.relpath(file, spec.resolve().parent) if inside else file).as_posix()


def write_spec(path: Path, draft: Draft) -> Study:
    text = spec_text(draft)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
        shutil.copyfile(SCHEMA_FILE, path.with_name(SCHEMA_NAME))
    except OSError as error:
        raise InputError(f"{error.filename or path} cannot be written: {error.strerror}.") from None
    try:
        return load_spec(path)
    except SpecError as error:
        path.unlink()
        faults = [re.sub(r"^.*?\.yaml:\d+: ", "  ", problem) for problem in error.problems]
        raise InputError("\n".join([f"{path} was not written, because it would not be valid:", *faults])) from None
