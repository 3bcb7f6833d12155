import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from gearflow.ops.cpu.traversal import diffused, hops_from


@pytest.mark.parametrize("width", [1, 17, 64])
def test_diffusion_gives_the_bits_of_the_formula_in_numpy(width):
    random = np.random.default_rng(0)
    operator = sparse.random_array((40, 40), density=0.1, format="csr", dtype=np.float32, rng=random)
    free = random.random((40, width)) < 0.6
    expected = values = np.where(free, 0, random.normal(size=free.shape)).astype(np.float32)
    for _ in range(3):
        expected = values + free * sum(
            column[:, None] * row for column, row in zip(operator.toarray().T, expected, strict=True)
        )
    np.testing.assert_array_equal(diffused(operator, values, free, 3), expected)


@pytest.mark.parametrize("graph", [nx.path_graph(50), nx.barabasi_albert_graph(500, 2, 0), nx.lollipop_graph(20, 20)])
def test_hops_are_those_of_networkx(graph):
    adjacency = nx.to_scipy_sparse_array(graph, format="csr")
    for start in (0, len(graph) - 1):
        expected = nx.single_source_shortest_path_length(graph, start)
        assert hops_from(adjacency, start).tolist() == [expected[node] for node in graph]
