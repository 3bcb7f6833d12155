"""What one run learns from."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array


@dataclass(frozen=True)
class Task:
    """A graph after its split, mask, fill and scaling."""

    adjacency: csr_array
    """Symmetric float32 weights with sorted indices and an empty diagonal."""
    features: csr_array | np.ndarray
    """Finite float32, one row a node."""
    labels: np.ndarray
    """int64 class numbers, -1 where unknown."""
    classes: int
    train: np.ndarray
    """Sorted int64 node numbers, as are `validation` and `test`."""
    validation: np.ndarray
    test: np.ndarray
    diameter: int
    holdout: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    """The test nodes that no seed of this split trains or validates on."""
