"""A newer version of a graph is read as the older one was, or is refused."""

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gearflow.data.matrices import dense
from gearflow.errors import InputError
from tests.fixtures.edges import IDS, MATRIX, NAMES, PAIRS, advice, as_text, edge_frame, edges_of, node_text, pairs_of

FEATURES = np.random.default_rng(2).random((40, 3)).round(2)
EDGES = edge_frame(NAMES).to_csv(index=False)
WEIGHTED = edge_frame(NAMES).assign(weight=np.arange(len(PAIRS)) + 1).to_csv(index=False)
SORTED = sorted(NAMES)


def saved(tmp_path, suffix, features):
    path = tmp_path / f"x{suffix}"
    {".npy": np.save, ".txt": np.savetxt, ".npz": lambda p, x: sparse.save_npz(p, sparse.csr_array(x))}[suffix](
        path, features
    )
    return path


def by_id(graph):
    return dense(graph.features)[[graph.ids.index(name) for name in NAMES]]


@pytest.mark.parametrize("keys", [{}, {"feature_rows": "table"}])
@pytest.mark.parametrize("suffix", [".npy", ".npz", ".txt"])
def test_features_without_ids_keep_their_nodes(read, tmp_path, suffix, keys):
    older = read(edges=EDGES, nodes=node_text(NAMES), features=saved(tmp_path, suffix, FEATURES), **keys)

    def newer(features):
        return read(older, edges=EDGES, nodes=node_text(SORTED), features=saved(tmp_path, suffix, features), **keys)

    np.testing.assert_allclose(by_id(newer(FEATURES)), FEATURES, rtol=1e-6)
    np.testing.assert_allclose(by_id(newer(FEATURES[np.argsort(NAMES)])), FEATURES, rtol=1e-6)
    with pytest.raises(InputError, match="still to follow the older node table"):
        newer(np.vstack([FEATURES[:-1], [9, 9, 9]]))


def test_new_features_in_a_new_order_must_be_explained(read, tmp_path):
    older = read(edges=EDGES, nodes=node_text(NAMES), features=saved(tmp_path, ".npy", FEATURES))
    files = {"edges": EDGES, "features": saved(tmp_path, ".npy", FEATURES + 1)}
    np.testing.assert_allclose(by_id(read(older, nodes=node_text(NAMES), **files)), FEATURES + 1, rtol=1e-6)
    with pytest.raises(InputError, match="order has changed") as refusal:
        read(older, nodes=node_text(SORTED), **files)
    newer = read(older, nodes=node_text(SORTED), **files, **advice(refusal))
    np.testing.assert_allclose(newer.features, FEATURES + 1, rtol=1e-6)


def test_nodes_may_be_appended_but_not_slipped_in(read, tmp_path):
    older = read(edges=EDGES, nodes=node_text(NAMES), features=saved(tmp_path, ".npy", FEATURES))
    files = {"edges": EDGES, "features": saved(tmp_path, ".npy", np.vstack([FEATURES, [9, 9, 9]]))}
    assert read(older, nodes=node_text([*NAMES, "new"]), **files).features[-1].tolist() == [9, 9, 9]
    with pytest.raises(InputError, match="older node table"):
        read(older, nodes=node_text(["new", *NAMES]), **files)


@pytest.mark.parametrize(("edges", "keys"), [(as_text(MATRIX), {}), (as_text(PAIRS.T), {"numbering": "from-0"})])
def test_edges_without_ids_keep_their_nodes(read, edges, keys):
    older = read(edges=edges, nodes=node_text(NAMES), **keys)
    assert edges_of(read(older, edges=edges, nodes=node_text(SORTED), **keys)) == pairs_of(NAMES)


def test_weights_that_are_gone_are_refused(read):
    older = read(edges=WEIGHTED, nodes=node_text(NAMES))
    for edges in (EDGES, as_text(MATRIX)):
        with pytest.raises(InputError, match="no column 'weight' of edge weights") as refusal:
            read(older, edges=edges, nodes=node_text(NAMES))
        assert set(read(older, edges=edges, nodes=node_text(NAMES), **advice(refusal)).adjacency.data) == {1}


def test_weights_that_are_new_count_for_nothing(read):
    older = read(edges=EDGES, nodes=node_text(NAMES))
    for edges in (WEIGHTED, as_text(MATRIX * np.arange(1, 41))):
        assert (read(older, edges=edges, nodes=node_text(NAMES)).adjacency != older.adjacency).nnz == 0


@pytest.mark.parametrize("suffix", [".graphml", ".npz"])
def test_whole_graphs_keep_their_weights_too(read, tmp_path, suffix):
    def version(weighted, like=None):
        path, weights = tmp_path / f"g{suffix}", {"weight": [1.0, 3.0]} if weighted else {}
        if suffix == ".npz":
            np.savez(path, edges=[[0, 1], [1, 2]], y=[0, 1, 0], **weights)
        else:
            graph = nx.path_graph(3)
            nx.set_node_attributes(graph, dict(enumerate("xyx")), "label")
            nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.get("weight", ()), strict=False)), "weight")
            nx.write_graphml(graph, path)
        return read(like, file=path)

    assert set(version(True, like=version(False)).adjacency.data) == {1}
    with pytest.raises(InputError, match="edge weights, which the model was trained on"):
        version(False, like=version(True))


def test_the_older_ends_and_layout_settle_what_is_now_in_doubt(read):
    frame = edge_frame(IDS, "one", "two")
    older = read(edges=frame.to_csv(index=False), nodes=node_text())
    frame.insert(0, "broker", frame.two.to_numpy()[::-1])
    assert edges_of(read(older, edges=frame.to_csv(index=False), nodes=node_text())) == pairs_of(IDS)

    even = [[IDS[at], IDS[at - 1], IDS[at - 5]] for at in range(40)]
    older = read(edges=as_text([[IDS[at], *np.array(IDS)[MATRIX[at] > 0]] for at in range(40)]), nodes=node_text())
    assert read(older, edges=as_text(even), nodes=node_text()).edges == 80


def test_sparse_features_keep_their_numbers(read):
    files = {"edges": "a,b\nb,c\n", "nodes": "id,label\na,x\nb,y\nc,x\n"}
    older = read(**files, features="0:1 2:5\n1:2\n2:3\n")
    assert dense(read(older, **files, features="1:7 9:1\n1:2\n\n").features).tolist() == [
        [0, 7, 0],
        [0, 2, 0],
        [0, 0, 0],
    ]
