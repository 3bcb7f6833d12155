import networkx as nx
import numpy as np
import pytest

from gearflow.data import diameter
from gearflow.data.edges import undirected
from gearflow.data.statistics import statistics

SHAPES = {
    "path": nx.path_graph(40),
    "even ring": nx.cycle_graph(40),
    "odd ring": nx.cycle_graph(41),
    "star": nx.star_graph(9),
    "clique": nx.complete_graph(7),
    "pair": nx.path_graph(2),
    "lollipop": nx.lollipop_graph(8, 9),
    "grid": nx.convert_node_labels_to_integers(nx.grid_2d_graph(7, 11)),
    **{f"tree {seed}": nx.barabasi_albert_graph(80, 1, seed) for seed in range(10)},
    **{f"small world {seed}": nx.connected_watts_strogatz_graph(70, 4, 0.1, seed=seed) for seed in range(15)},
}


@pytest.mark.parametrize("compiled_from", [0, diameter.COMPILED_FROM])
@pytest.mark.parametrize("name", SHAPES)
def test_the_bounds_always_hold_and_end_at_the_diameter(name, compiled_from, make_graph, monkeypatch):
    monkeypatch.setattr(diameter, "COMPILED_FROM", compiled_from)
    shape = SHAPES[name]
    adjacency, exact = make_graph(list(shape.edges), nodes=len(shape)).adjacency, nx.diameter(shape)
    for searches in (1, 2, 3, 6):
        lower, upper = diameter.diameter_bounds(adjacency, searches)
        assert lower <= exact <= upper
    assert diameter.diameter_bounds(adjacency, 2 * len(shape)) == (exact, exact)


def test_a_large_grid_needs_only_a_few_searches(make_graph):
    grid = nx.convert_node_labels_to_integers(nx.grid_2d_graph(60, 90))
    assert diameter.diameter_bounds(make_graph(list(grid.edges), nodes=len(grid)).adjacency, 12) == (148, 148)


def test_past_the_limit_on_searches_both_bounds_are_given(make_graph, monkeypatch):
    monkeypatch.setattr(diameter, "SEARCH_WORK", 0)
    facts = statistics(make_graph(list(nx.cycle_graph(2001).edges), nodes=2001))
    assert facts["diameter"] == 1000 < facts["diameter_upper"]


def test_a_case_worked_by_hand(make_graph):
    features = np.array([[1, 0]] * 7 + [[np.nan, 2]], np.float32)
    pairs = [(0, 1), (1, 2), (2, 3), (1, 3), (4, 5), (5, 6)]
    graph = make_graph(pairs, features, labels=[0, 0, 1, 1, 0, 0, -1, 1], weights=np.arange(1.0, 7))
    assert statistics(graph) == {
        "nodes": 8,
        "edges": 6,
        "features": 2,
        "inputs": 2,
        "nonzeros": 9,
        "classes": 2,
        "unlabelled": 1,
        "isolated": 1,
        "components": 3,
        "largest_component": 4,
        "diameter": 2,
        "diameter_upper": 2,
        "homophily": 3 / 5,
        "missing_share": 1 / 16,
    }


def test_a_graph_with_no_edges(make_graph):
    facts = statistics(make_graph([], nodes=3))
    assert (facts["components"], facts["diameter"], facts["diameter_upper"], facts["homophily"]) == (3, 0, 0, None)


def test_directed_repeated_and_self_edges():
    source, target = np.array([[0, 1], [0, 1], [1, 0], [2, 1], [2, 2], [0, 2]]).T
    plain, notes = undirected(3, source, target)
    assert plain.toarray().tolist() == [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    assert notes == ["self edges dropped: 1", "repeated edges merged: 1", "pairs listed in both directions, merged: 1"]
    weighted, notes = undirected(3, source, target, np.array([2.0, 4, 5, 2, 9, 0]))
    np.testing.assert_allclose(weighted.toarray(), np.array([[0, 6, 0], [6, 0, 2], [0, 2, 0]]) / 4)
    assert "edges of weight 0 dropped: 1" in notes
    assert weighted.has_sorted_indices and weighted.dtype == np.float32
