"""The January 2014 Reddit graph of Hu et al. (2020)."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gearflow.errors import InputError
from gearflow.graphs.builtin import pickles
from gearflow.graphs.edges import undirected
from gearflow.graphs.graph import Graph, numbered
from gearflow.graphs.matrices import compact


def read(name: str, files: Mapping[str, Path]) -> Graph:
    labels = np.asarray(pickles.load(files["graph1.y.pkl"]), np.int64)
    features = np.asarray(pickles.load(files["graph1.x.pkl"]), np.float32)
    nodes = len(labels)
    if features.ndim != 2 or len(features) != nodes:
        raise InputError(f"{files['graph1.x.pkl']} has shape {features.shape}, not a row for each of {nodes} nodes.")
    pairs = np.loadtxt(files["graph1.edgelist"], dtype=np.int64, skiprows=1, ndmin=2)  # line 1 is the node count
    adjacency, notes = undirected(nodes, pairs[:, 0], pairs[:, 1])
    return Graph(
        adjacency,
        compact(features),
        labels,
        class_names=numbered(labels.max() + 1),
        ids=numbered(nodes),
        feature_names=numbered(features.shape[1], "x"),
        notes=notes,
    )
