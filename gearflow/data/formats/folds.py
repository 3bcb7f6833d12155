"""Fixed folds in a JSON file, as Errica et al. (2020) published theirs."""

from dataclasses import replace
from typing import Any

import numpy as np

from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns.column import first
from gearflow.data.columns.parts import part_of_mask
from gearflow.data.formats.opening import read_json, reading
from gearflow.data.graph import PUBLIC, TEST, TRAIN, UNUSED, VALIDATION, Graph
from gearflow.errors import InputError

_FORM = 'Write a list with {"train": [...], "validation": [...], "test": [...]} for each fold.'


def with_folds(graph: Graph, dataset: Dataset) -> Graph:
    """The folds become the repeats of the dataset's own split."""
    path = dataset.files["folds"]
    with reading(path, "JSON"):
        document = read_json(path, dataset.hints, dict)
    folds = document if isinstance(document, list) and document else [document]
    repeats = np.stack([_parts(fold, graph, f"{path}, fold {number}") for number, fold in enumerate(folds)])
    notes = [*graph.notes, f"folds are from {path.name}, and the seeds take them in turn: {len(folds):,}"]
    if unused := int((graph.labelled & (repeats == UNUSED).all(axis=0)).sum()):
        notes.append(f"labelled {graph.unit}s that are in no fold: {unused:,}")
    return replace(graph, splits={**graph.splits, PUBLIC: repeats}, notes=notes)


def _parts(fold: Any, graph: Graph, where: str) -> np.ndarray:
    lists = dict(fold) if isinstance(fold, dict) else {}
    inner = lists.pop("model_selection", None)
    if isinstance(inner, list) and inner and isinstance(inner[0], dict):
        lists |= inner[0]
    by_part = {part_of_mask(name): members for name, members in lists.items()}
    parts = np.full(len(graph.labels), UNUSED, np.int8)
    for part, name in ((TRAIN, "train"), (VALIDATION, "validation"), (TEST, "test")):
        listed = by_part.get(part)
        if not isinstance(listed, list):
            raise InputError(f"{where} has no list '{name}'. {_FORM}")
        if strays := [each for each in listed if not _is_position(each, len(parts))]:
            raise InputError(
                f"{where}, '{name}': {strays[0]!r} is not among the positions of the {len(parts):,} {graph.unit}s, "
                "which are whole numbers from 0. Check that the folds are this dataset's."
            )
        members = np.array(listed, np.int64)
        if (twice := first(parts[members] != UNUSED)) is not None:
            raise InputError(f"{where}: {graph.unit} {members[twice]} is in two parts. Put it in one.")
        parts[members] = part
    return parts


def _is_position(value: Any, count: int) -> bool:
    return type(value) in (int, float) and 0 <= value < count and value % 1 == 0
