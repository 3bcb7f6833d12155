"""A dataset of PyTorch Geometric with many graphs."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa
from torch import Tensor
from torch_geometric.data import Batch, Data

from gearflow.data.columns.column import Column
from gearflow.data.formats.collections.union import RawCollection
from gearflow.data.formats.matching.ids import counted
from gearflow.errors import InputError


def from_pyg(graphs: Iterable[Data], name: str) -> RawCollection:
    """Whole numbers in `x` and `edge_attr` are categories, as in PyG's molecules, and other numbers are amounts."""
    batch, path = Batch.from_data_list(list(graphs)), Path(name)
    if batch.edge_index is None or batch.y is None or len(batch.y) != batch.num_graphs:
        raise InputError(
            f"pyg: {name} has {batch.num_graphs:,} graphs, but not `edge_index` and one `y` for each. Choose a dataset "
            "of one graph, or one whose graphs have labels."
        )

    def columns(key: str, unit: str, as_one: bool = True) -> list[Column]:
        if not isinstance(tensor := batch.get(key), Tensor) or not tensor.numel():
            return []
        values, rows = tensor.to_dense().numpy().reshape(len(tensor), -1), np.arange(len(tensor))
        if as_one and values.dtype.kind == "f":
            return [Column(key, values, path, rows, unit)]
        return [
            Column(f"{key} {number}" if values.shape[1] > 1 else key, pa.array(each), path, rows, unit)
            for number, each in enumerate(values.T, 1)
        ]

    of_nodes, of_edges = columns("x", "node"), columns("edge_attr", "edge") + columns("edge_weight", "edge")
    source, target = batch.edge_index.numpy()
    return RawCollection(
        Column("graph", counted(0, batch.num_graphs), path, np.arange(batch.num_graphs), "graph"),
        batch.batch.numpy(),
        source,
        target,
        columns("y", "graph", as_one=False),
        of_nodes,
        of_edges,
        categorical=[column for column in (*of_nodes, *of_edges) if not column.is_matrix],
    )
