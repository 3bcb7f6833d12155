"""What `directed: true` makes of a task."""

import sys
from dataclasses import make_dataclass, replace

import numpy as np
import pytest
import torch

from gearflow.catalogue.settings import Settings
from gearflow.data import storage
from gearflow.data.matrices import dense
from gearflow.runs.identity import Identifier
from gearflow.runs.prepared import Tasks, graph_of, make_task
from gearflow.tasks.nodes import NodeTask
from gearflow.tasks.whole_graph import WholeGraph

NODES = 40
ARCS = {(node, (node * step + 1) % NODES) for node in range(NODES) for step in (2, 7)}
ARCS = {(source, target) for source, target in ARCS if source != target}
EDGES = "source,target\n" + "".join(f"n{source},n{target}\n" for source, target in sorted(ARCS))
LABELS = "id,label\n" + "".join(f"n{node},{'ab'[node % 2]}\n" for node in range(NODES))
TABLE = "id,x,label\n" + "".join(f"n{node},{node * 3 % 7},{'ab'[node % 2]}\n" for node in range(NODES))


def settings_of(**options):
    return Settings.of({"directed": True, "epochs": 1} | options)


def task_of(graph, **options):
    return NodeTask.split(graph, settings_of(**options), 0, 5)


def arcs_of(adjacency, nodes=range(NODES)):
    return {(nodes[source], nodes[target]) for target, source in zip(*adjacency.nonzero(), strict=True)}


@pytest.fixture
def graph(read):
    return read(edges=EDGES, nodes=TABLE)


def test_a_plug_in_gets_each_edge_once_with_its_source_first(graph):
    edge_index = WholeGraph(task_of(graph), settings_of(), 0, torch.device("cpu")).whole.graph.edges[0]
    assert sorted(map(tuple, edge_index.T.tolist())) == sorted(ARCS)


def test_without_it_the_directions_change_nothing(graph):
    options = {"directed": False, "edge_noise": 0.3, "inductive": True}
    one, other = task_of(graph, **options), task_of(replace(graph, arcs=None), **options)
    assert arcs_of(one.adjacency) == arcs_of(other.adjacency) == arcs_of(one.adjacency.T)


@pytest.mark.parametrize("fill", ["neighbour-mean", "propagation"])
def test_a_fill_follows_each_edge_both_ways(graph, fill):
    directed, symmetrised = (task_of(graph, missing=0.5, fill=fill, directed=flag) for flag in (True, False))
    assert np.array_equal(dense(directed.features), dense(symmetrised.features))


def test_structural_features_tell_edges_in_from_edges_out(read):
    graph = read(edges=EDGES, nodes=LABELS)
    directed, symmetrised = (dense(task_of(graph, scaling="none", directed=flag).features) for flag in (True, False))
    degrees = [np.bincount([arc[end] for arc in ARCS], minlength=NODES) for end in (1, 0)]
    np.testing.assert_allclose(directed, np.column_stack([symmetrised, *np.log1p(degrees)]), rtol=1e-6)


def test_noise_moves_single_directions(graph):
    noisy = arcs_of(task_of(graph, edge_noise=0.25).adjacency)
    assert len(noisy) == len(ARCS)
    assert len(noisy - ARCS) == round(0.25 * len(ARCS))
    assert {source < target for source, target in noisy - ARCS} == {True, False}


def test_inductive_training_sees_the_directions_among_its_own_nodes(graph):
    for view in task_of(graph, inductive=True).views.values():
        assert arcs_of(view["adjacency"], view["nodes"]) == {arc for arc in ARCS if set(arc) <= set(view["nodes"])}


def test_a_newer_graph_keeps_its_directions(read, graph):
    newer = read(like=graph, edges=EDGES + "n40,n3\n", nodes=TABLE + "n40,2,\n")
    assert arcs_of(NodeTask.unsplit(newer, settings_of(), 0, 5).adjacency, range(41)) == ARCS | {(40, 3)}


def test_a_transform_gets_and_gives_directions(graph, write, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    code = (
        "def into_even(data):\n    data.edge_index = data.edge_index[:, data.edge_index[1] % 2 == 0]\n    return data\n"
    )
    transforms = [{"use": f"{write(code, 'own.py')}:into_even"}]
    found = make_task(graph, settings_of(transforms=transforms), 0, 5).adjacency
    assert arcs_of(found) == {arc for arc in ARCS if arc[1] % 2 == 0}


def test_a_graph_that_was_stored_without_directions_is_read_again_only_for_them(load, write):
    write(EDGES, "e.csv"), write(TABLE, "n.csv")
    study = load("datasets: [{name: g, edges: e.csv, nodes: n.csv}]\nmodels: [gcn]\nseeds: 1\ndirected: [false, true]")
    identifier = Identifier()
    source = identifier.source(study.datasets["g"])
    earlier = {name: value for name, value in vars(graph_of(source)).items() if name != "arcs"}
    storage.save(make_dataclass("Earlier", earlier)(**earlier), source.graph_file)
    stored, tasks = source.graph_file.read_bytes(), Tasks()
    tasks.of(identifier.planned(study.runs[0], source))
    assert source.graph_file.read_bytes() == stored
    assert arcs_of(tasks.of(identifier.planned(study.runs[1], source)).adjacency) == ARCS


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[{use: sage, aggregation: symmetric}]\ndirected: [false, true]", "no node would hear"),
        ("[dirgnn]\nbatching: neighbours", "only the edges that reach a node"),
        ("[{use: dirgnn, aggregation: max}]", "only those two forms"),
    ],
)
def test_what_would_lose_messages_is_refused(faults, text, words):
    (fault,) = faults(f"datasets: [digits]\nmodels: {text}")
    assert words in fault
