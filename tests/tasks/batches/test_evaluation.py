"""Evaluation after mini-batches, on graphs that are only said to be large."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from gearflow.catalogue.suitability import broken_rules
from gearflow.data import on_disk
from gearflow.models.hops import in_stretches
from gearflow.models.topology import Topology
from gearflow.ops.dispatch.paths import using_path
from gearflow.ops.streamed import Streamed
from gearflow.training.devices.footprint import Peak, tensor_bytes
from gearflow.training.devices.samples import random_task
from gearflow.training.diagnostics import diagnose
from gearflow.training.learner import Learner
from gearflow.training.loop import train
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
    assert isinstance(learner.inputs.features, Streamed)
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


@pytest.mark.parametrize(("model", "options", "is_part"), [("sage", {}, True), ("gcn", {"norm": "pairnorm"}, False)])
def test_sampled_runs_validate_on_a_part_unless_a_layer_spans_all_nodes(model, options, is_part):
    task, settings = replace(TASK, validation=TASK.validation[:2]), small_settings(model, layers=2, **options)
    batching = Learner(task, settings.changed(batching="neighbours"), seed=0).batching
    (batch,), (for_test,) = batching.covering(task.validation), batching.covering(task.test)
    assert (batch.inputs.graph.nodes < 120) == is_part
    assert for_test.inputs.graph.nodes == 240


def test_attention_takes_every_entry_once_in_several_stretches():
    graph = Topology.of(TASK.adjacency, 1)
    pieces = [edges.dense @ read for edges, read in in_stretches(graph, torch.eye(240))]
    assert len(pieces) > 3
    assert_same(torch.cat(pieces), TASK.adjacency.toarray() + np.eye(240))


@pytest.mark.parametrize(
    ("model", "options", "arrays"),
    [
        ("geargnn", {"layers": 8}, 5),
        ("gcn", {"layers": 8}, 3),
        ("jknet", {"layers": 8}, 4),
        ("gcnii", {"layers": 8}, 5),
        ("gat", {"layers": 2, "attention": "mlp"}, 4),
    ],
)
def test_a_deep_model_is_evaluated_in_a_few_arrays(model, options, arrays, monkeypatch):
    """Counted on the meta device. The features are as large as four arrays, and attention's edges as seven."""
    pytest.importorskip("triton")
    task = random_task(nodes=1000, edges=3000, features=256, classes=3)
    monkeypatch.setattr(on_disk, "LARGE_ENTRIES", 48_000)
    learner = Learner(task, small_settings(model, width=64, batching="clusters", **options), 0, "meta")
    with using_path("triton"), Peak() as peak:
        learner.inputs.graph.operator("symmetric")
        peak.hold(*learner.network.parameters())
        peak.peak_bytes = before = peak._bytes
        learner.evaluate()
    assert peak.peak_bytes - before < (arrays + 1) * 4 * 1000 * 64


def test_a_gpu_that_is_short_of_memory_books_no_evaluation():
    task, settings = random_task(2000, 4000, 8, 3), small_settings("gcn", width=64, batching="neighbours", batch_size=4)
    with_it, without = (tensor_bytes(task, settings.changed(fan_out=1), "plain", short) for short in (False, True))
    assert with_it - without > 2 * 4 * 2000 * 64
    learner = Learner(task, settings, 0, "meta", recompute=True)
    assert learner.batching.training(1)[0].keys.is_meta and learner.inputs.graph.weights.is_cpu


def test_the_hosts_copy_of_a_model_gives_its_outputs():
    settings = small_settings("geargnn", norm="batch", readout="lstm", batching="clusters")
    learner = loaded(TASK, settings, trained_weights(settings))
    expected, learner.evaluates_on_host = learner.outputs(TASK.test), True
    with using_path("plain"):
        assert torch.equal(learner.outputs(TASK.test), expected)


def test_diagnostics_are_those_of_the_full_pass_without_the_influence(monkeypatch):
    settings = small_settings("geargnn")
    weights = trained_weights(settings)
    found = diagnose(TASK, settings.changed(batching="clusters"), weights, seed=0)
    monkeypatch.undo()
    expected = diagnose(TASK, settings, weights, seed=0)
    assert expected[-1]["influence"]
    for ours, full in zip(found, expected, strict=True):
        assert ours.pop("singular_values") == pytest.approx(full.pop("singular_values"), rel=1e-4, abs=1e-9)
        assert ours.pop("influence") is None
        assert ours == {name: full[name] and pytest.approx(full[name], rel=1e-4) for name in ours}


@pytest.mark.parametrize("batching", ["full", "clusters", "neighbours"])
def test_features_on_disk_train_as_those_in_memory_do(batching, monkeypatch):
    settings = small_settings("gcn", layers=2, epochs=2, batching=batching)
    mapped = replace(TASK, features=on_disk.changed(TASK.features, np.copy))
    assert not mapped.features.flags.writeable
    found = train(mapped, settings, seed=0)
    monkeypatch.undo()
    assert found.metrics == pytest.approx(train(TASK, settings, seed=0).metrics)


@pytest.mark.parametrize(("option", "why"), [("norm: contranorm", "all pairs"), ("backbone: janossy", "all edges")])
def test_what_cannot_be_evaluated_so_is_refused(option, why, faults):
    (fault,) = faults(f"datasets: [cora]\nmodels: [geargnn]\nbatching: clusters\n{option}")
    assert why in fault and "`batching: full`" in fault
