"""Optimisers against PyTorch's, metrics against scikit-learn's, and diagnostics against cases worked by hand."""

import copy
import math

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from scipy.special import softmax
from sklearn import metrics as sklearn

from gearflow.models.topology import Topology
from gearflow.tasks.nodes import NodeTask
from gearflow.tasks.one_class import OneClass
from gearflow.training.diagnostics import diagnose, influence_by_hops, measure_layer
from gearflow.training.learner import Learner
from gearflow.training.optimiser import Optimiser
from tests.small_graphs import clustered_task, small_settings

PATH = csr_array(np.eye(4, k=1, dtype=np.float32) + np.eye(4, k=-1, dtype=np.float32))


@pytest.mark.parametrize("name", ["Adam", "AdamW", "RMSprop", "SGD"])
def test_optimisers_take_the_steps_of_pytorch(name):
    ours = torch.nn.Linear(4, 3).double()
    theirs, x = copy.deepcopy(ours), torch.randn(10, 4).double()
    optimiser = Optimiser([ours.weight, ours.bias], name.lower(), 0.05, {ours.weight: 0.1})
    groups = [{"params": [theirs.weight], "weight_decay": 0.1}, {"params": [theirs.bias], "weight_decay": 0}]
    reference = getattr(torch.optim, name)(groups, lr=0.05)
    for number in range(1, 8):
        optimiser.step(ours(x).sin().sum(), optimiser.scalars(number))
        reference.zero_grad()
        theirs(x).sin().sum().backward()
        reference.step()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())


@pytest.mark.parametrize("classes", [2, 5])
def test_metrics_match_scikit_learn(classes):
    random = np.random.default_rng(0)
    labels = random.integers(min(classes, 4), size=200)
    scores = random.integers(4, size=(200, classes)) + np.eye(classes)[labels]  # with many ties
    predicted, margin = scores.argmax(1), scores[:, 1] - scores[:, 0]
    expected = {
        "accuracy": sklearn.accuracy_score(labels, predicted),
        "loss": sklearn.log_loss(labels, softmax(scores, axis=1), labels=range(classes)),
        "macro_f1": sklearn.f1_score(labels, predicted, average="macro"),
    }
    if classes == 2:
        expected["roc_auc"] = sklearn.roc_auc_score(labels, margin)
        expected["average_precision"] = sklearn.average_precision_score(labels, margin)
    found = {name: metric(scores, labels) for name, metric in OneClass(classes).metrics(labels).items()}
    assert found == pytest.approx(expected)
    counts = sklearn.confusion_matrix(labels, predicted)
    assert OneClass(classes).confusion(scores, labels) == [[*pair, counts[*pair]] for pair in np.argwhere(counts)]


@pytest.mark.parametrize("scale", [1, 1e-25])
def test_layer_measures_by_hand(scale):
    x = torch.tensor([[2.0, 0, 0], [-2, 0, 0], [0, 1, 0], [0, -1, 0]])
    found = measure_layer(x * scale, Topology.of(PATH, 3))
    assert np.array(found.pop("singular_values")) / scale**2 == pytest.approx([2, 0.5, 0], abs=1e-6)
    scaled = x / torch.tensor([[2.0], [3], [3], [2]]).sqrt()
    assert found == pytest.approx(
        {
            "numerical_rank": 2,
            "effective_rank": math.exp(-2 / 3 * math.log(2 / 3) - 1 / 3 * math.log(1 / 3)),
            "dirichlet_energy": scaled.diff(dim=0).square().sum().item() / 10,
            "mad": (2 + 1 + 1) / 3,
        }
    )


@pytest.mark.parametrize("value", [0.0, 3.0])
def test_equal_rows_have_collapsed(value):
    found = measure_layer(torch.full((4, 3), value), Topology.of(PATH, 3))
    assert [found["numerical_rank"], found["effective_rank"], found["mad"]] == pytest.approx([0, 0, 0], abs=1e-12)


def test_the_influence_in_a_linear_model_is_a_power_of_the_operator():
    task = NodeTask(
        PATH, np.ones((4, 2), np.float32), np.array([0, 1, 0, 1]), 2, *np.split(np.arange(3), 3), diameter=3
    )
    operator = Topology.of(PATH, 3).operator("symmetric").dense.numpy()
    from_an_end = (operator @ operator)[0, :3]
    found = influence_by_hops(Learner(task, small_settings("sgc", layers=2), seed=0), np.array([0]))
    assert found == pytest.approx(from_an_end / from_an_end.sum())


def test_layer_weights_are_those_of_the_skip():
    task = clustered_task()
    settings = small_settings("geargnn-s", layers=7, decay=10, skip_every=2, pre_layers=0, post_layers=0)
    rows = diagnose(task, settings, Learner(task, settings, seed=0).weights(), seed=0)
    assert [row["layer_weight"] for row in rows] == [None, None, None, math.exp(-0.4), None, math.exp(-0.6)]
