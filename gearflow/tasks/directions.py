"""What `directed: true` changes in a task. Fills, positions and the diameter still follow each edge both ways."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from gearflow.data.edges import incoming
from gearflow.data.graph import Graph


def along_edges(graph: Graph) -> csr_array:
    """The task's adjacency, by which a node hears from those that point at it."""
    return graph.adjacency if graph.arcs is None else incoming(graph.arcs)


def with_degrees(graph: Graph) -> Graph:
    """Structural features, with log(1 + degree) of the edges that arrive and of those that leave."""
    arcs = graph.adjacency if graph.arcs is None else graph.arcs
    degrees = np.bincount(arcs.indices, minlength=graph.nodes), np.diff(arcs.indptr)
    assert graph.uneven is not None
    return replace(
        graph,
        features=np.column_stack([graph.features, *np.log1p(degrees, dtype=np.float32)]),
        feature_names=[*graph.feature_names, "log in-degree", "log out-degree"],
        uneven=np.append(graph.uneven, [True, True]),
    )
