"""Dividing the labelled nodes, or the labelled graphs of a collection, into training, validation and test parts."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from gearflow.common.seeds import stream
from gearflow.common.suggestions import in_any_case, suggest
from gearflow.common.text import spell
from gearflow.data.graph import PUBLIC, TEST, TRAIN, UNUSED, VALIDATION, Graph
from gearflow.errors import InputError

Split = str | Mapping[str, Any]


def split_nodes(graph: Graph, split: Split, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The sorted training, validation and test nodes, or graphs, under the option `split`. All have a label."""
    parts = np.where(graph.labelled, all_parts(graph, meaning(graph, split), seed), UNUSED)
    train, validation, test = (np.flatnonzero(parts == part) for part in (TRAIN, VALIDATION, TEST))
    for name, members in (("training", train), ("validation", validation)):
        if not len(members):
            raise InputError(
                f"split: {spell(split)} leaves no {name} {graph.unit} among {graph.labelled.sum():,} labelled "
                f"{graph.unit}s. Label or mark more {graph.unit}s, or choose another split, such as "
                "{train: 0.6, validation: 0.2}."
            )
    return train, validation, test


def meaning(graph: Graph, split: Split) -> Split:
    """What `auto` stands for on this graph. Other splits stand for themselves."""
    if split != "auto":
        return split
    if graph.splits:
        return PUBLIC
    by_time = time_splits(graph)
    if len(by_time) > 1:
        raise InputError(
            f"split: several columns date the {graph.unit}s, and a random split would test on the past. Write split: "
            f"{' or '.join(map(spell, by_time[:4]))}, or split: random if the order does not matter."
        )
    return by_time[0] if by_time else "random"


def split_facts(graph: Graph) -> dict[str, str]:
    """For reports: the name of the dataset's own split, if it has one, and as JSON what `auto` stands for."""
    own = _own_splits(graph)
    facts = {"public_split": own[0] if len(own) == 1 else "", "auto_split": json.dumps("auto")}
    with suppress(InputError):
        facts["auto_split"] = json.dumps(meaning(graph, "auto"))
    return facts


def _own_splits(graph: Graph) -> list[str]:
    return [PUBLIC] if PUBLIC in graph.splits else list(graph.splits)


def time_splits(graph: Graph) -> list[Split]:
    """60/20/20 by each column that plainly dates events."""
    return [{"time": name, "train": 0.6, "validation": 0.2} for name in graph.encoding.get("event_times", ())]


def column_named(graph: Graph, name: str) -> str:
    """A column that a split names, as the node table spells it."""
    names = graph.encoding.get("columns", {})
    if found := in_any_case(name, names):
        return found
    advice = suggest(name, names) if names else "Choose another split."
    raise InputError(
        f"split: the {graph.unit}s have no column '{name}' with one value each, beside ids and labels. {advice}"
    )


def held_out(graph: Graph, share: float) -> np.ndarray:
    """The sorted labelled nodes that a split with this `holdout` only ever tests on, whatever its seed."""
    if not share:
        return np.empty(0, np.int64)
    order = _shuffled(graph, 0, "holdout")
    return np.flatnonzero(graph.labelled & np.isin(_originals(graph), order[: round(share * len(order))]))


def all_parts(graph: Graph, split: Split, seed: int) -> np.ndarray:
    """Each node's part, under any split but `auto`. Only some splits give one without a label a part that counts."""
    if isinstance(split, str):
        return _drawn(graph, {}, seed) if split == "random" else _given(graph, None, seed)
    if "column" in split:
        return _given(graph, str(split["column"]), seed)
    if "time" in split:
        return _by_time(graph, split)
    if "group" in split:
        return _by_group(graph, split, seed)
    if "scaffold" in split:
        return _by_scaffold(graph, split, seed)
    return _drawn(graph, split, seed)


def _drawn(graph: Graph, split: Mapping[str, Any], seed: int) -> np.ndarray:
    """The repeats of a molecule go where the first goes, or a model would be tested on what it has trained on."""
    if "folds" in split:
        parts = _fold(graph, split["folds"], seed)
    elif "per_class" in split:
        parts = _per_class(graph, split["per_class"], split["validation"], seed)
    elif "train" in split:
        parts = _shares(graph, split["train"], split["validation"], split.get("holdout", 0.0), seed)
    else:
        parts = _within_classes(graph, _shuffled(graph, seed, "split"), validation=0.2, test=0.2)
    return parts[_originals(graph)]


def _originals(graph: Graph) -> np.ndarray:
    """For each labelled molecule, the first labelled one that is the same. Anything else stands for itself."""
    originals = np.arange(len(graph.labels))
    if graph.molecules is not None:
        known = originals[graph.labelled]
        _, first, molecule = np.unique(graph.molecules[known], return_index=True, return_inverse=True)
        originals[known] = known[first][molecule]
    return originals


def _shuffled(graph: Graph, seed: int, purpose: str) -> np.ndarray:
    """The labelled examples without repeats, in an order that does not depend on their classes."""
    order = np.random.default_rng(stream(seed, purpose)).permutation(len(graph.labels))
    return order[graph.labelled[order] & (_originals(graph)[order] == order)]


def _by_class(graph: Graph, order: np.ndarray) -> list[np.ndarray]:
    if graph.label_type != "class":
        return [order]
    labels = graph.labels[order]
    ends = np.cumsum(np.bincount(labels, minlength=graph.classes))
    return np.split(order[np.argsort(labels, kind="stable")], ends[:-1])


def _given(graph: Graph, column: str | None, seed: int) -> np.ndarray:
    """A split that came with the data. Where it has several repeats, the seeds take them in turn."""
    if column is not None:
        names = [name for name in graph.splits if name.casefold() == column.casefold()]
    else:
        names = _own_splits(graph)
    if len(names) == 1:
        repeats = graph.splits[names[0]]
        return repeats[seed % len(repeats)]
    choices = " or ".join(f"{{column: {name}}}" if name != PUBLIC else PUBLIC for name in graph.splits)
    fix = f"Write split: {choices or '{train: 0.6, validation: 0.2}'}."
    if column is not None:
        raise InputError(f"split: no column '{column}' holds the words train, validation and test. {fix}")
    raise InputError(f"split: the dataset has {'several splits' if names else 'no public split'}. {fix}")


def _shares(graph: Graph, train: float, validation: float, holdout: float, seed: int) -> np.ndarray:
    order = _shuffled(graph, seed, "split")
    labelled = len(order)
    order = order[~np.isin(order, held_out(graph, holdout))]
    parts = np.full(len(graph.labels), TEST)
    parts[order[: round((train + validation) * labelled)]] = VALIDATION
    parts[order[: round(train * labelled)]] = TRAIN
    return parts


def _by_time(graph: Graph, split: Mapping[str, Any]) -> np.ndarray:
    name = column_named(graph, split["time"])
    if graph.encoding["columns"][name] == "category":
        raise InputError(
            f"split: column '{name}' does not hold only dates or only numbers, so it cannot order the {graph.unit}s. "
            "Mend it, or state `dates` if they are written as 01/02/2024. Without `ignore`, `gearflow inspect` names "
            "the cell."
        )
    return _in_order(graph, graph.column(name), split, f"times in '{name}'")


def _by_group(graph: Graph, split: Mapping[str, Any], seed: int) -> np.ndarray:
    """A node with an empty cell is a group of its own."""
    name = column_named(graph, split["group"])
    _, first, group = np.unique(graph.column(name), return_index=True, return_inverse=True, equal_nan=False)
    place = np.random.default_rng(stream(seed, "groups")).permutation(len(graph.labels))
    return _in_order(graph, place[first][group].astype(np.float64), split, f"groups in '{name}'")


def _by_scaffold(graph: Graph, split: Mapping[str, Any], seed: int) -> np.ndarray:
    """The scaffolds in a random order, as in Chemprop's balanced split.

    One that would fill half the validation or test set trains. The molecules without a ring are often such a one.
    """
    if graph.scaffolds is None:
        raise InputError("split: only molecules have scaffolds. Give the dataset as `smiles`, or split by `group`.")
    sizes = np.bincount(graph.scaffolds, graph.labelled)
    smaller_part = min(split["validation"], 1 - split["train"] - split["validation"]) * sizes.sum()
    place = np.random.default_rng(stream(seed, "scaffolds")).permutation(len(sizes)).astype(np.float64)
    large = sizes > smaller_part / 2
    place[large] -= len(sizes) * sizes[large]  # the largest first
    return _in_order(graph, place[graph.scaffolds], split, "scaffolds")


def _in_order(graph: Graph, keys: np.ndarray, split: Mapping[str, Any], what: str) -> np.ndarray:
    return cut_in_order(keys, graph.labelled, split, f"labelled {graph.unit}s", what)


def cut_in_order(keys: np.ndarray, counted: np.ndarray, split: Mapping[str, Any], whose: str, what: str) -> np.ndarray:
    """Cut as near to the shares of the `counted` as can be without parting equal keys. A key of NaN is in no part."""
    distinct, counts = np.unique(keys[counted & ~np.isnan(keys)], return_counts=True)
    if len(distinct) < 3:
        raise InputError(
            f"split: the {whose} have {len(distinct)} different {what}, and training, validation and the test need "
            "one each. Choose another column, or split: random."
        )
    shares = np.cumsum(counts) / counts.sum()
    last_trained = int(np.abs(shares[:-2] - split["train"]).argmin())
    later = shares[last_trained + 1 : -1]
    last_validated = last_trained + 1 + int(np.abs(later - split["train"] - split["validation"]).argmin())
    parts = np.searchsorted(distinct[[last_trained, last_validated]], keys)
    return np.where(np.isnan(keys), UNUSED, np.array([TRAIN, VALIDATION, TEST])[parts])


def _within_classes(graph: Graph, order: np.ndarray, validation: float, test: float) -> np.ndarray:
    """Shares of each class. A tiny class serves training first, then validation."""
    parts = np.full(len(graph.labels), TEST)
    for members in _by_class(graph, order):
        size = len(members)
        tested = min(max(round(test * size), 1 if test else 0), max(size - 2, 0))
        validated = max(round(validation * size), 1) if size > 1 else 0
        parts[members[: size - tested]] = VALIDATION
        parts[members[: size - tested - validated]] = TRAIN
    return parts


def _fold(graph: Graph, folds: int, seed: int) -> np.ndarray:
    """Seeds 0 to K-1 test on the K folds of one division, the next K seeds on those of another, and so on."""
    order = _shuffled(graph, seed // folds, "folds")
    if folds > len(order):
        raise InputError(f"split: {folds} folds need more than {len(order)} labelled {graph.unit}s. Use fewer folds.")
    classes = _by_class(graph, order)
    if graph.fit_by_task:  # whatever their names
        classes.sort(key=lambda members: members[:1].tolist())
    tested = np.concatenate(classes)[seed % folds :: folds]
    rest = _shuffled(graph, seed, "split")
    return _within_classes(graph, rest[~np.isin(rest, tested)], validation=0.2, test=0)


def _per_class(graph: Graph, per_class: int, validation: int, seed: int) -> np.ndarray:
    if graph.label_type != "class":
        raise InputError("split: `per_class` is for labels that are one class each. Split by shares.")
    order = _shuffled(graph, seed, "split")
    parts = np.full(len(graph.labels), TEST)
    for name, members in zip(graph.class_names, _by_class(graph, order), strict=True):
        if len(members) < per_class:
            raise InputError(
                f"split: per_class is {per_class}, but class '{name}' has {len(members)} labelled {graph.unit}s. "
                "Lower it, or split by shares."
            )
        parts[members[:per_class]] = TRAIN
    rest = order[parts[order] == TEST]
    if len(rest) < validation:
        raise InputError(
            f"split: validation is {validation}, but training leaves {len(rest)} labelled {graph.unit}s. "
            "Lower one of them."
        )
    parts[rest[:validation]] = VALIDATION
    return parts
