"""The models of links, against dense formulas and NetworkX."""

import networkx
import numpy as np
import pytest
import torch
import torch.nn.functional as F

from gearflow.catalogue.datasets import Dataset
from gearflow.data.prepare import prepare
from gearflow.spec.single_model import model_settings
from gearflow.tasks.links import decoders
from gearflow.tasks.links.task import LinkTask
from gearflow.training import loop
from gearflow.training.diagnostics import diagnose
from gearflow.training.learner import Learner
from gearflow.training.loop import train
from tests.fixtures.links import link_settings

PAIRS = np.array([(u, v) for u in range(0, 60, 7) for v in range(60) if u != v])
HEURISTICS = {
    "common-neighbours": lambda graph, pairs: [(u, v, len({*graph[u]} & {*graph[v]})) for u, v in pairs],
    "adamic-adar": networkx.adamic_adar_index,
    "resource-allocation": networkx.resource_allocation_index,
}


def learner_for(graph, device="cpu", **options):
    settings = link_settings(**options)
    learner = Learner(LinkTask.split(graph, settings, 0, 0), settings, 0, device)
    if learner.optimiser and device == "cpu":
        learner.optimiser.values += 0.1 * torch.randn(learner.size, generator=torch.Generator().manual_seed(0))
    return learner


def linear(dense, x):
    return x @ dense.weight + dense.bias


def normed(norm, x):
    return F.layer_norm(x, x.shape[1:], norm.gain, norm.bias)


def hidden(layer, x, plus=0, activation=F.relu):
    return activation(normed(layer.norm, linear(layer.dense, x) + plus))


def symmetric(learner):
    looped = torch.tensor(learner.inputs.graph.adjacency.toarray()) + torch.eye(60)
    return looped / looped.sum(0).sqrt() / looped.sum(1, keepdim=True).sqrt()


def assert_scores(learner, expected):
    """Also the gradients, and that neither the order of a pair nor the other pairs count."""
    torch.testing.assert_close(learner.outputs(PAIRS), expected, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(learner.outputs(PAIRS[5:9, ::-1].copy()), expected[5:9], atol=1e-4, rtol=1e-4)
    found = learner.head(learner.network(learner.inputs).scores, torch.tensor(PAIRS), learner.inputs.graph)
    gradients = (torch.autograd.grad(each.sin().mean(), learner.optimiser.parameters) for each in (found, expected))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("name", HEURISTICS)
def test_heuristics(ring, name):
    learner = learner_for(ring, architecture="heuristic", heuristic=name)
    expected = [each[2] for each in HEURISTICS[name](networkx.Graph(learner.inputs.graph.adjacency), PAIRS.tolist())]
    np.testing.assert_allclose(learner.outputs(PAIRS)[:, 0], expected, rtol=1e-6)


def test_dot(ring):
    learner = learner_for(ring, decoder="dot")
    z = learner.network.eval()(learner.inputs).scores
    assert_scores(learner, (z @ z.T)[tuple(PAIRS.T)][:, None])


def test_gae(ring, monkeypatch):
    monkeypatch.setattr(decoders, "_MOST_PAIRS_AT_ONCE", 100)
    learner = learner_for(ring, architecture="gae", decoder_layers=3, decoder_skip=True, decoder_activation="silu")
    network, head, operator = learner.network, learner.head, symmetric(learner)
    first = operator @ linear(network.start, learner.inputs.features)
    z = torch.stack([first, operator @ normed(network.norms[0], first)], 2) @ network.shares.softmax(0)
    x = product = z[PAIRS[:, 0]] * z[PAIRS[:, 1]]
    for layer in head.hidden:
        x = hidden(layer, x, product, F.silu)
    assert_scores(learner, linear(head.last, x))


@pytest.mark.parametrize("completion", [False, True])
def test_ncn(ring, completion):
    chance = {"completion_weight": 0.7, "completion_scale": 2.0, "completion_offset": 0.5}
    learner = learner_for(ring, architecture="ncn", decoder="ncn", completion=completion, **chance)
    network, head, operator = learner.network, learner.head, symmetric(learner)
    joined = torch.tensor(learner.inputs.graph.adjacency.toarray())
    z = network.scale * operator @ operator @ linear(network.start, learner.inputs.features)

    def two_layers(block, x):
        return hidden(block.second, linear(block.first, x).relu())

    def scores(u, v, weights):
        summed = two_layers(head.of_sum, weights @ (z + two_layers(head.of_node, z)))
        x = hidden(head.of_ends, z[u] * z[v]) + head.balance * summed * weights.any(1, keepdim=True)
        return linear(head.last, hidden(head.hidden[0], x))

    u, v = PAIRS.T
    weights = joined[u] * joined[v]
    if completion:
        one, other = np.divmod(np.arange(3600), 60)
        plain = scores(one, other, joined[one] * joined[other]).detach().view(60, 60)
        chances = 0.7 * torch.sigmoid(2 * (plain - 0.5)) * (1 - joined)
        weights = weights + joined[u] * chances[v] + joined[v] * chances[u]
    assert_scores(learner, scores(u, v, weights))


@pytest.mark.parametrize("model", ["gae", "ncn", "sage", "geargnn", "gcnii", "appnp", "sgc"])
def test_any_encoder_finds_links_from_the_edges_alone(ring, model):
    settings = model_settings(model, task="links", layers=2, epochs=12)
    settings = settings.changed(width=16, lr=0.02)
    task = LinkTask.split(ring, settings, 0, 0)
    outcome = train(task, settings, 0)
    losses = outcome.curve["train_loss"]
    assert losses[-1] < losses[0] and outcome.metrics["test_roc_auc"] > (0.8 if model in ("gae", "ncn") else 0.6)
    if model in ("gae", "geargnn"):
        assert diagnose(task, settings, outcome.weights, 0)[-1]["influence"]


def test_a_resumed_run_ends_as_an_unbroken_one(ring, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    settings = link_settings(architecture="ncn", decoder="ncn", decoder_edge_dropout=0.3, epochs=4)
    task = LinkTask.split(ring, settings, 0, 0)
    train(task, settings.changed(epochs=2), 0, checkpoint=tmp_path / "checkpoint")
    resumed = train(task, settings, 0, checkpoint=tmp_path / "checkpoint")
    assert resumed.resumed and resumed.curve == train(task, settings, 0).curve


@pytest.mark.parametrize(
    "options", [{"decoder": "dot"}, {"architecture": "gae"}, {"decoder": "ncn", "completion": True}]
)
def test_a_step_reads_nothing_back_from_the_device(ring, options):
    assert learner_for(ring, "meta", **options).step(1).is_meta


@pytest.mark.slow
@pytest.mark.parametrize(("name", "hits", "auc"), [("cora", 33.3, 72.0), ("citeseer", 25.8, 66.6)])
def test_the_heuristics_score_what_an_independent_count_gave(public_data, tmp_path, name, hits, auc):
    graph = prepare(Dataset(name, builtin=True), tmp_path)

    def mean(metric, split, heuristic):
        settings = link_settings(architecture="heuristic", heuristic=heuristic, split=split)
        outcomes = (train(LinkTask.split(graph, settings, seed, 0), settings, seed) for seed in range(20))
        return 100 * np.mean([outcome.metrics[metric] for outcome in outcomes])

    assert [mean("test_hits_100", "random", each) for each in HEURISTICS] == pytest.approx([hits] * 3, abs=0.9)
    assert mean("test_roc_auc", {"train": 0.85, "validation": 0.05}, "common-neighbours") == pytest.approx(auc, abs=0.7)


def test_preferential_attachment(ring):
    learner = learner_for(ring, architecture="heuristic", heuristic="preferential-attachment")
    expected = networkx.preferential_attachment(networkx.Graph(learner.inputs.graph.adjacency), PAIRS.tolist())
    assert learner.outputs(PAIRS)[:, 0].tolist() == [score for *_, score in expected]
