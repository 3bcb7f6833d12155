"""The scores of numbers and of several labels, against scikit-learn, and what may not choose them."""

import numpy as np
import pytest
import torch
from sklearn import metrics
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

from gearflow.data.graph import PUBLIC, Graph, fixed_split, numbered
from gearflow.errors import InputError
from gearflow.tasks.nodes import NodeTask
from gearflow.tasks.targets.number import Number
from gearflow.tasks.targets.several_labels import SeveralLabels
from gearflow.training.loop import train
from tests.small_graphs import clustered_task, small_settings

NODES = 240
BASE = clustered_task(NODES, noise=0.3)
TRAIN, VALIDATION, TEST = BASE.train, BASE.validation, BASE.test
RANDOM = np.random.default_rng(0)
LABELS = {
    "number": 5000 + 300 * BASE.labels + RANDOM.normal(0, 30, NODES),
    "multi": (
        RANDOM.random((NODES, 4)) < np.array([[9, 9, 1, 2], [1, 9, 1, 0], [1, 1, 9, 0]])[BASE.labels] / 10
    ).astype(np.int8),
}


def trained(kind, model="gcn", labels=None, path=None, **options):
    labels = LABELS[kind] if labels is None else labels
    names = numbered(labels.shape[1] if kind == "multi" else 1), numbered(NODES), numbered(7)
    splits = {PUBLIC: fixed_split(NODES, TRAIN, VALIDATION, TEST)}
    graph = Graph(BASE.adjacency, BASE.features, labels, *names, splits=splits, label_type=kind)
    sizes = {} if model == "boosting" else {"layers": 2}
    settings = small_settings(model, **sizes | options)
    task = NodeTask.split(graph, settings, 0, 4)
    return task, train(task, settings, 0, path=path)


def test_errors_are_in_the_unit_of_the_labels():
    task, outcome = trained("number", epochs=40)
    truth, predicted = LABELS["number"][TEST], task.target.in_graph_terms(outcome.outputs["test"].astype(float))
    expected = {
        "test_rmse": metrics.root_mean_squared_error(truth, predicted),
        "test_mae": metrics.mean_absolute_error(truth, predicted),
        "test_r2": metrics.r2_score(truth, predicted),
        "baseline_rmse": metrics.root_mean_squared_error(truth, np.full(len(truth), LABELS["number"][TRAIN].mean())),
    }
    assert {name: outcome.metrics[name] for name in expected} == pytest.approx(expected)
    assert expected["test_rmse"] < 0.7 * expected["baseline_rmse"]
    assert outcome.metrics["val_rmse"] == pytest.approx(min(-score for score in outcome.curve["val_score"]))


def test_r2_may_be_negative_and_equal_values_have_none():
    truth, outputs = np.array([1.0, 2, 3]), np.array([[3.0], [2], [1]])
    assert Number(1).metrics(truth)["r2"](outputs, truth) == pytest.approx(-3)
    assert Number(1).metrics(np.ones(3)).keys() == {"loss", "rmse", "mae"}


def test_scores_of_several_labels_count_ties_and_skip_a_label_that_nothing_has():
    truth = LABELS["multi"] * np.array([1, 1, 1, 0], np.int8)
    logits = (2 * truth - 1 + np.random.default_rng(1).normal(0, 1.5, truth.shape)).round().astype(np.float32)
    target = SeveralLabels(4, truth.mean(0), thresholds=np.full(4, 0.5))
    probabilities = torch.tensor(logits).double().sigmoid().numpy()
    expected = {
        "loss": sum(metrics.log_loss(truth[:, n], probabilities[:, n], labels=[0, 1]) for n in range(4)),
        "average_precision": metrics.average_precision_score(truth[:, :3], logits[:, :3]),
        "roc_auc": metrics.roc_auc_score(truth[:, :3], logits[:, :3]),
        "micro_f1": metrics.f1_score(truth, logits > 0.5, average="micro"),
        "macro_f1": metrics.f1_score(truth, logits > 0.5, average="macro", labels=[0, 1, 2]),
    }
    assert {name: formula(logits, truth) for name, formula in target.metrics(truth).items()} == pytest.approx(expected)


def test_predicting_nothing_is_not_flattered():
    truth = LABELS["multi"]
    target, nothing = SeveralLabels(4, truth.mean(0), thresholds=np.zeros(4)), np.full(truth.shape, -9.0)
    scores = {name: formula(nothing, truth) for name, formula in target.metrics(truth).items() if name != "loss"}
    assert scores == pytest.approx({"roc_auc": 0.5, "average_precision": truth.mean(), "micro_f1": 0, "macro_f1": 0})


def test_thresholds_find_labels_whose_probability_never_reaches_a_half():
    truth = np.column_stack([np.arange(100) % 10 == 0, np.arange(100) < 2]).astype(np.int8)
    logits = truth - 4 + np.random.default_rng(0).normal(0, [0.4, 0.1], truth.shape)
    given = logits > SeveralLabels(2, np.array([0.1, 0.03])).tuned(logits, truth).thresholds
    precision, recall, _ = metrics.precision_recall_curve(truth[:, 0], logits[:, 0])
    assert metrics.f1_score(truth[:, 0], given[:, 0]) == pytest.approx(
        max(2 * precision * recall / (precision + recall))
    )
    assert given[:, 1].sum() == 3  # too rare to tune, so as often as in training


@pytest.mark.parametrize("kind", LABELS)
def test_test_labels_choose_no_scale_threshold_or_answer(kind):
    changed = LABELS[kind].copy()
    changed[TEST] = 1 - changed[TEST]
    (task, outcome), (other_task, other) = trained(kind), trained(kind, labels=changed)
    np.testing.assert_equal(outcome.weights, other.weights)
    np.testing.assert_equal(task.target_fit, other_task.target_fit)
    if kind == "multi":  # nor does an example's true number of labels
        given = outcome.outputs["test"] > task.target.tuned(outcome.outputs["val"], changed[VALIDATION]).thresholds
        assert other.metrics["test_micro_f1"] == pytest.approx(metrics.f1_score(changed[TEST], given, average="micro"))


@pytest.mark.parametrize(("kind", "options"), [("number", {}), ("multi", {"class_weight": "balanced"})])
def test_a_run_is_replayed(kind, options):
    replayed, eager = (
        trained(kind, "geargnn", path=path, contrast_from="train", **options)[1] for path in ("plain+replay", "plain")
    )
    assert replayed.path == "plain+replay"
    assert replayed.curve["val_score"] == pytest.approx(eager.curve["val_score"], rel=1e-12)


@pytest.mark.parametrize("kind", LABELS)
def test_label_propagation_is_a_weighted_mean_of_the_training_nodes(kind):
    task, outcome = trained(kind, "label-propagation", teleport=0.1)
    edges = BASE.adjacency.toarray().astype(float)
    step = 0.9 * edges / np.sqrt(np.outer(*[np.maximum(edges.sum(0), 1)] * 2))
    weights = (step @ step + 0.1 * step)[np.ix_(TEST, TRAIN)]
    weights[weights.sum(1) == 0] = 1
    predicted = task.target.for_users(task.target.predictions(torch.tensor(outcome.outputs["test"])).numpy(), TEST)[0]
    np.testing.assert_allclose(predicted, weights / weights.sum(1, keepdims=True) @ LABELS[kind][TRAIN], 1e-3, 1e-3)


@pytest.mark.parametrize("kind", LABELS)
def test_boosting_is_scikit_learns(kind):
    task, outcome = trained(kind, "boosting", epochs=3, tree_leaf_size=5, tree_features=1)
    options = {"max_iter": outcome.best_epoch, "min_samples_leaf": 5, "l2_regularization": 1}
    x, truth = BASE.features[TRAIN], task.examples("train").truth
    if kind == "number":
        expected = [HistGradientBoostingRegressor(**options).fit(x, truth).predict(x)]
    else:
        expected = [HistGradientBoostingClassifier(**options).fit(x, flags).decision_function(x) for flags in truth.T]
    np.testing.assert_allclose(outcome.outputs["all"][TRAIN].T, expected, atol=1e-4)


def test_boosting_gives_a_label_that_all_or_none_of_the_training_nodes_have():
    labels = np.column_stack([LABELS["multi"][:, 0], np.ones(NODES), np.zeros(NODES)]).astype(np.int8)
    outputs = trained("multi", "boosting", labels, epochs=2)[1].outputs["all"]
    assert outputs[:, 1].min() > 5 > -5 > outputs[:, 2].max()


def test_a_metric_of_classes_is_refused():
    with pytest.raises(InputError, match=r"is for classes, and not for numbers\. Use `loss`, `rmse`, `mae` or `r2`"):
        trained("number", select_by="accuracy")
