"""Random graphs, written by other libraries in every format and layout, are read back the same.

Left to itself the reader may refuse a file, if it names a key that settles it. It may never return another graph.
GEARFLOW_EXAMPLES sets how many graphs each writer gets.
"""

import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import dump_svmlight_file

from gearflow.catalogue.datasets import Dataset
from gearflow.data.matrices import dense
from gearflow.data.prepare import prepare
from gearflow.errors import InputError

EXAMPLES = int(os.environ.get("GEARFLOW_EXAMPLES", "3"))
NAMINGS = {
    "from 0": lambda n, random: np.arange(n),
    "from 1": lambda n, random: np.arange(n) + 1,
    "shuffled": lambda n, random: random.permutation(n) + random.integers(2),
    "scattered": lambda n, random: random.choice(3 * n, n, replace=False),
    "words": lambda n, random: np.char.add("né", random.permutation(n).astype(str)),
}


@dataclass
class Sample:
    ids: list
    pairs: np.ndarray
    """Positions (edges, 2), with each pair once."""
    weights: np.ndarray
    labels: np.ndarray
    features: np.ndarray
    random: np.random.Generator

    @classmethod
    def drawn(cls, nodes, degree, naming, seed):
        random = np.random.default_rng(seed)
        possible = np.column_stack(np.triu_indices(nodes, 1))
        pairs = random.permuted(random.permutation(possible)[: max(8, int(degree * nodes))], axis=1)
        weights = random.integers(1, random.choice([4, nodes]), len(pairs)) * random.choice([1, 0.25])
        weights[0] = 5
        features = random.integers(1, nodes, (nodes, 5)) * (random.random((nodes, 5)) < 0.4)
        features[random.integers(nodes, size=2), [0, -1]] = 2
        labels = random.permutation(np.arange(nodes) % 3)
        return cls(NAMINGS[naming](nodes, random).tolist(), pairs, weights, labels, features, random)

    def matrix(self, weighted):
        size = len(self.ids)
        half = sparse.coo_array(
            (self.weights if weighted else np.ones(len(self.pairs), int), self.pairs.T), (size,) * 2
        )
        return (half + half.T).toarray()

    def edges(self, source="source", target="target"):
        return pd.DataFrame(np.array(self.ids)[self.pairs], columns=[source, target])

    def nodes(self):
        return pd.DataFrame({"id": self.ids, "label": self.labels})

    def network(self, weighted=False):
        graph = nx.Graph()
        graph.add_nodes_from((id, {"kind": str(label)}) for id, label in zip(self.ids, self.labels, strict=True))
        for (source, target), weight in zip(self.pairs, self.weights, strict=True):
            graph.add_edge(self.ids[source], self.ids[target], **({"weight": float(weight)} if weighted else {}))
        return graph


def named_frame(g, weighted):
    return pd.DataFrame(g.matrix(weighted), g.ids, g.ids)


def any_order(g, frame):
    return frame[g.random.permutation(frame.columns)]


def lists(g):
    return nx.to_dict_of_lists(g.network())


def lines(path, rows):
    path.write_text("".join(f"{row}\n" for row in rows))


def joined(items, separator=" "):
    return separator.join(map(str, items))


def padded(g, path):
    rows = [pd.Series([node, *others], dtype=object) for node, others in lists(g).items()]
    pd.concat(rows, axis=1).T.to_csv(path, header=False, index=False)


def node_link(g, path):
    path.write_text(json.dumps(nx.node_link_data(g.network(True))))


MATRIX = {"layout": "matrix", "matrix_rows": "table"}
LISTS = {"layout": "neighbours"}
PLACES = {"numbering": "from-0"}
# For each writer: the file's name, how it is written, whether with weights, and the keys that state all of it.
EDGES = {
    "csv": ("e.csv", lambda g, p: g.edges().assign(weight=g.weights).to_csv(p), True, {}),
    "parquet": ("e.parquet", lambda g, p: g.edges().to_parquet(p), False, {}),
    "xlsx": ("e.xlsx", lambda g, p: g.edges().to_excel(p), False, {}),
    "records": ("e.json", lambda g, p: g.edges().to_json(p, orient="records"), False, {}),
    "columns": ("e.json", lambda g, p: p.write_text(json.dumps(g.edges().to_dict("list"))), False, {}),
    "json pairs": ("e.json", lambda g, p: g.edges().to_json(p, orient="values"), False, {}),
    "edgelist": ("e.txt", lambda g, p: nx.write_edgelist(g.network(True), p), True, {}),
    "third column": (
        "e.txt",
        lambda g, p: g.edges().assign(w=g.weights).to_csv(p, sep=" ", header=False, index=False),
        False,
        {"source": "1", "target": "2"},
    ),
    "unusual names": (
        "e.csv",
        lambda g, p: any_order(
            g, g.edges("who", "whom").assign(when=10**9 + 7 * g.random.permutation(len(g.pairs)), how="met")
        ).to_csv(p),
        False,
        {"source": "who", "target": "whom"},
    ),
    "neo4j": (
        "e.csv",
        lambda g, p: any_order(g, g.edges(":START_ID", ":END_ID").assign(**{"weight:float": g.weights})).to_csv(p),
        True,
        {},
    ),
    "sif": (
        "e.sif",
        lambda g, p: lines(p, (f"{a} pp {joined(b)}" if b else a for a, b in lists(g).items())),
        False,
        {},
    ),
    "matrix": ("e.txt", lambda g, p: np.savetxt(p, g.matrix(False), "%d"), False, MATRIX),
    "matrix of floats": ("e.txt", lambda g, p: np.savetxt(p, g.matrix(True)), True, MATRIX),
    "triangle": ("e.csv", lambda g, p: np.savetxt(p, np.triu(g.matrix(True)), "%g", ","), True, MATRIX),
    "matrix with ids": ("e.csv", lambda g, p: any_order(g, named_frame(g, True)).to_csv(p), True, MATRIX),
    "matrix with a header": ("e.csv", lambda g, p: named_frame(g, False).to_csv(p, index=False), False, MATRIX),
    "matrix with a side": ("e.csv", lambda g, p: named_frame(g, True).to_csv(p, header=False), True, MATRIX),
    "matrix npy": ("e.npy", lambda g, p: np.save(p, g.matrix(True)), True, MATRIX),
    "matrix npz": ("e.npz", lambda g, p: sparse.save_npz(p, sparse.csr_array(g.matrix(True))), True, MATRIX),
    "mtx": ("e.mtx", lambda g, p: scipy.io.mmwrite(p, sparse.coo_array(g.matrix(True))), True, MATRIX),
    "rows": ("e.txt", lambda g, p: g.edges().T.to_csv(p, sep=" ", header=False, index=False), False, {}),
    "rows with names": ("e.csv", lambda g, p: g.edges().T.to_csv(p), False, {}),
    "adjlist": ("e.txt", lambda g, p: nx.write_adjlist(g.network(), p), False, LISTS),
    "multiline": ("e.txt", lambda g, p: nx.write_multiline_adjlist(g.network(True), p), True, {}),
    "json lines": ("e.jsonl", lambda g, p: g.edges().to_json(p, orient="records", lines=True), False, {}),
    "lists": ("e.csv", lambda g, p: lines(p, (joined([a, *b], ",") for a, b in lists(g).items())), False, LISTS),
    "colons": ("e.txt", lambda g, p: lines(p, (f"{a}: {joined(b, ', ')}" for a, b in lists(g).items())), False, LISTS),
    "padded": ("e.csv", padded, False, LISTS),
    "list cells": (
        "e.csv",
        lambda g, p: pd.Series(lists(g)).to_csv(p, index_label="node", header=["near"]),
        False,
        LISTS,
    ),
    "json lists": ("e.json", lambda g, p: p.write_text(json.dumps(lists(g))), False, {}),
    "json dicts": ("e.json", lambda g, p: p.write_text(json.dumps(nx.to_dict_of_dicts(g.network(True)))), True, {}),
}
NUMBERED_EDGES = {
    "edge_index npy": ("e.npy", lambda g, p: np.save(p, g.pairs.T)),
    "edge_index floats": ("e.txt", lambda g, p: np.savetxt(p, g.pairs.T)),
    "pairs npy": ("e.npy", lambda g, p: np.save(p, g.pairs)),
    "pairs floats": ("e.txt", lambda g, p: np.savetxt(p, g.pairs)),
}
LABELS = {
    "lines": ("n.txt", lambda g, p: np.savetxt(p, g.labels, "%d")),
    "floats": ("n.txt", lambda g, p: np.savetxt(p, g.labels)),
    "column": ("n.csv", lambda g, p: g.nodes()[["label"]].to_csv(p, index=False)),
    "one-hot": ("n.txt", lambda g, p: np.savetxt(p, np.eye(3)[g.labels])),
    "npy": ("n.npy", lambda g, p: np.save(p, g.labels)),
    "json": ("n.json", lambda g, p: p.write_text(json.dumps(g.labels.tolist()))),
}


def triples(g, path):
    entries = sparse.coo_array(g.features)
    lines(path, map(joined, zip(np.array(g.ids)[entries.row], entries.col, entries.data, strict=True)))


IN_ORDER = {"feature_rows": "table"}
FEATURES = {
    "with ids": ("f.csv", lambda g, p: pd.DataFrame(g.features, g.ids).sample(frac=1, random_state=0).to_csv(p), {}),
    "dense": ("f.txt", lambda g, p: np.savetxt(p, g.features, "%d"), {"feature_layout": "rows", **IN_ORDER}),
    "npy": ("f.npy", lambda g, p: np.save(p, g.features), IN_ORDER),
    "npz": ("f.npz", lambda g, p: sparse.save_npz(p, sparse.csr_array(g.features)), IN_ORDER),
    "mtx": ("f.mtx", lambda g, p: scipy.io.mmwrite(p, sparse.coo_array(g.features)), IN_ORDER),
    "libsvm": ("f.txt", lambda g, p: dump_svmlight_file(g.features, g.labels, str(p), zero_based=False), IN_ORDER),
    "triples": ("f.txt", triples, {"feature_layout": "triples", "feature_rows": "id"}),
}


def arrays(g, path):
    np.savez(path, edge_index=g.pairs.T, edge_weight=g.weights, y=g.labels, ids=np.array(g.ids))


def matlab(g, path):
    scipy.io.savemat(path, {"network": sparse.csc_array(g.matrix(True)), "labels": g.labels, "ids": np.array(g.ids)})


WHOLE = {
    "graphml": ("g.graphml", lambda g, p: nx.write_graphml(g.network(True), p), {"label": "kind"}),
    "gml": ("g.gml", lambda g, p: nx.write_gml(g.network(True), p), {"label": "kind", "id": "label"}),
    "gexf": ("g.gexf", lambda g, p: nx.write_gexf(g.network(True), p), {"label": "kind"}),
    "pajek": ("g.net", lambda g, p: nx.write_pajek(g.network(True), p), {"label": "kind"}),
    "node-link": ("g.json", node_link, {"label": "kind"}),
    "matlab": ("g.mat", matlab, {"id": "ids"}),
    "npz": ("g.npz", arrays, {}),
}


def for_random_graphs(test):
    samples = st.builds(
        Sample.drawn,
        st.integers(9, 40),
        st.sampled_from([2, 0.6, 1, 4]),
        st.sampled_from(list(NAMINGS)[::-1]),
        st.integers(0, 2**16),
    )
    quick = settings(
        max_examples=EXAMPLES,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    return quick(given(g=samples)(test))


def read_back(g, writers, keys, always=()):
    """The graphs that are read with no keys, unless that is refused by naming one, and with the keys."""
    with tempfile.TemporaryDirectory() as folder:
        files = {role: Path(folder, name) for role, (name, _) in writers.items()}
        for role, (_, write) in writers.items():
            write(g, files[role])
        graphs = [prepare(Dataset("own", files=files, hints={**dict(always), **keys}), Path(folder))]
        try:
            if keys:
                graphs.append(prepare(Dataset("own", files=files, hints=dict(always)), Path(folder)))
        except InputError as refusal:
            assert any(f"`{key}: " in str(refusal) for key in keys), refusal
    return graphs


def assert_same(graphs, g, weighted, ids=None):
    expected = g.matrix(weighted)
    for graph in graphs:
        assert graph.ids == [str(id) for id in ids or g.ids]
        assert [int(graph.class_names[label]) for label in graph.labels] == g.labels.tolist()
        np.testing.assert_allclose(graph.adjacency.toarray(), expected / expected[expected > 0].mean(), rtol=1e-5)


NODES = ("n.csv", lambda g, p: g.nodes().assign(size=1.5).to_csv(p, index=False))


@pytest.mark.parametrize("way", EDGES)
@for_random_graphs
def test_edges(way, g):
    name, write, weighted, keys = EDGES[way]
    assert_same(read_back(g, {"edges": (name, write), "nodes": NODES}, keys), g, weighted)


@pytest.mark.parametrize("way", NUMBERED_EDGES)
@for_random_graphs
def test_edges_that_count_the_rows(way, g):
    # Where each number is also an id, nothing shows that it is not meant as one.
    are_ids = set(g.pairs.ravel()) <= set(g.ids) and g.ids != sorted(set(range(len(g.ids))))
    graphs = read_back(g, {"edges": NUMBERED_EDGES[way], "nodes": NODES}, PLACES, PLACES if are_ids else ())
    assert_same(graphs, g, False)


@pytest.mark.parametrize("way", LABELS)
@for_random_graphs
def test_labels_without_ids(way, g):
    start = int(g.random.integers(2))
    edges = ("e.txt", lambda g, p: np.savetxt(p, g.pairs + start, "%d"))
    keys = {"numbering": f"from-{start}"} | ({"header": {"nodes": False}} if way == "lines" else {})
    graphs = read_back(g, {"edges": edges, "nodes": LABELS[way]}, keys)
    assert_same(graphs, g, False, range(start, start + len(g.ids)))


@pytest.mark.parametrize("way", FEATURES)
@for_random_graphs
def test_features(way, g):
    name, write, keys = FEATURES[way]
    nodes = ("n.csv", lambda g, p: g.nodes().to_csv(p, index=False))
    graphs = read_back(g, {"edges": EDGES["csv"][:2], "nodes": nodes, "features": (name, write)}, keys)
    assert_same(graphs, g, True)
    for graph in graphs:
        kept = [
            at
            for at in range(5)
            if not any(
                left.endswith(str(at + (way == "dense"))) for left in graph.encoding["guesses"].get("ignore", ())
            )
        ]
        np.testing.assert_array_equal(dense(graph.features), g.features[:, kept])


@pytest.mark.parametrize("way", WHOLE)
@for_random_graphs
def test_whole_graphs(way, g):
    name, write, keys = WHOLE[way]
    assert_same(read_back(g, {"file": (name, write)}, {}, keys), g, True)
