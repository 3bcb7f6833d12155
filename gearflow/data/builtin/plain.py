"""A graph from arrays in which nodes, classes and features have numbers and no names."""

from collections.abc import Mapping

import numpy as np

from gearflow.data.edges import edge_matrices
from gearflow.data.graph import Graph, numbered
from gearflow.data.matrices import Matrix, compact


def plain_graph(
    pairs: np.ndarray, features: Matrix, labels: np.ndarray, splits: Mapping[str, np.ndarray], directed: bool = False
) -> Graph:
    adjacency, arcs, notes = edge_matrices(len(labels), pairs[:, 0], pairs[:, 1], both_ways=not directed)
    names = numbered(labels.max() + 1), numbered(len(labels)), numbered(features.shape[1], "x")
    return Graph(adjacency, compact(features), labels.astype(np.int64), *names, splits=splits, notes=notes, arcs=arcs)
