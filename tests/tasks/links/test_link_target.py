import numpy as np
import pytest
import torch
from scipy.stats import rankdata
from sklearn.metrics import average_precision_score, roc_auc_score

from gearflow.tasks.links.target import Link
from tests.fixtures.links import link_settings


def measured(links, others, pooled=True):
    truth = np.repeat([1, 0], [len(links), len(others)])
    scores = np.concatenate([links, others]).astype(np.float32)[:, None]
    return {name: formula(scores, truth) for name, formula in Link(pooled=pooled).metrics(truth).items()}


def test_the_metrics_with_ties():
    random = np.random.default_rng(0)
    links, others = random.integers(5, 30, 80), random.integers(0, 20, 300)
    found, truth, scores = measured(links, others), np.arange(380) < 80, np.concatenate([links, others])
    assert found["hits_100"] == (links > np.sort(others)[-100]).mean() < (links >= np.sort(others)[-100]).mean()
    assert found["mrr"] == pytest.approx(np.mean([1 / rankdata([-link, *-others])[0] for link in links]))
    assert found["roc_auc"] == pytest.approx(roc_auc_score(truth, scores))
    assert found["average_precision"] == pytest.approx(average_precision_score(truth, scores))


def test_a_model_that_ties_everything_hits_nothing():
    found = measured(np.zeros(200), np.zeros(200))
    assert (found["hits_100"], found["roc_auc"], found["mrr"]) == (0, 0.5, pytest.approx(1 / 101))


def test_a_pool_of_fewer_than_100_has_no_hits():
    assert measured(np.ones(99), np.zeros(99)).keys() == {"loss", "mrr", "roc_auc", "average_precision"}


def test_a_link_with_its_own_negatives_is_ranked_among_those_alone():
    scores, truth = np.array([[1.0], [0], [0], [9], [8], [9], [10]]), np.array([1, 0, 0, 1, 0, 0, 0])
    assert Link(pooled=False).mrr(scores, truth) == pytest.approx((1 + 1 / 2.5) / 2)
    assert Link().mrr(scores, truth) == pytest.approx((1 / 4 + 1 / 2.5) / 2)


def test_links_and_non_links_weigh_the_same_in_the_loss():
    scores, truth = torch.tensor([[2.0], [0], [-1], [3]]), torch.tensor([1.0, 0, 0, 0])
    expected = -scores[0].sigmoid().log().item() - (1 - scores[1:].sigmoid()).log().mean().item()
    assert Link().criterion(truth.numpy(), link_settings(), "cpu")(scores, truth).item() == pytest.approx(expected)
    assert measured([2], [0, -1, 3])["loss"] == pytest.approx(expected)


def test_chance_has_the_share_of_links_as_its_average_precision():
    truth, target = np.array([1, 0, 0, 0, 1, 0, 0, 0]), Link(pooled=False)
    scores = np.tile(target.baseline(truth), (len(truth), 1))
    assert target.metrics(truth)["average_precision"](scores, truth) == pytest.approx(0.25)
