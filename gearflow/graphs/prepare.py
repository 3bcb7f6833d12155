"""From a dataset's entry in a spec to its graph."""

from dataclasses import replace
from importlib import import_module
from pathlib import Path

from gearflow.graphs.catalogue import BUILTIN, reader_module
from gearflow.graphs.download import fetch
from gearflow.graphs.graph import Graph
from gearflow.graphs.scaling import standardisation
from gearflow.spec.study import Dataset


def prepare(dataset: Dataset, downloads: Path, like: Graph | None = None) -> Graph:
    """Read a dataset, fetching into `downloads` what is not yet there.

    With `like`, an older version of the same graph, the result has that version's classes, feature columns and
    scaling, so that a model trained on the older one applies.
    """
    reader = import_module(reader_module(dataset))
    if dataset.builtin:
        files = {Path(file.path).name: fetch(file, downloads) for file in BUILTIN[dataset.name].files}
        return reader.read(dataset.name, files)
    graph = reader.read(dataset, downloads, like)
    if like is None:
        return graph
    return replace(graph, uneven=like.uneven, standardisation=standardisation(like.features))
