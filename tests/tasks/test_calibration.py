import numpy as np
import pytest
from scipy.special import expit, softmax
from sklearn.calibration import calibration_curve
from sklearn.metrics import log_loss

from gearflow.tasks.calibration import Calibration, reliability


def two_normals(nodes, rate, seed=0):
    """Classes at -1 and +1 with unit spread, whose log likelihood ratio is exactly 2x."""
    random = np.random.default_rng(seed)
    truth = (random.random(nodes) < rate).astype(int)
    return 2 * random.normal(2 * truth - 1), truth


def binary(logits):
    return np.column_stack([expit(-logits), expit(logits)])


@pytest.mark.parametrize(("balanced", "scale", "shift"), [(True, 1, 0), (True, 0.2, 0.3), (False, 2, -5)])
def test_the_true_probabilities_come_back(balanced, scale, shift):
    ratio, truth = two_normals(20_000, 0.05)
    said = binary(scale * ratio + shift)
    calibration = Calibration.fit(said, truth, np.array([950, 50]), balanced)
    errors = np.exp(calibration.logs(said)) - binary(ratio + np.log(5 / 95))
    assert np.abs(errors).mean() < 0.004


def test_a_few_nodes_of_one_class_still_undo_balanced_weights():
    ratio, _ = two_normals(5_000, 0.05)
    calibration = Calibration.fit(binary(np.array([-2.0, -1, -3])), np.zeros(3, int), np.array([950, 50]), True)
    assert binary(ratio)[:, 1].mean() > 0.2
    assert 0.03 < np.exp(calibration.logs(binary(ratio)))[:, 1].mean() < 0.08


@pytest.mark.parametrize("margin", [3, 200])
def test_twenty_nodes_without_a_mistake_are_no_certainty(margin):
    truth = np.arange(20) % 2
    said = binary(margin * (2.0 * truth - 1)).astype(np.float32)
    calibration = Calibration.fit(said, truth, np.array([30, 30]), False)
    assert np.exp(calibration.logs(said)).max(1) == pytest.approx(20.5 / 21, abs=0.02)


def test_a_class_that_validation_lacks_can_still_be_predicted():
    truth = np.arange(40) % 2
    calibration = Calibration.fit(softmax(3 * np.eye(3)[truth], 1), truth, np.array([60, 60, 3]), False)
    assert list(calibration.logs(softmax(3 * np.eye(3), 1)).argmax(1)) == [0, 1, 2]


def test_a_class_that_was_ruled_out_gets_its_chance_and_the_rest_stays_sharp():
    truth = np.arange(2_000) % 2
    sure = np.where(np.arange(1_000) < 50, 1 - truth[:1_000], truth[:1_000])
    fairly = np.where(np.arange(1_000) < 200, 1 - truth[1_000:], truth[1_000:])
    said = np.concatenate([np.eye(2)[sure].clip(1e-12), 0.2 + 0.6 * np.eye(2)[fairly]])
    confidence = np.exp(Calibration.fit(said, truth, np.array([50, 50]), False).logs(said)).max(1)
    assert confidence[[0, -1]] == pytest.approx([0.95, 0.8], abs=0.01)


def test_other_training_shares_are_not_counted_twice():
    ratio, truth = two_normals(5_000, 0.1)
    calibration = Calibration.fit(binary(ratio), truth, np.array([500, 500]), False)
    refitted = calibration.logs(binary(ratio + np.log(1 / 9)), [900, 100])
    assert np.exp(refitted[:, 1]).mean() == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("classes", [2, 4])
def test_reliability_is_scikit_learns(classes):
    random = np.random.default_rng(0)
    said, truth = softmax(2 * random.normal(size=(500, classes)), 1), random.integers(classes, size=500)
    stated = np.ones(500, int) if classes == 2 else said.argmax(1)
    observed, probability = calibration_curve(stated == truth, said[np.arange(500), stated], n_bins=10)
    _, _, counts, *means, losses = np.array(reliability(np.log(said), truth)).T
    np.testing.assert_allclose(means, [probability, observed], atol=1e-6)
    assert counts @ losses / 500 == pytest.approx(log_loss(truth, said))
