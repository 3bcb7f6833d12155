import networkx as nx
import numpy as np
import pytest
from scipy.sparse import block_diag

from gearflow.data.collection_facts import diameters
from gearflow.data.statistics import statistics
from tests.fixtures.collections import read


def test_diameters_equal_networkxs():
    graphs = [nx.gnm_random_graph(size, size, seed=size) for size in range(20, 90, 3)]
    graphs += [nx.path_graph(size) for size in (130, 1, 2, 600, *[3] * 130)]
    adjacency = block_diag([nx.to_scipy_sparse_array(graph, dtype=np.float32) for graph in graphs], format="csr")
    largest = [graph.subgraph(max(nx.connected_components(graph), key=len)).copy() for graph in graphs]
    expected = [nx.diameter(each, usebounds=True) for each in largest]
    assert diameters(adjacency, np.array([len(graph) for graph in graphs])).tolist() == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("mutag", [188, 3371, 3721, 10, 28, 0, 24, 0]),
        ("proteins_full", [1113, 43471, 81044, 4, 620, 5, 63, 15]),
        ("nci1", [4110, 122747, 132753, 3, 111, 428, 138, 15]),
        ("imdb_binary/IMDB-BINARY.zip", [1000, 19773, 96531, 12, 136, 0, 579, 318]),
    ],
)
def test_the_facts_of_public_collections(tmp_path, public_data, path, expected):
    facts = statistics(read(tmp_path, tu=public_data / path))
    names = "graphs nodes edges smallest_graph largest_graph isolated twins twins_labelled_otherwise"
    assert [facts[name] for name in names.split(" ")] == expected
