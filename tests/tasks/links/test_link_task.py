"""What a model may see of the held-out links: nothing."""

import networkx
import numpy as np
import pytest
import torch

from gearflow.data.features.structural import structural_features
from gearflow.errors import InputError
from gearflow.tasks.links import negatives
from gearflow.tasks.links.batching import LinkBatches
from gearflow.tasks.links.pairs import links_of
from gearflow.tasks.links.task import LinkTask
from gearflow.training.loop import train
from tests.fixtures.links import csv_text, link_settings, read_links, ring_edges

BY_DAY = {"time": "day", "train": 0.7, "validation": 0.1}


def split(graph, seed=0, **options):
    return LinkTask.split(graph, link_settings(**options), seed, diameter=99)


def pairs_in(task, part, truth):
    keys, found = task.examples(part)
    return [frozenset(pair) for pair in keys[found == truth].tolist()]


def as_set(pairs):
    return set(map(frozenset, pairs.tolist()))


@pytest.mark.parametrize(
    ("options", "with_features"),
    [
        ({"skip": "gear", "layers": 4, "decoder": "dot"}, False),
        ({"architecture": "ncn", "decoder": "ncn", "completion": True}, False),
        ({"architecture": "gae", "missing": 0.5, "fill": "propagation"}, True),
        ({"transforms": [{"use": "AddRandomWalkPE", "walk_length": 3}], "edge_noise": 0.1}, True),
    ],
)
def test_changing_the_test_edges_changes_no_weight(tmp_path, options, with_features):
    edges = ring_edges()
    days = np.repeat([1, 2, 3], [134, 19, 39])
    across = np.column_stack([np.arange(39), np.arange(39) + 20])  # these would shorten the diameter
    nodes = csv_text("id,x,y", [(node, np.cos(node / 9), np.sin(node / 9)) for node in range(60)])
    settings, outcomes, tasks = link_settings(split=BY_DAY, **options), [], []
    for ends in (edges, np.concatenate([edges[days < 3], across])):
        text = csv_text("source,target,day", np.column_stack([ends, days]))
        tasks.append(LinkTask.split(read_links(tmp_path, text, nodes if with_features else None), settings, 0, 99))
        outcomes.append(train(tasks[-1], settings, 0, refit=True))
    assert not set(pairs_in(tasks[0], "test", 1)) & set(pairs_in(tasks[1], "test", 1))
    for name, weights in outcomes[0].weights.items():
        np.testing.assert_array_equal(weights, outcomes[1].weights[name])


def test_the_graph_and_its_diameter_are_those_of_the_training_links(ring):
    task = split(ring)
    assert as_set(links_of(task.adjacency)) == set(pairs_in(task, "train", 1))
    assert task.diameter == networkx.diameter(networkx.Graph(task.train.tolist()))
    np.testing.assert_array_equal(task.features, structural_features(task.adjacency, ring.ids, 128)[0])


def test_both_directions_and_repeats_are_one_link(tmp_path, ring):
    edges = ring_edges()
    task = split(read_links(tmp_path, csv_text("source,target", [*edges[::-1, ::-1], *edges, *edges[:50]])))
    parts = [pairs_in(task, part, 1) for part in ("train", "val", "test")]
    assert list(map(len, parts)) == [134, 20, 38] and set().union(*parts) == as_set(edges)
    assert parts[2] == pairs_in(split(ring), "test", 1) != pairs_in(split(ring, seed=1), "test", 1)


def test_a_link_dates_from_its_first_row_and_later_rows_add_no_weight(tmp_path):
    rows = [(node, node + 1, 1, f"2024-01-{node + 10}") for node in range(10)]
    rows += [(0, 1, 2, "2024-01-11"), (2, 1, 50, "2024-03-01"), (0, 5, 1, "")]
    task = split(read_links(tmp_path, csv_text("source,target,weight,sent at", rows)))
    assert task.train.tolist() == [[node, node + 1] for node in range(7)]
    assert task.adjacency[0, 1] == pytest.approx(
        3 * task.adjacency[1, 2]
    ) and task.adjacency.data.mean() == pytest.approx(1)
    assert pairs_in(task, "val", 1) == [{7, 8}] and pairs_in(task, "test", 1) == [{8, 9}, {9, 10}]


@pytest.mark.parametrize("nodes", [9, 60])
def test_evaluation_negatives_are_no_edges_no_loops_and_no_repeats(tmp_path, nodes):
    graph = read_links(tmp_path, csv_text("source,target", ring_edges(nodes)))
    task = split(graph)
    drawn = pairs_in(task, "val", 0) + pairs_in(task, "test", 0)
    assert len(set(drawn)) == len(drawn) and {len(pair) for pair in drawn} == {2}
    assert not set(drawn) & as_set(links_of(graph.adjacency))
    assert len(drawn) == (58 if nodes == 60 else 6)  # the small graph has just 7 non-links


def test_a_step_hides_its_links_and_shuns_only_the_training_ones(ring):
    settings = link_settings(batch_size=10**6, negatives_per_link=30)
    task = split(ring)
    batches, trained, sought, drawn = LinkBatches(task, settings, 0, torch.device("cpu")), as_set(task.train), [], []
    assert batches.steps == 2  # one would leave no edge
    for step in (1, 2, 3):
        batch, truth = batches.training(step)
        sought.append(as_set(batch.keys[truth == 1]))
        drawn.append(as_set(batch.keys[truth == 0]))
        assert as_set(batch.inputs.graph.edges[0].T) == trained - sought[-1] and truth.mean() == pytest.approx(1 / 31)
        features = structural_features(batch.inputs.graph.adjacency, ring.ids, 128)[0]
        np.testing.assert_array_equal(batch.inputs.features, features)
    assert sought[0] | sought[1] == trained and sought[2] not in sought[:2] and drawn[0] != drawn[2]
    assert not drawn[0] & trained and drawn[0] & set(pairs_in(task, "test", 1))
    assert {len(pair) for pair in drawn[0]} == {2}


def test_hard_negatives_keep_an_end_and_are_harder(ring, monkeypatch):
    monkeypatch.setattr(negatives, "HARD_FOR_EACH_END", 5)
    hard, settings = split(ring, negatives="hard"), link_settings(architecture="heuristic")
    keys, truth = hard.examples("test")
    assert (truth.reshape(-1, 11) == np.eye(11)[0]).all()
    for link, *others in keys.reshape(-1, 11, 2).tolist():
        assert all(len({*link} & {*pair}) == 1 for pair in others) and len(as_set(np.array(others))) == 10
    assert not set(pairs_in(hard, "test", 0)) & as_set(links_of(ring.adjacency))
    scores = [train(task, settings, 0).metrics["test_roc_auc"] for task in (hard, split(ring))]
    assert scores[0] < scores[1] - 0.1


@pytest.mark.parametrize("kind", ["uniform", "hard"])
def test_between_users_and_items_every_pair_has_one_of_each(tmp_path, kind):
    graph = read_links(tmp_path, csv_text("user,item", [(f"u{u}", f"i{v}") for u, v in ring_edges()]))
    task = split(graph, negatives=kind)
    batch, _ = LinkBatches(task, link_settings(), 0, torch.device("cpu")).training(1)
    for pair in [*task.examples("test").keys, *batch.keys.tolist()]:
        assert {graph.ids[node][0] for node in pair} == {"u", "i"}


@pytest.mark.parametrize(
    ("edges", "options", "words"),
    [
        ([(0, 1), (1, 2), (2, 3), (3, 4)], {}, "too few of the 4 links for validation"),
        ([(u, v) for u in range(6) for v in range(u)], {}, "nearly all pairs"),
        (ring_edges(), {"split": BY_DAY}, "the edges have no column 'day'"),
        (ring_edges(), {"missing": 0.5}, "these nodes have none"),
        (ring_edges(), {"negatives": "hard"}, "at most 50 links"),
    ],
)
def test_refusals(tmp_path, monkeypatch, edges, options, words):
    monkeypatch.setattr(negatives, "MOST_LINKS_WITH_HARD", 50)
    with pytest.raises(InputError, match=words):
        split(read_links(tmp_path, csv_text("source,target", edges)), **options)
