"""Messages follow the edges, forwards and backwards, on every path."""

import copy
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gearflow.models.losses.contrast import PairSampler
from gearflow.ops.dropout import KEEP_ALL
from gearflow.spec.single_model import model_settings
from tests.models import oracles
from tests.models.test_every_model import assert_all_close, over, with_gradients
from tests.small_graphs import CLASSES, NODES, clustered_task, inputs_of, network_for, small_settings

BOTH_WAYS = clustered_task()
_KEPT = np.random.default_rng(1).random((NODES, NODES)) < 0.55
_KEPT[0], _KEPT[:, 1] = False, False  # nothing reaches the first node, and nothing leaves the second
TASK = replace(BOTH_WAYS, adjacency=csr_array(BOTH_WAYS.adjacency.toarray() * _KEPT))

CASES = [(name, {}) for name in ("gcn", "gat", "sage", "geargnn", "gcnii", "appnp", "sgc", "contranorm", "revgcn")]
CASES += [("sage", {"aggregation": "max"}), ("gat", {"attention": "bilinear"}), ("gcn", {"backbone": "GATv2Conv"})]
CASES += [
    ("dirgnn", {"aggregation": kind, "out_weight": share}) for kind in ("symmetric", "mean") for share in (0, 0.3, 1)
]


@over([(model, {"directed": True, **options}) for model, options in CASES])
def test_scores_and_gradients_agree_with_the_oracle(settings):
    network = network_for(settings)
    twin = copy.deepcopy(network).double()
    expected = with_gradients(oracles.scores(twin, TASK), twin)
    assert_all_close(with_gradients(twin(inputs_of(TASK, torch.float64)).scores, twin), expected, 1e-6)
    assert_all_close(with_gradients(network(inputs_of(TASK)).scores, network), expected, 3e-4)


def test_the_two_way_layer_by_hand():
    """0 → 1, 0 → 2 and 3 → 2. PyG's DirGNNConv(GCNConv) would take the degrees of one side for both."""
    task = replace(TASK, adjacency=csr_array((np.ones(3, np.float32), ([1, 2, 2], [0, 0, 3])), shape=(NODES, NODES)))
    layer = network_for(small_settings("dirgnn", aggregation="symmetric", out_weight=0.25, width=1)).layers[1].backbone
    layer.weights["out"].data[:], layer.weights["in"].data[:], layer.bias.data[:] = 4, 40, 0
    x, root = torch.arange(1.0, NODES + 1)[:, None], 2**-0.5
    found = layer(x, inputs_of(task).graph, KEEP_ALL, False)
    assert found[:4, 0].tolist() == pytest.approx([2 * root + 3 / 2, 30 * root, 30 * (1 / 2 + 4 * root), 3 * root])


def test_a_label_spreads_from_a_node_that_nothing_reaches_and_never_backwards():
    chain = csr_array((np.ones(2, np.float32), ([20, 1], [0, 21])), shape=(NODES, NODES))
    network = network_for(small_settings("label-propagation", directed=True))
    reached = network(inputs_of(replace(TASK, adjacency=chain))).embedding
    assert reached[20].argmax() == TASK.labels[0]
    assert reached[20].sum() > 0 == reached[21].sum()


def test_the_contrastive_loss_takes_either_end_for_a_neighbour():
    settings = small_settings("geargnn", directed=True, contrast_distance="jaccard")
    joined = replace(TASK, adjacency=TASK.adjacency.maximum(TASK.adjacency.T).tocsr())
    one, other = (PairSampler(inputs_of(t), CLASSES, settings).draw(np.random.default_rng(0)) for t in (TASK, joined))
    assert np.array_equal(one.others, other.others)
    assert np.array_equal(one.weights, other.weights)


@pytest.mark.parametrize("recipe", ["best", "authors", "geargnn-paper"])
def test_only_dirgnn_keeps_directions_unasked(recipe):
    assert model_settings("dirgnn", recipe=recipe).data.directed
    assert not model_settings("dirgnn", recipe=recipe, directed=False).data.directed
    assert not model_settings("gcn", recipe=recipe).data.directed
