"""Evaluation after mini-batches, on graphs that are only said to be large."""

from dataclasses import replace

import numpy as np
import pytest

from gearflow.catalogue.suitability import broken_rules
from gearflow.data import on_disk
from gearflow.training.learner import Learner
from tests.models.test_every_model import CASES
from tests.small_graphs import clustered_task, small_settings

_PLAIN = clustered_task(nodes=240)
_STRENGTHS = 1 + np.arange(240, dtype=np.float32) % 3
TASK = replace(_PLAIN, adjacency=_PLAIN.adjacency.multiply(np.outer(_STRENGTHS, _STRENGTHS)).tocsr())

pytestmark = pytest.mark.filterwarnings("ignore:.*runs without the graph's edge weights")


@pytest.fixture(autouse=True)
def small_stretches(monkeypatch):
    monkeypatch.setattr(on_disk, "LARGE_ENTRIES", TASK.features.size)
    monkeypatch.setattr(on_disk, "_STRETCHES_OF_LEAST", 3)


def accepted(batching, **changes):
    for model, options in CASES:
        settings = small_settings(model, **changes | options)
        if "batching" in settings.options and not any(broken_rules(settings.changed(batching=batching).options)):
            yield pytest.param(settings, id=" ".join(map(str, [model, *options.values()])))


def trained_weights(settings):
    """Moved off their start, as are the norms' running moments."""
    weights, random = Learner(TASK, settings, seed=0).weights(), np.random.default_rng(0)
    return {name: x + random.uniform(0, 0.1, x.shape).astype(x.dtype) for name, x in weights.items()}


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5 * np.abs(np.asarray(expected)).max())


def loaded(task, settings, weights):
    learner = Learner(task, settings, seed=0)
    learner.load(weights)
    return learner


@pytest.mark.parametrize("settings", list(accepted("clusters")))
def test_evaluation_equals_the_full_forward_pass(settings, monkeypatch):
    weights = trained_weights(settings)
    learner = loaded(TASK, settings.changed(batching="clusters"), weights)
    outputs, embedding = learner.outputs(TASK.test), learner.evaluate().embedding

    monkeypatch.undo()
    full = loaded(TASK, settings, weights)
    expected = full.network.eval()(full.inputs)
    assert_same(outputs, expected.scores.detach()[TASK.test])
    assert_same(embedding, expected.embedding.detach())


@pytest.mark.parametrize("settings", list(accepted("neighbours", layers=2)))
def test_the_validation_nodes_own_neighbourhood_gives_their_full_scores(settings):
    task, weights = replace(TASK, validation=TASK.validation[:2]), trained_weights(settings)
    learner = loaded(task, settings.changed(batching="neighbours"), weights)
    assert_same(learner.outputs(task.validation), loaded(task, settings, weights).outputs(task.validation))
