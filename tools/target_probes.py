"""The probes of numbers and of several labels."""

from dataclasses import replace

import numpy as np

from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph, numbered
from gearflow.training.loop import train


def values(label_type: str, graph: Graph, settings: Settings) -> list[float]:
    """Of a run on the graph, with labels of this type made from its classes."""
    nodes = np.arange(graph.nodes)
    if label_type == "number":
        labels = np.where(graph.labelled, 50 + 10 * graph.labels + nodes % 11, np.nan)
    else:
        flags = np.column_stack([graph.labels > 0, graph.labels == 1, nodes % 9 == 0])
        labels = np.where(graph.labelled[:, None], flags, -1).astype(np.int8)
    names = numbered(3 if label_type == "multi" else 1)
    graph = replace(graph, labels=labels, class_names=names, label_type=label_type)
    outcome = train(part("task", "nodes").split(graph, settings, 1, 5), settings, 1)
    return [*outcome.curve["train_loss"], *(score for _, score in sorted(outcome.metrics.items()))]
