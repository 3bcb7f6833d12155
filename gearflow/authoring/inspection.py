"""A dataset in words and counts, to be read before training on it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from gearflow.catalogue.options import Data
from gearflow.common.text import printable, spell
from gearflow.data.columns.column import listed
from gearflow.data.graph import PUBLIC, Graph
from gearflow.data.statistics import statistics
from gearflow.errors import InputError
from gearflow.tasks.fit import select
from gearflow.tasks.splits import Split, column_named, meaning, split_nodes

MOST_CLASSES_SHOWN = 60
_IN_WORDS = {PUBLIC: "the dataset's own", "random": "60/20/20 within each class"}
_WITHOUT = {
    "training": "which no model can learn",
    "validation": "which have no say in the choice of a model",
    "test": "which no test score covers",
}


def inspection(name: str, graph: Graph, splits: Sequence[Split], seed: int) -> tuple[str, list[str]]:
    """The text to show, and the reasons why any of the splits cannot be made. The first decides the features."""
    sections, refusals, selected = [], [], None
    for split in splits:
        try:
            parts = split_nodes(graph, split, seed)
        except InputError as error:
            refusals.append(f"dataset {name}: {error}")
            continue
        sections.append([f"Classes under split: {_split_name(graph, split)}, seed {seed}", *_classes(graph, parts)])
        sections[-1] += [f"  {printable(line)}" for line in _times(graph, meaning(graph, split), parts)]
        selected = selected or as_trained_on(graph, split, parts[0])
    selected = selected or graph
    notes = ["How it was read", *(f"  - {printable(note)}" for note in selected.notes)]
    sections = [[name, *_facts(selected)], *([notes] if selected.notes else []), *sections]
    return "\n\n".join("\n".join(section) for section in sections), refusals


def as_trained_on(graph: Graph, split: Split, train: np.ndarray) -> Graph:
    """With the features that a model gets, and with notes and `ignore` for what this split leaves out."""
    if not graph.fit_by_task:
        return graph
    selection = select(graph, train, Data(split=split, scaling="none"))
    notes, guesses = list(graph.notes), dict(graph.encoding["guesses"])
    if selection.leaks:
        notes.append(
            f"columns left out as giving the label away: {listed(selection.leaks)}. Each is nearly a copy of it on "
            "the training nodes. If it is known before the label is, list it under `keep`"
        )
        guesses["ignore"] = [*guesses.get("ignore", ()), *selection.leaks]
    if selection.of_split:
        notes.append(f"column left out, since test nodes have other values in it: {listed(selection.of_split)}")
    encoding = {**graph.encoding, "guesses": guesses}
    return replace(selection.of(graph), notes=notes, encoding=encoding, fit_by_task=False)


def _facts(graph: Graph) -> list[str]:
    facts = statistics(graph)
    lower, upper = facts["diameter"], facts["diameter_upper"]
    rows = {
        "nodes": f"{facts['nodes']:,} ({facts['unlabelled']:,} without a label, {facts['isolated']:,} without an edge)",
        "edges": f"{facts['edges']:,} (undirected, mean degree {2 * facts['edges'] / facts['nodes']:.1f})",
        "features": f"{facts['features']:,}"
        + (f" ({facts['inputs']} structural ones stand in)" if graph.structural else ""),
        "missing": f"{100 * facts['missing_share']:.3g}% of the feature entries",
        "classes": f"{facts['classes']:,}",
        "components": f"{facts['components']:,} (the largest has {facts['largest_component']:,} nodes)",
        "diameter": f"{lower}" if lower == upper else f"between {lower} and {upper} (the search limit was reached)",
        "homophily": "unknown: no edge joins two labelled nodes"
        if facts["homophily"] is None
        else f"{facts['homophily']:.3f} (the share of edges that stay within a class)",
    }
    return [f"  {key:<12}{value}" for key, value in rows.items()]


def _split_name(graph: Graph, split: Split) -> str:
    if split != "auto":
        return spell(split)
    meant = spell(meaning(graph, split))
    return f"auto ({_IN_WORDS.get(meant, meant)})"


def _times(graph: Graph, split: Split, parts: Sequence[np.ndarray]) -> list[str]:
    if isinstance(split, str) or "time" not in split:
        return []
    name = column_named(graph, split["time"])
    times, is_date = graph.column(name), graph.encoding["columns"][name] == "date"
    last = [times[part].max() for part in parts]
    ends = [_moment(days) if is_date else f"{days:.12g}" for days in last]
    lines = ["By '{}', training ends at {}, validation at {} and the test at {}.".format(name, *ends)]
    if undated := int((np.isnan(times) & (graph.labels >= 0)).sum()):
        lines.append(f"Labelled nodes that have no time, and so are in no part: {undated:,}")
    return lines


def _moment(days: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(days * 86_400), "s"), unit="auto"))


def _classes(graph: Graph, parts: Sequence[np.ndarray]) -> list[str]:
    counts = np.column_stack(
        [graph.class_counts, *(np.bincount(graph.labels[p], minlength=graph.classes) for p in parts)]
    )
    names = [printable(name) for name in graph.class_names]
    rows = list(zip(names, counts, strict=True))[:MOST_CLASSES_SHOWN]
    if graph.classes > MOST_CLASSES_SHOWN:
        rows.append((f"({graph.classes - MOST_CLASSES_SHOWN:,} more)", counts[MOST_CLASSES_SHOWN:].sum(axis=0)))
    rows.append(("(all)", counts.sum(axis=0)))
    width = max(len(name) for name, _ in rows)
    lines = [f"  {'class':<{width}}" + "".join(f"{title:>12}" for title in ("nodes", "train", "validation", "test"))]
    lines += [f"  {name:<{width}}" + "".join(f"{count:>12,}" for count in row) for name, row in rows]
    for place, (part, effect) in enumerate(_WITHOUT.items(), 1):
        if absent := [name for name, count in zip(graph.class_names, counts[:, place], strict=True) if not count]:
            lines.append(f"  Classes with no {part} node, {effect}: {printable(listed(absent))}")
    return lines
