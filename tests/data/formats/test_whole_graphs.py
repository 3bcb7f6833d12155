"""Graphs in one file, and public graphs as they were published."""

import os
import re

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gearflow.data.matrices import dense
from gearflow.data.statistics import statistics
from gearflow.errors import InputError
from gearflow.tasks.splits import split_nodes

PAIRS = np.array([[0, 1], [1, 2], [3, 2]])
PATH = [[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 1], [0, 0, 1, 0]]
FEATURES = np.array([[1, 0], [0, 2], [3, 0], [0, 0.5]])
MASKS = np.eye(4, dtype=bool)
ARRAYS = {"edges": PAIRS, "node_features": FEATURES, "node_labels": np.array([0, 1, 1, -1])}


def csr_parts(stem, matrix):
    matrix = sparse.csr_array(matrix)
    return {f"{stem}{part}": getattr(matrix, part) for part in ("data", "indices", "indptr", "shape")}


@pytest.fixture
def archive(read, tmp_path):
    def archive(arrays, **hints):
        np.savez(tmp_path / "graph.npz", **arrays)
        return read(file=tmp_path / "graph.npz", **hints)

    return archive


@pytest.mark.parametrize(
    "arrays",
    [
        ARRAYS,
        ARRAYS | {"node_labels": ARRAYS["node_labels"].astype(">i4"), "edges": PAIRS.astype(float)},
        {"edge_index": PAIRS.T, "x": FEATURES, "y": [[0], [1], [1], [np.nan]]},
        {**csr_parts("adj_", np.triu(PATH)), **csr_parts("attr_", FEATURES), "labels": [0, 1, 1, -1]},
        {**csr_parts("adj_matrix.", PATH), "attr_matrix": FEATURES, "labels": [[1, 0], [0, 1], [0, 1], [0, 0]]},
    ],
)
def test_layouts_of_an_archive(archive, arrays):
    graph = archive(arrays)
    assert (graph.adjacency.toarray().tolist(), dense(graph.features).tolist()) == (PATH, FEATURES.tolist())
    assert (graph.ids, graph.class_names, graph.labels.tolist()) == (list("0123"), ["0", "1"], [0, 1, 1, -1])


def test_names_and_weights_in_an_archive(archive):
    graph = archive(
        ARRAYS | {"class_names": ["z", "a"], "node_names": np.array(list("pqrs"), "S"), "edge_weight": [2, 4, 6]}
    )
    assert (graph.ids, [graph.class_names[label] for label in graph.labels[:3]]) == (list("pqrs"), list("zaa"))
    np.testing.assert_allclose(sparse.triu(graph.adjacency).data, [0.5, 1, 1.5])


@pytest.mark.parametrize(
    "masks",
    [
        {"train_masks": MASKS[[0, 1]], "val_masks": MASKS[[1, 0]], "test_masks": MASKS[[2, 2]]},
        {"train_mask": MASKS[:, [0, 1]], "val_mask": MASKS[:, [1, 0]], "test_mask": MASKS[2]},
        {"idx_train": [1], "idx_val": [0], "idx_test": [2]},
    ],
)
def test_an_archive_brings_its_split(archive, masks):
    assert [part.tolist() for part in split_nodes(archive(ARRAYS | masks), "public", 1)] == [[1], [0], [2]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edges": [[0, 1], [1, 2], [2, 4]]}, "'edges', edge 2: [2, 4] is not two of the nodes 0 to 3"),
        ({"node_features": np.where(FEATURES == 3, np.inf, 1)}, "node_features[2, 0]: inf is infinite"),
        ({"node_features": FEATURES[:3]}, "shape (3, 2), and the graph has 4 nodes"),
        ({"node_labels": [1, 1, 1, 1]}, "every label is '1'"),
        ({"node_labels": [0, 1, np.inf, 1]}, "node 2, column 'node_labels': 'inf' is infinite"),
        ({"node_labels": np.full((4, 2), 0.5)}, "gives node 0 amounts"),
        ({"train_mask": MASKS[1], "val_mask": MASKS[1]}, "node 1, counted from 0, is in two parts"),
        ({"edge_weight": [1, -1, 1]}, "edge 1: -1 is not a finite weight"),
        (csr_parts("adj_", PATH) | {"adj_indices": [1, 0, 2, 1, 3, 99]}, "cannot be read as a CSR matrix"),
    ],
)
def test_a_bad_archive_is_refused(archive, change, message):
    with pytest.raises(InputError, match=re.escape(message)):
        archive(ARRAYS | change)


def test_nothing_is_unpickled_and_a_cut_archive_is_named(archive, read, tmp_path):
    class Makes:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    objects = np.array([Makes()] * 4)
    with pytest.raises(InputError, match="'node_features' holds Python objects"):
        archive(ARRAYS | {"node_features": objects})
    assert "arrays not used: 'node_names'" in archive(ARRAYS | {"node_names": objects}).notes
    assert not (tmp_path / "made").exists()
    (path := tmp_path / "graph.npz").write_bytes(path.read_bytes()[:400])
    with pytest.raises(InputError, match=r"graph\.npz cannot be read .* cut short"):
        read(file=path)


@pytest.mark.parametrize("suffix", [".graphml", ".gml", ".graphml.gz"])
def test_graphs_that_networkx_wrote(read, tmp_path, suffix):
    written = nx.MultiDiGraph()
    written.add_nodes_from(
        [("007", {"club": "é", "age": 2.5}), ("7", {"club": "b", "age": 4.5}), ("Zoë", {"age": 1.0})]
    )
    written.add_weighted_edges_from([("007", "7", 1), ("007", "7", 2), ("7", "007", 2), ("Zoë", "7", 1)])
    (nx.write_gml if suffix == ".gml" else nx.write_graphml)(written, path := tmp_path / f"graph{suffix}")
    graph = read(file=path, label="club", **({"id": "label"} if suffix == ".gml" else {}))
    assert (graph.ids, graph.class_names, graph.labels.tolist()) == (["007", "7", "Zoë"], ["b", "é"], [1, 0, -1])
    np.testing.assert_allclose(graph.adjacency.toarray(), [[0, 1.5, 0], [1.5, 0, 0.5], [0, 0.5, 0]])
    assert graph.features.ravel().tolist() == [2.5, 4.5, 1]


GRAPHML = """<graphml><key id="d" for="node" attr.name="class"><default>x</default></key><graph>
<node id="a"/><node id="b"><data key="d">y</data></node><edge source="a" target="b"/>{}</graph></graphml>"""
GML = 'Creator "a graph"\ngraph [ directed 0 node [ id 1 value 5 graphics [ x 1 ] ] node [ id 2 value 6 ]\n{} ]'


def test_graphml_defaults_and_undeclared_repeats_in_gml(read, tmp_path):
    (tmp_path / "a.graphml").write_text(GRAPHML.format(""))
    assert read(file=tmp_path / "a.graphml").class_names == ["x", "y"]
    (tmp_path / "a.gml").write_text(GML.format("edge [ source 1 target 2 ] " * 2))
    graph = read(file=tmp_path / "a.gml")
    assert (graph.edges, graph.class_names) == (1, ["5", "6"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.graphml", GRAPHML.format('<edge source="a" target="c"/>'), "edge 2, column 'target': 'c' is not an id"),
        ("a.graphml", GRAPHML.format('<node id="a"/>'), "node 3, column 'id': 'a' is already the id of node 1"),
        ("a.graphml", GRAPHML[:120], "cannot be read as GraphML"),
        ("a.gml", GML.format("edge [ source 1 target 3 ]"), "undefined target 3"),
        ("a.gml", GML.format("node [ id 2 ]"), "node id 2 is duplicated"),
        ("a.csv", "a,b", "is not a whole graph"),
    ],
)
def test_bad_markup_is_refused(read, tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        read(file=tmp_path / name)


@pytest.mark.parametrize(
    ("files", "expected", "largest_class"),
    [
        ({"edges": "linqs_cora/cora.cites", "nodes": "linqs_cora/cora.content"}, (2708, 5278, 1433, 7, 78, 19), 818),
        (
            {"edges": "lastfm_asia/lastfm_asia_edges.csv", "nodes": "lastfm_asia/lastfm_asia_target.csv"},
            (7624, 27806, 0, 18, 1, 15),
            1572,
        ),
        ({"file": "minesweeper/minesweeper.npz"}, (10000, 39402, 7, 2, 1, 99), 8000),
        ({"file": "polbooks/polbooks.gml"}, (105, 441, 0, 3, 1, 7), 49),
    ],
)
def test_public_graphs_need_no_hints(read, public_data, files, expected, largest_class):
    graph = read(**{role: public_data / path for role, path in files.items()})
    facts = statistics(graph)
    assert tuple(facts[key] for key in ("nodes", "edges", "features", "classes", "components", "diameter")) == expected
    assert graph.class_counts.max() == largest_class
