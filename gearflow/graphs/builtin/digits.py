"""scikit-learn's 8 × 8 handwritten digits, each joined to the images nearest to it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from gearflow.graphs.edges import undirected
from gearflow.graphs.graph import Graph, numbered
from gearflow.graphs.matrices import compact

NEIGHBOURS = 3
DARKEST = 16


def read(name: str, files: Mapping[str, Path]) -> Graph:
    pixels, labels = load_digits(return_X_y=True)
    nodes = len(labels)
    # Pixels are small whole numbers, so distances are exact, and the stable sort breaks ties alike on every machine.
    squares = np.square(pixels).sum(axis=1)
    distances = squares[:, None] + squares - 2 * pixels @ pixels.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    adjacency, _ = undirected(nodes, np.repeat(np.arange(nodes), NEIGHBOURS), nearest.ravel())
    return Graph(
        adjacency,
        compact(pixels / DARKEST),
        labels.astype(np.int64),
        class_names=numbered(10),
        ids=numbered(nodes),
        feature_names=numbered(pixels.shape[1], "pixel "),
    )
