"""Graphs, their statistics and tasks: each is loaded if it is stored whole, and else computed and stored."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from gearflow.catalogue.datasets import Dataset, task_fault
from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.catalogue.suitability import LABEL_TYPE, broken_rules
from gearflow.common.files import read_json, write_json
from gearflow.common.folders import DOWNLOADS
from gearflow.common.hashing import file_digest
from gearflow.data import storage
from gearflow.data.graph import LABEL_SCALES, Graph
from gearflow.data.storage import CorruptFile
from gearflow.errors import InputError
from gearflow.runs.identity import Edited, Identifier, PlannedRun, Source
from gearflow.spec.study import Run
from gearflow.tasks.seams import Task


def load_dataset(dataset: Dataset) -> Graph:
    """The dataset's graph with its directions, downloaded and prepared if need be."""
    return graph_of(Identifier().source(dataset), directed=True)


def graph_of(source: Source, directed: bool = False) -> Graph:
    """If it is to be `directed`, one that was stored before directions were kept is read again."""
    with suppress(FileNotFoundError, CorruptFile):
        return storage.load(Graph, source.graph_file, needed=["arcs"] if directed else [])
    from gearflow.data.prepare import prepare

    _require_unedited(source)
    graph = prepare(source.dataset, DOWNLOADS)
    _require_unedited(source)
    storage.save(graph, source.graph_file)
    return graph


def facts_of(source: Source) -> dict[str, Any]:
    """The graph's statistics, with what the tables need to know of its classes."""
    if facts := read_json(source.statistics_file):
        return facts
    from gearflow.data.statistics import statistics
    from gearflow.tasks.splits import split_facts

    graph = graph_of(source)
    facts = {
        "statistics": statistics(graph) | split_facts(graph),
        "label_type": graph.label_type,
        "class_names": list(graph.class_names),
        "class_counts": graph.class_counts.tolist(),
        "drawable": graph.positions is not None,
    }
    if len(times := graph.encoding.get("edge_times", ())) == 1:  # by which `split: auto` divides links
        facts["statistics"]["edge_time"] = times[0]
    if scale := graph.encoding.get("label_scale"):
        facts["label_scale"] = LABEL_SCALES[scale].words
    write_json(source.statistics_file, facts)
    return facts


def require_suited(runs: Iterable[Run], graph: Graph) -> None:
    """Refuse what `validate` would have refused, had the dataset's entry stated its label type."""
    faults: dict[str, None] = {}
    for run in runs:
        values = {**run.largest.options, LABEL_TYPE: graph.label_type}
        for rule in broken_rules(values):
            faults[f"dataset {run.dataset}, model {run.model}: {rule.refusal(run.model, values)}"] = None
    if faults:
        raise InputError("\n".join(faults))


def make_task(graph: Graph, settings: Settings, seed: int, diameter: int, split: bool = True) -> Task:
    """`Task.split`, or else `Task.unsplit`, with the transforms' result taken from the store where it is there."""
    if fault := task_fault(settings.data.task, graph.membership is not None):
        raise InputError(fault)
    kind = part("task", settings.data.task)
    make = kind.split if split else kind.unsplit
    if not settings.data.transforms:
        return make(graph, settings, seed, diameter)
    from gearflow.runs.transformed import with_transforms

    return with_transforms(make(graph, settings.changed(transforms=[]), seed, diameter), settings, seed)


class Tasks:
    """Makes the tasks of runs, sharing them between jobs through `folder`. Runs in a row often need the same one."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._graph: tuple[tuple[str, bool], Graph] | None = None
        self._task: tuple[str, Task] | None = None

    def of(self, planned: PlannedRun) -> Task:
        if self._task is None or self._task[0] != planned.task_id:
            self._task = None  # frees it before the next one is made
            self._task = planned.task_id, self._load_or_make(planned)
        return self._task[1]

    def _load_or_make(self, planned: PlannedRun) -> Task:
        kind = part("task", planned.run.settings.data.task)
        path = self._folder / f"{planned.task_id}.npz" if self._folder else None
        if path:
            with suppress(FileNotFoundError, CorruptFile):
                return storage.load(kind, path)
        source, directed = planned.source, planned.run.settings.data.directed
        if self._graph is None or self._graph[0] != (source.id, directed):
            self._graph = (source.id, directed), graph_of(source, directed)
        try:
            diameter = facts_of(source)["statistics"]["diameter"]
            task = make_task(self._graph[1], planned.run.settings, planned.run.seed, diameter)
        except InputError as error:
            raise InputError(f"dataset {source.dataset.name}: {error}") from error
        if path:
            storage.save(task, path)
        return task


def _require_unedited(source: Source) -> None:
    if Identifier().graph_id(source.dataset, file_digest) != source.id:
        raise Edited(f"the files of dataset {source.dataset.name} changed during the build. Run again.")
