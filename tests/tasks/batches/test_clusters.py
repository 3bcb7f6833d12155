from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import block_diag, csr_array

from gearflow.tasks.batches.clusters import Clusters, partition
from gearflow.training.loop import train
from tests.small_graphs import clustered_task, small_settings

TASK = clustered_task(nodes=240)
NUMBERED = replace(TASK, features=np.arange(240, dtype=np.float32)[:, None])


def epoch_of(task, number=1, **options):
    batching = Clusters(task, small_settings("gcn", batching="clusters", **options), 0, torch.device("cpu"))
    return [batching.training((number - 1) * batching.steps + step + 1) for step in range(batching.steps)]


def nodes_of(batch):
    return batch.inputs.features[:, 0].long().numpy()


def test_the_parts_of_separate_cliques_are_the_cliques():
    cliques, order = csr_array(block_diag([1 - np.eye(10)] * 6)), np.random.default_rng(0).permutation(60)
    owners = partition(cliques[order][:, order], 6, seed=0)
    assert len(set(owners)) == len(set(zip(owners, order // 10, strict=True))) == 6


def test_an_epoch_has_each_node_once_with_the_edges_inside_its_step():
    steps = epoch_of(NUMBERED, batch_size=80)
    assert [len(nodes_of(batch)) for batch, _ in steps] == pytest.approx([80] * 3, rel=0.1)
    assert sorted(np.concatenate([nodes_of(batch) for batch, _ in steps])) == list(range(240))
    for batch, truth in steps:
        nodes = nodes_of(batch)
        assert np.array_equal(batch.inputs.graph.adjacency.toarray(), TASK.adjacency.toarray()[np.ix_(nodes, nodes)])
        assert np.array_equal(nodes[batch.keys], np.intersect1d(nodes, TASK.train))
        assert np.array_equal(truth, TASK.labels[nodes[batch.keys]])
    assert set(nodes_of(epoch_of(NUMBERED, 2, batch_size=80)[0][0])) != set(nodes_of(steps[0][0]))


@pytest.mark.parametrize("edges", [TASK.adjacency, csr_array((240, 240), dtype=np.float32)], ids=["joined", "apart"])
@pytest.mark.parametrize("size", [1, 40])
def test_every_step_has_a_training_node_however_few_there_are(edges, size):
    steps = epoch_of(replace(NUMBERED, adjacency=edges, train=np.array([0, 1, 50])), batch_size=size)
    assert all(len(truth) for _, truth in steps)
    assert sorted(np.concatenate([nodes_of(batch)[batch.keys.numpy()] for batch, _ in steps])) == [0, 1, 50]


def test_one_step_of_all_nodes_is_the_full_run():
    settings = small_settings("geargnn")
    assert train(TASK, settings.changed(batching="clusters", batch_size=999), 0).curve == train(TASK, settings, 0).curve


def test_the_rate_is_divided_by_the_root_of_the_steps():
    settings = small_settings("gcn", layers=2, epochs=2, batching="clusters", batch_size=60, lr=0.02)
    assert train(TASK, settings, 0).curve == train(TASK, settings.changed(scale_lr=False, lr=0.01), 0).curve
