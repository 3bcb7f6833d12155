"""The probes of what reads and splits collections of graphs: the parts of each, and the arrays that they make."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from gearflow.catalogue.datasets import Dataset
from gearflow.data.graph import Graph, numbered
from gearflow.data.matrices import dense
from gearflow.data.prepare import prepare
from gearflow.runs.revisions import PartName
from gearflow.tasks.splits import split_nodes


def _scaffold_split() -> list[Any]:
    rows = np.arange(60)
    atoms = csr_array((60, 60)), np.ones((60, 1)), rows % 2, numbered(2), numbered(60), ["atom"]
    graph = Graph(*atoms, membership=rows, molecules=rows % 50, scaffolds=np.maximum(rows % 50, 12) // 2)
    return [*split_nodes(graph, {"scaffold": True, "train": 0.6, "validation": 0.2}, 1)]


def _read(texts: Mapping[str, str], **files: str) -> list[Any]:
    with tempfile.TemporaryDirectory() as folder:
        for name, text in texts.items():
            Path(folder, name).write_text(text)
        graph = prepare(Dataset("own", files={role: Path(folder, name) for role, name in files.items()}), Path(folder))
    known = [graph.membership, graph.edge_features, graph.molecules, graph.scaffolds, *graph.splits.values()]
    return [dense(graph.adjacency), dense(graph.features), graph.labels, *(each for each in known if each is not None)]


_TU = {
    "T_A.txt": "1, 2\n2, 1\n2, 3\n5, 4\n",
    "T_graph_indicator.txt": "1\n1\n1\n2\n2\n3\n",
    "T_graph_labels.txt": "1\n-1\n1\n",
    "T_edge_labels.txt": "0\n0\n1\n2\n",
    "folds.json": '[{"test": [1], "model_selection": [{"train": [2], "validation": [0]}]}]',
}
_TABLES = {
    "graphs.csv": "graph,label\nb,x\na,y\n",
    "nodes.csv": "graph,id,size,kind\na,1,2.5,p\nb,1,,q\na,2,7,p\nb,2,1,p\nb,3,4,q\n",
    "edges.csv": "graph,source,target,length\na,1,2,0.5\nb,3,1,2\n",
}
_SMILES = {"molecules.csv": "smiles,label\nCCO,a\nOCC,b\nc1ccccc1/C=C/C,a\nN[C@@H](C)C(=O)[O-].[Na+],b\nC,a\n"}

PROBES: dict[str, tuple[list[PartName], Callable[[], list[Any]]]] = {
    "scaffold split": ([("split", "scaffold")], _scaffold_split),
    "tu": ([("reader", "tu"), ("reader", "folds")], lambda: _read(_TU, tu=".", folds="folds.json")),
    "graph tables": ([("reader", "graph tables")], lambda: _read(_TABLES, **{name[:-4]: name for name in _TABLES})),
    "smiles": ([("reader", "smiles")], lambda: _read(_SMILES, graphs="molecules.csv")),
}
