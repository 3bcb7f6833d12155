"""A first look at a user's graph, from which a spec can be written."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gearflow.authoring.inspection import as_trained_on, one_way_edges
from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns.column import Ambiguous, listed
from gearflow.data.columns.not_classes import extending_another
from gearflow.data.graph import PUBLIC, Graph
from gearflow.data.prepare import prepare
from gearflow.data.statistics import missing_share
from gearflow.errors import InputError
from gearflow.tasks.links import split as of_links
from gearflow.tasks.links.pairs import second_kind_of
from gearflow.tasks.splits import Split, split_nodes, time_splits


@dataclass(frozen=True)
class Description:
    hints: dict[str, Any]
    """The keys of the dataset's entry: those that it had, and the reader's guesses."""
    task: str
    label_type: str
    summary: str
    size: int
    """Nodes plus edges."""
    examples: int
    """The labelled nodes or graphs, or the links."""
    labelled_share: float
    missing_share: float
    class_counts: list[int]
    has_features: bool
    has_two_kinds: bool
    """Whether every link joins two kinds of node, such as a user and an item."""
    one_way_share: float
    """Of the edges."""
    folds: int
    """The repeats of the dataset's own split."""
    split: tuple[Split, str] | None
    """A split that the spec should state, with the reason."""
    doubts: tuple[str, ...]
    notes: tuple[str, ...]


def describe(dataset: Dataset, task: str, downloads: Path = Path("data/downloads")) -> Description:
    """Where a build would stop and ask, this takes the likeliest answer: the user will see it in the spec."""
    hints, doubts = dict(dataset.hints), []
    while True:
        try:
            graph = prepare(replace(dataset, hints=hints), downloads)
            break
        except Ambiguous as doubt:
            hints |= doubt.likeliest
            doubts.append(f"please check: {doubt}")
    if graph.label_type == "class" and "label_type" not in hints and (lists := extending_another(graph.class_names)):
        doubts.append(
            f"please check: {listed(lists)} are read as classes of their own. If they list several labels, state "
            "`label_type: multi`."
        )
    split = _split_to_state(graph, task)
    with suppress(InputError):
        graph = as_trained_on(graph, task, split[0] if split else "auto", seed=0)
    guesses = graph.encoding.get("guesses", {})
    return Description(
        hints=guesses | hints | {key: guesses[key] for key in guesses.keys() & {"ignore"}},
        task=task,
        label_type=graph.label_type,
        summary=_summary(graph, task),
        size=graph.nodes + graph.edges,
        examples=graph.edges if task == "links" else int(graph.labelled.sum()),
        labelled_share=float(graph.labelled.mean()),
        missing_share=missing_share(graph),
        class_counts=graph.class_counts.tolist(),
        has_features=not graph.structural,
        has_two_kinds=bool(second_kind_of(graph).any()),
        one_way_share=one_way_edges(graph) / graph.edges if graph.edges else 0,
        folds=len(graph.splits[PUBLIC]) if PUBLIC in graph.splits and not split and task != "links" else 1,
        split=split,
        doubts=tuple(doubts),
        notes=tuple(graph.notes),
    )


def _summary(graph: Graph, task: str) -> str:
    sizes = f"{graph.nodes:,} nodes, {graph.edges:,} edges, {graph.features.shape[1]:,} features"
    if task == "links":
        return f"{sizes}; the task is to predict links."
    if task == "graphs":
        sizes = f"{len(graph.labels):,} graphs with {sizes}"
    labels = {
        "class": f"{graph.classes} classes",
        "multi": f"any of {graph.classes} labels",
        "number": f"the number {listed(graph.class_names)}",
    }
    return f"{sizes}, {labels[graph.label_type]}; {graph.labelled.mean():.0%} of the {graph.unit}s have a label."


def _split_to_state(graph: Graph, task: str) -> tuple[Split, str] | None:
    by_time: Sequence[Any] = of_links.time_splits(graph) if task == "links" else time_splits(graph)
    fault = ""
    if task == "links" and not by_time:
        return None
    if task != "links" and (graph.splits or not by_time):
        try:
            split_nodes(graph, "auto", seed=0)
        except InputError as error:
            fault = f"in place of the files' own: {error}"
        else:
            return None
    if not by_time:
        return {"train": 0.6, "validation": 0.2}, fault
    others = f", or by {listed(each['time'] for each in by_time[1:])}" if len(by_time) > 1 else ""
    return by_time[0], fault or f"train on the past and test on the future{others}; `random` ignores the time"
