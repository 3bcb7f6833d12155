"""`gearflow inspect`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gearflow.cli import graph_flags as flags
from gearflow.errors import InputError

if TYPE_CHECKING:
    from gearflow.authoring.inspection import Subject


def inspect(
    names: Annotated[
        list[str] | None, typer.Argument(help="Specs or built-in datasets. [default: every spec in specs/]")
    ] = None,
    dataset: Annotated[str | None, typer.Option(help="Show only this one of a spec's datasets.")] = None,
    edges: flags.Edges = None,
    nodes: flags.Nodes = None,
    features: flags.Features = None,
    file: flags.File = None,
    graphs: flags.Graphs = None,
    tu: flags.Tu = None,
    folds: flags.Folds = None,
    task: flags.Task = None,
    id_column: flags.IdColumn = None,
    label: flags.Label = None,
    label_type: flags.LabelType = None,
    smiles: flags.Smiles = None,
    graph_id: flags.GraphId = None,
    hint: flags.Hints = None,
    seed: Annotated[int, typer.Option(min=0, help="The seed whose split is counted.")] = 0,
) -> None:
    """Show a dataset before training: its task, sizes, labels and split, and what was dropped or merged."""
    from gearflow.authoring.create import hints_from
    from gearflow.authoring.inspection import Subject, inspection
    from gearflow.authoring.own_files import FLAGS, own_dataset, task_of
    from gearflow.authoring.purposes import known_task
    from gearflow.runs.prepared import load_dataset

    files = flags.given(edges=edges, nodes=nodes, features=features, file=file, graphs=graphs, tu=tu, folds=folds)
    keys = flags.given(id=id_column, label=label, label_type=label_type, smiles=smiles, graph_id=graph_id)
    hints, task = hints_from(keys, hint or []), task and known_task(task)
    if not files and not hints:
        subjects = _named(names or [], dataset, task)
    elif names:
        raise InputError(f"Give specs, or else describe one dataset with {FLAGS}.")
    else:
        own = own_dataset(" + ".join(path.name for path in files.values()) or hints.get("pyg", ""), files, hints, task)
        subjects = [Subject(own, task or task_of(own))]

    refusals = []
    for subject in subjects:
        try:
            text, faults = inspection(subject, load_dataset(subject.dataset), seed)
        except InputError as error:
            refusals.append(str(error))
        else:
            print(text, end="\n\n")
            refusals += faults
    if refusals:
        raise InputError("\n".join(refusals))


def _named(names: list[str], only: str | None, task: str | None) -> "list[Subject]":
    from gearflow.authoring.inspection import Subject
    from gearflow.authoring.own_files import FLAGS
    from gearflow.catalogue.datasets import BUILTIN, Dataset, task_fault
    from gearflow.spec.discover import find_specs, named_specs
    from gearflow.spec.load import load_spec

    subjects = []
    for name in names or map(str, find_specs(Path("specs"))):
        if task and (fault := task_fault(task, False) if name in BUILTIN else "a spec states its own. Remove it."):
            raise InputError(f"--task: {fault}")
        if name in BUILTIN:
            subjects.append(Subject(Dataset(name, builtin=True), task or "nodes"))
            continue
        for study in map(load_spec, named_specs([name])):
            for dataset in study.datasets.values():
                runs = [run for run in study.runs if run.dataset == dataset.name and only in (None, dataset.name)]
                if runs and (subject := Subject.of(dataset, runs)) not in subjects:
                    subjects.append(subject)
    if not subjects:
        found = f"No spec here has the dataset '{only}'." if only else "There is no spec in specs/."
        raise InputError(f"{found} Name a spec or a built-in dataset, or give {FLAGS}.")
    return subjects
