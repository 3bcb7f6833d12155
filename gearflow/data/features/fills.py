"""What goes in the place of a hidden or absent feature entry.

Each fill prepares itself for a graph. It then takes a block of columns that is 0 wherever `absent` is true,
so none can read a hidden value.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from gearflow.data.matrices import column_means

PROPAGATION_STEPS = 40

Fill = Callable[[np.ndarray, np.ndarray], np.ndarray]


def mean(adjacency: csr_array) -> Fill:
    """The mean of the column's visible entries, or 0 if it has none."""

    def fill(values: np.ndarray, absent: np.ndarray) -> np.ndarray:
        return np.where(absent, column_means(values, absent), values)

    return fill


def neighbour_mean(adjacency: csr_array) -> Fill:
    """x_ij = Σ_k A_ik x_kj / Σ_k A_ik, over the neighbours k whose entry j is visible, or 0 if there are none."""

    def fill(values: np.ndarray, absent: np.ndarray) -> np.ndarray:
        weight = adjacency @ (~absent).astype(np.float32)
        return np.divide(adjacency @ values, weight, out=values.copy(), where=absent & (weight > 0))

    return fill


def propagation(adjacency: csr_array) -> Fill:
    """Feature propagation (Rossi et al., 2022): X ← D^-1/2 (A + I) D^-1/2 X, then restore the visible entries."""
    from gearflow.ops.cpu.traversal import diffused  # numba is slow to import, and the other fills do without

    smooth = adjacency + sparse.eye_array(adjacency.shape[0], dtype=np.float32, format="csr")
    scale = smooth.sum(axis=1) ** -0.5
    smooth.data *= np.repeat(scale, np.diff(smooth.indptr))
    smooth.data *= scale[smooth.indices]
    return lambda values, absent: diffused(smooth, values, absent, PROPAGATION_STEPS)
