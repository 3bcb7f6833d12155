"""A first look at a user's graph, from which a spec can be written."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gearflow.authoring.inspection import as_trained_on
from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns.column import Ambiguous, listed
from gearflow.data.graph import Graph
from gearflow.data.prepare import prepare
from gearflow.data.statistics import missing_share
from gearflow.errors import InputError
from gearflow.tasks.splits import Split, split_nodes, time_splits


@dataclass(frozen=True)
class Description:
    hints: dict[str, Any]
    """The keys of the dataset's entry: those that it had, and the reader's guesses."""
    nodes: int
    edges: int
    features: int
    """The width that models see, structural features included."""
    classes: int
    labelled_share: float
    missing_share: float
    class_counts: dict[str, int]
    split: tuple[Split, str] | None
    """A split that the spec should state, with the reason."""
    notes: tuple[str, ...]


def describe(dataset: Dataset, downloads: Path = Path("data/downloads")) -> Description:
    """Where a build would stop and ask, this takes the likeliest answer: the user will see it in the spec."""
    hints, doubts = dict(dataset.hints), []
    while True:
        try:
            graph = prepare(replace(dataset, hints=hints), downloads)
            break
        except Ambiguous as doubt:
            hints |= doubt.likeliest
            doubts.append(f"please check: {doubt}")
    split = _split_to_state(graph)
    with suppress(InputError):
        chosen = split[0] if split else "auto"
        graph = as_trained_on(graph, chosen, split_nodes(graph, chosen, seed=0)[0])
    guesses = graph.encoding.get("guesses", {})
    return Description(
        hints=guesses | hints | {key: guesses[key] for key in guesses.keys() & {"ignore"}},
        nodes=graph.nodes,
        edges=graph.edges,
        features=graph.features.shape[1],
        classes=graph.classes,
        labelled_share=float((graph.labels >= 0).mean()),
        missing_share=missing_share(graph),
        class_counts=dict(zip(graph.class_names, graph.class_counts.tolist(), strict=True)),
        split=split,
        notes=(*doubts, *graph.notes),
    )


def _split_to_state(graph: Graph) -> tuple[Split, str] | None:
    by_time, fault = time_splits(graph), ""
    if graph.splits or not by_time:
        try:
            split_nodes(graph, "auto", seed=0)
        except InputError as error:
            fault = f"in place of the files' own: {error}"
        else:
            return None
    if not by_time:
        return {"train": 0.6, "validation": 0.2}, fault
    others = f", or by {listed(graph.encoding['event_times'][1:])}" if len(by_time) > 1 else ""
    return by_time[0], fault or f"train on the past and test on the future{others}; `random` ignores the time"
