"""scikit-learn's 8 × 8 handwritten digits, each joined to the images nearest to it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

from gearflow.data.builtin.plain import plain_graph
from gearflow.data.graph import Graph

NEIGHBOURS = 3
DARKEST = 16


def read(name: str, files: Mapping[str, Path]) -> Graph:
    pixels, labels = load_digits(return_X_y=True)
    # Pixels are small whole numbers, so distances are exact, and the stable sort breaks ties alike on every machine.
    squares = np.square(pixels).sum(axis=1)
    distances = squares[:, None] + squares - 2 * pixels @ pixels.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :NEIGHBOURS]
    pairs = np.column_stack([np.repeat(np.arange(len(labels)), NEIGHBOURS), nearest.ravel()])
    return plain_graph(pairs, pixels / DARKEST, labels, splits={}, directed=True)
