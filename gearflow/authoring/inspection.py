"""A dataset in words and counts, to be read before training on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gearflow.authoring.split_summary import link_summary, part_summary
from gearflow.catalogue.datasets import Dataset
from gearflow.catalogue.options import Data
from gearflow.common.text import printable
from gearflow.data.columns.column import listed, word
from gearflow.data.graph import Graph
from gearflow.data.statistics import statistics
from gearflow.errors import InputError
from gearflow.spec.study import Run
from gearflow.tasks.fit import select
from gearflow.tasks.splits import Split, split_nodes

NO_ROWS = np.empty(0, np.int64)


@dataclass(frozen=True)
class Subject:
    """A dataset, and what a spec does with it."""

    dataset: Dataset
    task: str
    splits: Sequence[Split] = ("auto",)
    directed_in: Sequence[str] = ()
    """The models that keep the edges' directions in some run."""

    @classmethod
    def of(cls, dataset: Dataset, runs: Sequence[Run]) -> "Subject":
        splits = {str(run.settings.data.split): run.settings.data.split for run in runs}
        directed_in = {run.model: None for run in runs if run.settings.data.directed}
        return cls(dataset, runs[0].settings.data.task, tuple(splits.values()), tuple(directed_in))


def inspection(subject: Subject, graph: Graph, seed: int) -> tuple[str, list[str]]:
    """The text to show, and the reasons why any of the splits cannot be made. The first decides the features."""
    name, task = subject.dataset.name, subject.task if graph.membership is None else "graphs"
    sections, refusals, selected = [], [], None
    for split in subject.splits:
        try:
            if task == "links":
                sections.append(link_summary(graph, split, seed))
            else:
                sections.append(part_summary(graph, split, seed))
            selected = selected or as_trained_on(graph, task, split, seed)
        except InputError as error:
            refusals.append(f"dataset {name}: {error}")
    selected = selected or graph
    rows = {"task": task, **_facts(selected, task, subject.directed_in)}
    facts = [name, *(f"  {key:<12}{printable(value)}" for key, value in rows.items() if value)]
    notes = ["How it was read", *(f"  - {printable(note)}" for note in selected.notes)]
    return "\n\n".join(map("\n".join, [facts, *([notes] if selected.notes else []), *sections])), refusals


def as_trained_on(graph: Graph, task: str, split: Split, seed: int) -> Graph:
    """With the features that a model gets, and with notes and `ignore` for what this split leaves out."""
    if not graph.fit_by_task:
        return graph
    if task == "links":
        selection = select(graph, NO_ROWS, Data(split="random", scaling="none"))
    else:
        selection = select(graph, split_nodes(graph, split, seed)[0], Data(split=split, scaling="none"))
    notes, guesses = list(graph.notes), dict(graph.encoding["guesses"])
    if selection.leaks:
        notes.append(
            f"columns left out as giving the label away: {listed(selection.leaks)}. Each is nearly a copy of it on "
            "the training nodes. If it is known before the label is, list it under `keep`"
        )
        guesses["ignore"] = [*guesses.get("ignore", ()), *selection.leaks]
    if selection.of_split:
        notes.append(f"column left out, since test nodes have other values in it: {listed(selection.of_split)}")
    if task == "nodes" and (ties := [name for name in graph.encoding["columns"] if word(name) == "graphid"]):
        notes.append(f"this is one graph. To predict a label for each {listed(ties)}, give their table as `graphs`")
    encoding = {**graph.encoding, "guesses": guesses}
    return replace(selection.of(graph), notes=notes, encoding=encoding, fit_by_task=False)


def _facts(graph: Graph, task: str, directed_in: Sequence[str]) -> dict[str, str]:
    """A row that does not suit the task or the labels is empty."""
    facts = statistics(graph)
    lower, upper = facts["diameter"], facts["diameter_upper"]
    diameter = f"{lower}" if lower == upper else f"between {lower} and {upper} (the search limit was reached)"
    unlabelled = f"{facts['unlabelled']:,} without a label, " if task == "nodes" else ""
    stand_ins = f" ({facts['inputs']} structural ones stand in)" if graph.structural else ""
    return {
        **(_of_collection(facts) if task == "graphs" else {}),
        "nodes": f"{facts['nodes']:,} ({unlabelled}{facts['isolated']:,} without an edge)",
        "edges": f"{facts['edges']:,} (undirected, mean degree {2 * facts['edges'] / facts['nodes']:.1f})",
        "directions": _directions(graph, task, directed_in),
        "features": f"{facts['features']:,}{stand_ins}"
        + ("" if graph.edge_features is None else f", and {graph.edge_features.shape[1]:,} of each edge"),
        "missing": "" if graph.structural else f"{100 * facts['missing_share']:.3g}% of the feature entries",
        **({} if task == "links" else _of_labels(graph)),
        "components": f"{facts['components']:,} (the largest has {facts['largest_component']:,} nodes)",
        "diameter": diameter + (" (the longest of any graph)" if task == "graphs" else ""),
        "homophily": _homophily(facts["homophily"]) if (task, graph.label_type) == ("nodes", "class") else "",
    }


def _of_collection(facts: dict[str, Any]) -> dict[str, str]:
    sizes = "{graphs:,} ({unlabelled:,} without a label), of {smallest_graph:,} to {largest_graph:,} nodes"
    twins = "{twins:,} graphs look like another to message passing, {twins_labelled_otherwise:,} with another label"
    return {"graphs": sizes.format_map(facts), "twins": twins.format_map(facts) if facts["twins"] else ""}


def _of_labels(graph: Graph) -> dict[str, str]:
    if graph.label_type == "class":
        return {"classes": f"{graph.classes:,}"}
    if graph.label_type == "number":
        return {"number": graph.class_names[0]}
    each = graph.class_counts.sum() / graph.labelled.sum()
    return {"labels": f"{graph.classes:,}, of which a {graph.unit} has {each:.2f} on average"}


def _homophily(share: float | None) -> str:
    if share is None:
        return "unknown: no edge joins two labelled nodes"
    return f"{share:.3f} (the share of edges that stay within a class)"


def _directions(graph: Graph, task: str, directed_in: Sequence[str]) -> str:
    if graph.arcs is None:
        return "none, so `directed: true` changes no edge" if directed_in else ""
    source, target = (graph.ids[end[0]] for end in (graph.arcs > graph.arcs.T).nonzero())
    found = f"{one_way_edges(graph):,} edges are listed one way only, such as {source} → {target}"
    if task == "links":
        return f"dropped, since a link is a pair of nodes; {found}"
    if directed_in:
        return f"kept by {', '.join(directed_in)}; {found}"
    return f"dropped; {found}. If that means something, keep it with `directed: true` or the model `dirgnn`"


def one_way_edges(graph: Graph) -> int:
    return 0 if graph.arcs is None else graph.adjacency.nnz - graph.arcs.nnz
