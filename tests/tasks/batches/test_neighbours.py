from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch_geometric.nn import SAGEConv

from gearflow.tasks.batches.sampler import Sampler
from gearflow.training.learner import Learner
from tests.small_graphs import clustered_task, small_settings

PLAIN = clustered_task(nodes=240)
_strengths = 1 + np.arange(240, dtype=np.float32) % 3
WEIGHTED = replace(
    PLAIN, adjacency=csr_array(PLAIN.adjacency * np.outer(_strengths, _strengths)), train=PLAIN.train[:4]
)
SPARSE = replace(WEIGHTED, features=csr_array(WEIGHTED.features.clip(0)))
STILL = {"dropout": 0, "input_dropout": 0, "attention_dropout": 0, "edge_dropout": 0, "output_dropout": 0}


def loss_and_gradients(task, settings):
    learner = Learner(task, settings, seed=0)
    loss = learner._loss(1)
    return [loss, *torch.autograd.grad(loss, list(learner.network.parameters()))], learner.batching.training(1)[0]


@pytest.mark.parametrize(
    ("model", "options", "task"),
    [
        *((model, {}, WEIGHTED) for model in ("gcn", "sage", "gat", "mlp", "gcnii", "egnn", "appnp", "sgc")),
        *((model, {}, SPARSE) for model in ("gcn", "sage")),
        *(("sage", {"aggregation": kind}, WEIGHTED) for kind in ("sum", "symmetric", "max")),
        *(("gat", {"attention": kind}, WEIGHTED) for kind in ("bilinear", "mlp")),
        ("gcn", {"backbone": "set-pooling"}, SPARSE),
        ("gcn", {"backbone": "GraphConv"}, WEIGHTED),
        ("gcn", {"skip": "residual", "pre_layers": 1, "readout": "cat", "mlp_layers": 2, "norm": "layer"}, WEIGHTED),
        ("gcn", {"skip": "gear", "similarity": False, "layers": 4, "post_layers": 1}, WEIGHTED),
        ("gcn", {"layers": 1}, WEIGHTED),
    ],
)
def test_a_fan_out_above_every_degree_gives_the_full_loss_and_gradients(model, options, task):
    settings = small_settings(model, **{"layers": 2} | options).changed(**STILL)
    full, _ = loss_and_gradients(task, settings)
    sampled, batch = loss_and_gradients(task, settings.changed(batching="neighbours", fan_out=100))
    assert batch.inputs.graph.nodes < 240 or settings.size.layers > 2
    torch.testing.assert_close(sampled, full, rtol=1e-4, atol=1e-5 * max(1, full[0].item()))


def test_each_layer_gives_the_rows_and_values_of_pygs_bipartite_sage():
    settings = small_settings("sage", layers=3, batching="neighbours", batch_size=5, fan_out=[3, 2, 2]).changed(**STILL)
    learner, rows = Learner(PLAIN, settings, seed=0), []
    inputs = learner.batching.training(1)[0].inputs
    scores = learner.network(inputs, lambda hidden, weight: rows.append(len(hidden))).scores
    assert [len(scores), *rows[::-1]] == list(inputs.graph.reach[:3])

    x, edges = inputs.features, inputs.graph.edges[0]
    backbones = [*(layer.backbone for layer in learner.network.layers), learner.network.classifier]
    for ours, count in zip(backbones, inputs.graph.reach[2::-1], strict=True):
        theirs = SAGEConv(*ours.weight.shape)
        theirs.load_state_dict(
            {"lin_l.weight": ours.weight.T, "lin_l.bias": ours.bias, "lin_r.weight": ours.own_weight.T}
        )
        out = theirs((x, x[:count]), edges[:, edges[1] < count])
        x = out.relu()
    torch.testing.assert_close(scores, out)


def test_each_node_draws_its_hops_count_of_its_own_edges():
    graph = WEIGHTED.adjacency
    nodes, edges, reach = Sampler(graph).around(np.array([7, 3, 100]), [4, 2], seed=0)
    assert list(nodes[:3]) == [7, 3, 100]
    assert len(set(nodes)) == len(nodes) == reach[-1]
    allowed = np.repeat([4, 2, 0], np.diff([0, *reach]))
    assert np.array_equal(np.count_nonzero(edges.toarray(), axis=1), np.minimum(np.diff(graph.indptr)[nodes], allowed))
    assert np.array_equal(edges.toarray(), graph[nodes][:, nodes].toarray() * (edges.toarray() > 0))
    assert edges[:3].indices.max() == reach[1] - 1


def test_all_sets_of_neighbours_are_equally_likely():
    stars = csr_array(
        (np.ones(25_000, np.float32), (np.arange(25_000) // 5, np.arange(25_000) % 5)), shape=(5000, 5000)
    )
    nodes, edges, _ = Sampler(stars).around(np.arange(5000), [2], seed=0)
    _, counts = np.unique(nodes[edges.indices].reshape(-1, 2), axis=0, return_counts=True)
    assert counts == pytest.approx([500] * 10, abs=85)  # four standard deviations


def test_drawn_edges_weigh_as_much_as_all_of_a_nodes_do():
    settings = small_settings("gcn", layers=1, batching="neighbours", fan_out=2)
    graph = Learner(WEIGHTED, settings, seed=0).batching.training(1)[0].inputs.graph
    assert graph.operator("sum", False).dense.sum(1)[:4].tolist() == pytest.approx(WEIGHTED.adjacency.sum(1)[:4])
