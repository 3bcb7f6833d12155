"""What the files on a command line are, and which task they pose."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from gearflow.catalogue.datasets import Dataset, for_links, implied, is_collection, lacks_labels, task_fault
from gearflow.catalogue.options import OPTIONS
from gearflow.errors import InputError
from gearflow.spec.sections.datasets import data_fault, source_fault

FLAGS = "--edges with or without --nodes, --file, --graphs or --tu"


def own_dataset(name: str, files: Mapping[str, Path], hints: Mapping[str, Any], task: str | None) -> Dataset:
    """As it is read for the task. Without one, `task_of` says what the files imply."""
    files = in_their_roles(files, hints)
    if fault := source_fault({**files, **hints}):
        raise InputError(f"Give {FLAGS}: {fault}")
    for role, file in files.items():
        if fault := data_fault(role, file, "Check the path."):
            raise InputError(f"--{role}: {fault}")
    dataset = Dataset(name, files={role: file.resolve() for role, file in files.items()}, hints=hints)
    task = task or task_of(dataset)
    if fault := task_fault(task, is_collection(dataset)):
        raise InputError(f"--task: {fault}")
    if task == "nodes" and lacks_labels(dataset):
        raise InputError("--task: `nodes` needs their labels. Add the table of nodes, as --nodes.")
    return for_links(dataset) if task == "links" else dataset


def task_of(dataset: Dataset) -> str:
    return implied(dataset).get("task", OPTIONS["task"].default)


def in_their_roles(files: Mapping[str, Path], hints: Mapping[str, Any]) -> dict[str, Path]:
    """A lone path is known by what it holds, whichever flag named it."""
    from gearflow.data.formats.collections.recognition import collection_role
    from gearflow.data.formats.read import is_whole_graph

    lone = {role: path for role, path in files.items() if role != "folds"}
    role, path = next(iter(lone.items()), ("", Path()))
    if len(lone) != 1 or role in ("tu", "graphs") or not path.exists():
        return dict(files)
    if role == "file" and is_whole_graph(path) and path.suffix.lower() != ".xlsx":
        return dict(files)
    found = collection_role(path, hints) or ("edges" if role == "file" and not is_whole_graph(path) else role)
    return {found if key == role else key: value for key, value in files.items()}
