import numpy as np
import pytest

from gearflow.graphs.edges import undirected
from gearflow.graphs.graph import Graph, numbered
from gearflow.graphs.prepare import prepare
from gearflow.spec.study import Dataset


@pytest.fixture(scope="session")
def make_graph():
    """A graph from any of its pairs, features and labels. The rest is a path, a constant and two classes."""

    def make(pairs=None, features=None, labels=None, weights=None, nodes=None, **fields):
        nodes = nodes or (len(labels) if features is None else features.shape[0])
        pairs = np.array([(node, node + 1) for node in range(nodes - 1)] if pairs is None else pairs).reshape(-1, 2)
        features = np.ones((nodes, 1), np.float32) if features is None else features
        labels = np.arange(nodes) % 2 if labels is None else np.array(labels)
        adjacency, _ = undirected(nodes, pairs[:, 0], pairs[:, 1], weights)
        names = numbered(labels.max() + 1), numbered(nodes), numbered(features.shape[1])
        return Graph(adjacency, features, labels, *names, **fields)

    return make


@pytest.fixture
def read(tmp_path):
    """Read a graph whose files are given by role, each as a path, or as the text or bytes of a CSV file."""

    def read(like=None, **keys):
        files = {role: keys.pop(role) for role in ("edges", "nodes", "features", "file") if role in keys}
        for role, content in files.items():
            if isinstance(content, str | bytes):
                files[role] = tmp_path / f"{role}.csv"
                files[role].write_bytes(content.encode() if isinstance(content, str) else content)
        return prepare(Dataset("own", files=files, hints=keys), tmp_path, like)

    return read
