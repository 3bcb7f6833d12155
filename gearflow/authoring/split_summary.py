"""What each part of a split holds, as `inspect` shows it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gearflow.common.text import printable, spell
from gearflow.data.columns.column import listed
from gearflow.data.graph import LABEL_SCALES, PUBLIC, Graph
from gearflow.tasks.links import split as of_links
from gearflow.tasks.splits import Split, column_named, meaning, split_nodes

MOST_CLASSES_SHOWN = 60
_PARTS = ("train", "validation", "test")
_WITHOUT = {
    "training": "which no model can learn",
    "validation": "which have no say in the choice of a model",
    "test": "which no test score covers",
}
_OF_NUMBERS: dict[str, Callable[[np.ndarray], Any]] = {
    "mean": np.mean,
    "deviation": np.std,
    "least": np.min,
    "median": np.median,
    "most": np.max,
}
_HEADINGS = {"class": "Classes", "multi": "Labels", "number": "Numbers"}


def part_summary(graph: Graph, split: Split, seed: int) -> list[str]:
    """Of labelled nodes or graphs."""
    parts, meant = split_nodes(graph, split, seed), meaning(graph, split)
    drawn = "60/20/20 within each class" if graph.label_type == "class" else "60/20/20 at random"
    words = {PUBLIC: "the dataset's own", "random": drawn}.get(spell(meant), spell(meant))
    labels = [graph.labels[rows] for rows in (graph.labelled, *parts)]
    table = _numbers(graph, labels) if graph.label_type == "number" else _classes(graph, labels)
    return [_heading(_HEADINGS[graph.label_type], split, words, seed), *table, *_times(graph, meant, parts)]


def link_summary(graph: Graph, split: Split, seed: int) -> list[str]:
    trained_on, validation, test = of_links.split_links(graph, split, seed)
    counts = [graph.edges, trained_on.nnz // 2, len(validation), len(test)]
    lines = [_heading("Links", split, spell(of_links.meaning(graph, split)), seed)]
    lines += _table(("", "links", *_PARTS), [("(all)", counts)])
    if alone := int((np.diff(trained_on.indptr)[test] == 0).any(axis=1).sum()):
        lines.append(f"  Test links with an end that has no training link, which only features can find: {alone:,}")
    return lines


def _heading(what: str, split: Split, meant: str, seed: int) -> str:
    return printable(f"{what} under split: {f'auto ({meant})' if split == 'auto' else spell(split)}, seed {seed}")


def _times(graph: Graph, split: Split, parts: Sequence[np.ndarray]) -> list[str]:
    if isinstance(split, str) or "time" not in split:
        return []
    name = column_named(graph, split["time"])
    times, is_date = graph.column(name), graph.encoding["columns"][name] == "date"
    last = [times[part].max() for part in parts]
    ends = [_moment(days) if is_date else f"{days:.12g}" for days in last]
    lines = ["  By '{}', training ends at {}, validation at {} and the test at {}.".format(printable(name), *ends)]
    if undated := int((np.isnan(times) & graph.labelled).sum()):
        lines.append(f"  Labelled {graph.unit}s that have no time, and so are in no part: {undated:,}")
    return lines


def _moment(days: float) -> str:
    return str(np.datetime_as_string(np.datetime64(round(days * 86_400), "s"), unit="auto"))


def _classes(graph: Graph, labels: Sequence[np.ndarray]) -> list[str]:
    """`labels` has those of all labelled examples, and then those of each part."""
    several = graph.label_type == "multi"
    counts = np.column_stack(
        [each.sum(0) if several else np.bincount(each, minlength=graph.classes) for each in labels]
    )
    rows = list(zip(map(printable, graph.class_names), counts.tolist(), strict=True))[:MOST_CLASSES_SHOWN]
    if graph.classes > MOST_CLASSES_SHOWN:
        rows.append((f"({graph.classes - MOST_CLASSES_SHOWN:,} more)", counts[MOST_CLASSES_SHOWN:].sum(0).tolist()))
    rows.append(("(all)", [len(each) for each in labels]))
    lines = _table(("label" if several else "class", f"{graph.unit}s", *_PARTS), rows)
    for place, (part, effect) in enumerate(_WITHOUT.items(), 1):
        if absent := [name for name, count in zip(graph.class_names, counts[:, place], strict=True) if not count]:
            names = printable(listed(absent))
            lines.append(f"  {_HEADINGS[graph.label_type]} with no {part} {graph.unit}, {effect}: {names}")
    return lines


def _numbers(graph: Graph, labels: Sequence[np.ndarray]) -> list[str]:
    rows: list[tuple[str, Sequence[float]]] = [(f"{graph.unit}s", [len(each) for each in labels])]
    rows += [(name, [float(of(each)) if len(each) else np.nan for each in labels]) for name, of in _OF_NUMBERS.items()]
    lines = _table(("", "all", *_PARTS), rows)
    if scale := graph.encoding.get("label_scale"):
        lines.append(f"  These are the {LABEL_SCALES[scale].words} of the labels.")
    return lines


def _table(titles: Sequence[str], rows: Sequence[tuple[str, Sequence[float]]]) -> list[str]:
    cells = [(name, *(f"{each:,}" if isinstance(each, int) else f"{each:.4g}" for each in row)) for name, row in rows]
    width = max(len(row[0]) for row in [titles, *cells])
    return [f"  {name:<{width}}" + "".join(f"{cell:>12}" for cell in row) for name, *row in [titles, *cells]]
