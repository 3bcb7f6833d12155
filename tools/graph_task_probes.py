"""Models of whole graphs, each trained on a tiny fixed collection."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gearflow.catalogue.parts import choices, part
from gearflow.catalogue.settings import Settings
from gearflow.data.edges import undirected
from gearflow.data.graph import Graph, numbered
from gearflow.data.matrices import row_of_entries
from gearflow.training.loop import train

GRAPHS = 30


def collection() -> Graph:
    """It has lone nodes, gaps, and uneven features on its nodes and edges."""
    random = np.random.RandomState(0)
    sizes, labels = np.arange(GRAPHS) % 7 + 1, np.arange(GRAPHS) % 3
    membership = np.arange(GRAPHS).repeat(sizes)
    sources = np.tile(np.arange(len(membership)), 2)
    targets = (sizes.cumsum() - sizes)[membership[sources]] + random.randint(sizes[membership[sources]])
    adjacency, _ = undirected(len(membership), sources, targets)
    features = (random.normal(size=(len(membership), 4)) + np.eye(4)[labels[membership]]) * [1, 1, 1, 5]
    features[random.random_sample(features.shape) < 0.03] = np.nan
    ends = row_of_entries(adjacency) + adjacency.indices
    return Graph(
        adjacency,
        features.astype(np.float32),
        labels,
        *map(numbered, (3, GRAPHS, 4)),
        uneven=np.arange(4) > 2,
        membership=membership,
        edge_features=np.stack([ends % 2, ends % 13], axis=1).astype(np.float32),
    )


def variations() -> Iterator[dict[str, Any]]:
    yield from ({"pooling": name, "post_layers": 2} for name in choices("pooling"))
    # Larger first weights, or Adam, would blow rounding errors up.
    gin = {"backbone": "gin", "norm": "batch", "width": 64, "optimizer": "sgd", "lr": 0.001, "init": "pytorch"}
    yield gin | {"own_weight": "learned", "virtual_node": True, "post_layers": 1}
    yield gin | {"edge_features": False, "missing": 0.3, "fill": "mean", "post_layers": 1}
    yield from ({"norm": name, "skip": "gear"} for name in ("pairnorm", "pairnorm-si", "pairnorm-scs", "contranorm"))
    yield {"backbone": "janossy"}
    yield {"architecture": "gcnii", "post_layers": 1}


def losses(settings: Settings) -> list[float]:
    outcome = train(part("task", "graphs").split(collection(), settings, 1, 5), settings, 1)
    return [*outcome.curve["train_loss"], outcome.metrics["val_loss"], outcome.metrics["test_loss"]]
