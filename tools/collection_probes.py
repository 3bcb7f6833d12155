"""The probes of what reads and splits collections of graphs: the parts of each, and the arrays that they make."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gearflow.data.graph import Graph, numbered
from gearflow.runs.revisions import PartName
from gearflow.tasks.splits import split_nodes


def _scaffold_split() -> list[Any]:
    rows = np.arange(60)
    atoms = csr_array((60, 60)), np.ones((60, 1)), rows % 2, numbered(2), numbered(60), ["atom"]
    graph = Graph(*atoms, membership=rows, molecules=rows % 50, scaffolds=np.maximum(rows % 50, 12) // 2)
    return [*split_nodes(graph, {"scaffold": True, "train": 0.6, "validation": 0.2}, 1)]


PROBES: dict[str, tuple[list[PartName], Callable[[], list[Any]]]] = {
    "scaffold split": ([("split", "scaffold")], _scaffold_split),
}
