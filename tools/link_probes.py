"""The probes of `task: links`."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from gearflow.catalogue.datasets import Dataset
from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph
from gearflow.training.loop import train

_SMALL = {"task": "links", "layers": 2, "width": 16, "epochs": 3, "dropout": 0.2}
_NCN = {"architecture": "ncn", "decoder": "ncn"}
VARIATIONS: list[dict[str, Any]] = [
    {"decoder": "dot", "split": "random"},
    {"architecture": "gae", "decoder_layers": 3, "decoder_skip": True, "decoder_activation": "silu"},
    _NCN | {"decoder_edge_dropout": 0.3, "negatives_per_link": 2, "batch_size": 20},
    _NCN | {"completion": True, "completion_offset": 0.0},
    {"architecture": "heuristic", "heuristic": "adamic-adar"},
    {"architecture": "heuristic", "heuristic": "resource-allocation", "negatives": "hard"},
    {"architecture": "heuristic", "heuristic": "preferential-attachment"},
]


def link_settings(options: dict[str, Any]) -> Settings:
    return Settings.of(_SMALL | options)


def link_values(settings: Settings, with_features: Graph) -> list[float]:
    """On that graph, and on a dated list of edges alone."""
    values = []
    for graph in (with_features, _edge_list()):
        outcome = train(part("task", "links").split(graph, settings, 1, 5), settings, 1)
        values += [*outcome.curve["train_loss"], outcome.metrics["val_loss"], outcome.metrics["test_loss"]]
    return values


def _edge_list() -> Graph:
    ends = np.random.RandomState(0).randint(40, size=(150, 2))
    rows = (f"n{u},n{v},{at % 3 + 1},2024-01-{at % 28 + 1:02}" for at, (u, v) in enumerate(ends))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "edges.csv")
        path.write_text("\n".join(["source,target,weight,day", *rows]))
        return part("reader", "files")(Dataset("own", files={"edges": path}, hints={"label": False}), folder, None)
