"""A replayed run against an eager one. The CPU's recorder freezes and refuses what a CUDA graph would."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gearflow.models.skips.gear import Gear
from gearflow.training import loop
from gearflow.training.learner import Learner
from gearflow.training.loop import train
from gearflow.training.replay import epochs, feed
from gearflow.training.replay.epochs import ReplayedEpochs
from tests.small_graphs import NODE_MODELS, clustered_task, small_settings

TASK = clustered_task()
TWO_CLASSES = clustered_task(nodes=150, classes=2, noise=3.0)
TRAINED = [name for name in NODE_MODELS if name not in ("label-propagation", "boosting")]
DRAWING = {"norm": "batch", "drop_edge": 0.2, "neighbours": 2, "optimizer": "adam", "lr": 0.01}


def settings_of(model="geargnn", **options):
    settings = small_settings(model, **options)
    sizes = {"layers": 3, "width": 8, "epochs": 20, "patience": None}
    return settings.changed(**{name: sizes[name] for name in sizes.keys() & settings.options.keys() - options.keys()})


def assert_same(found, expected):
    """Bit for bit, except that PyTorch and NumPy add up a validation score in different orders."""
    for field in ("status", "epochs", "best_epoch", "metrics", "confusion"):
        assert getattr(found, field) == getattr(expected, field)
    assert found.curve["train_loss"] == expected.curve["train_loss"]
    assert found.curve["val_score"] == pytest.approx(expected.curve["val_score"], rel=1e-14, abs=0)
    np.testing.assert_equal(found.weights, expected.weights)


def replayed_as_eager(settings, task=TASK, **options):
    outcome = train(task, settings, 0, path="plain+replay", **options)
    assert outcome.path == "plain+replay"
    assert_same(outcome, train(task, settings, 0, path="plain", **options))
    return outcome


@pytest.fixture
def looks(monkeypatch):
    """How many epochs the host finds, each time that it looks."""
    found, results = [], ReplayedEpochs.results
    monkeypatch.setattr(ReplayedEpochs, "results", lambda self: found.append(len(results(self))) or results(self))
    return found


@pytest.mark.parametrize("model", TRAINED)
def test_every_model_replays_20_epochs_between_two_looks(model, looks):
    replayed_as_eager(settings_of(model))
    assert looks == [20]


@pytest.mark.parametrize(
    "options",
    [
        {"backbone": "janossy", "permutations": 2, "readout": "lstm"},
        {"backbone": "janossy", "neighbours": 2, "norm": "layer", "skip": "gate"},
        {"backbone": "set-pooling", "aggregation": "min", "norm": "pairnorm-si", "skip": "concat", "readout": "max"},
        {"backbone": "gat", "attention": "bilinear", "heads": 2, "drop_edge": 0.3, "drop_edge_undirected": True},
        {"backbone": "gat", "attention": "mlp", "output_heads": 2, "norm": "pairnorm-scs", "activation": "elu"},
        {"backbone": "sage", "aggregation": "max", "mlp_layers": 2, "pre_layers": 1, "post_layers": 2},
        {"self_training": 1, "contrast_from": "train", "contrast_distance": "jaccard", "class_weight": "balanced"},
        {"model": "gcnii", "variant": "star", "pre_layers": 1},
        {"optimizer": "adamw", "schedule": "cosine", "warmup": 2, "clip": 0.1, "lr": 0.01},
        {"optimizer": "rmsprop", "schedule": "step", "schedule_epochs": 2, "lr": 0.01},
    ],
    ids=str,
)
def test_the_other_parts_replay(options):
    replayed_as_eager(settings_of(**options, epochs=6), replace(TASK, features=csr_array(TASK.features.clip(0))))


def test_training_and_validation_may_each_see_a_graph_of_their_own():
    views = {
        part: {"nodes": np.arange(end), "adjacency": TASK.adjacency[:end, :end], "features": TASK.features[:end]}
        for part, end in (("train", 10), ("val", 20))
    }
    settings = settings_of(**DRAWING, self_training=1, select_by="loss", epochs=4)
    assert replayed_as_eager(settings, replace(TASK, views=views)).curve != train(TASK, settings, 0, path="plain").curve


def test_recomputed_activations_meet_the_same_draws():
    settings = settings_of(**DRAWING | {"drop_edge": 0, "backbone": "janossy", "layers": 5, "epochs": 4})
    assert Learner(TASK, settings, 0, recompute=True).network.recompute
    assert_same(replayed_as_eager(settings, recompute=True), train(TASK, settings, 0, path="plain"))


@pytest.mark.parametrize("select_by", ["accuracy", "loss", "macro_f1", "roc_auc", "average_precision"])
def test_patience_ends_a_run_at_the_same_epoch_and_none_is_wasted(select_by, looks):
    settings = settings_of("gcn", layers=2, norm="batch", lr=0.05, select_by=select_by, patience=8, epochs=500)
    outcome = replayed_as_eager(settings, TWO_CLASSES)
    assert sum(looks) == outcome.epochs == outcome.best_epoch + 8
    assert len(looks) < outcome.epochs / 2


def test_a_plateau_cuts_the_rate_at_the_same_epochs(looks):
    settings = settings_of("gcn", layers=2, lr=0.05, schedule="plateau", schedule_epochs=4, warmup=2, epochs=30)
    outcome = replayed_as_eager(settings)
    assert outcome.curve != train(TASK, settings.changed(schedule="none"), 0, path="plain").curve
    assert max(looks) == 4
    unsplit = replace(TASK, validation=TASK.test[:0], test=TASK.test[:0])
    refitted = replayed_as_eager(settings, unsplit, refit=True, earlier_scores=outcome.curve["val_score"][:25])
    assert refitted.curve["train_loss"] == outcome.curve["train_loss"][:25]


def test_divergence_is_found_at_its_own_epoch():
    told = []
    settings = settings_of("gcn", optimizer="sgd", lr=1e12)
    outcome = replayed_as_eager(settings, on_epoch=lambda *facts: told.append(facts))
    assert outcome.status == "diverged" and outcome.epochs < 10
    np.testing.assert_equal(told[: outcome.epochs + 1], told[outcome.epochs + 1 :])


@pytest.mark.parametrize(("first", "second"), [("+replay", "+replay"), ("+replay", ""), ("", "+replay")])
@pytest.mark.parametrize("best_comes", ["before", "after"])
def test_an_interrupted_run_resumes_on_either_path(tmp_path, monkeypatch, first, second, best_comes):
    settings, checkpoint = settings_of(**DRAWING | {"lr": 0.3}, layers=2, select_by="loss"), tmp_path / "checkpoint"
    whole = train(TASK, settings, 0, path="plain")
    stop = whole.best_epoch + (3 if best_comes == "before" else -1)
    assert 2 < stop <= 20

    def interrupt(epoch, loss, score):
        if epoch == stop:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(epochs, "EPOCHS_AT_ONCE", 2)
    with pytest.raises(KeyboardInterrupt):
        train(TASK, settings, 0, path="plain" + first, checkpoint=checkpoint, on_epoch=interrupt)
    resumed = train(TASK, settings, 0, path="plain" + second, checkpoint=checkpoint)
    assert resumed.resumed
    assert_same(resumed, whole)


def test_large_draws_are_staged_for_fewer_epochs(monkeypatch, looks):
    monkeypatch.setattr(feed, "_MOST_STAGED", 1)
    replayed_as_eager(settings_of(epochs=3))
    assert looks == [1, 1, 1]


def test_the_host_runs_no_model_and_reads_nothing_while_it_queues_epochs(monkeypatch):
    """On the meta device, which has no values, a read or a CPU tensor in the recorded epoch would raise."""
    queue = ReplayedEpochs.queue

    def watched(self, first, factors):
        with monkeypatch.context() as patch:
            patch.setattr(torch.nn.Module, "__call__", lambda *_: pytest.fail("the model ran"))
            queue(self, first, factors)

    monkeypatch.setattr(ReplayedEpochs, "queue", watched)
    monkeypatch.setattr(ReplayedEpochs, "results", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(TASK, settings_of(**DRAWING, epochs=2), 0, device="meta", path="plain+replay")


def test_a_step_that_needs_the_host_says_so_and_runs_eagerly(monkeypatch):
    forward = Gear.forward
    monkeypatch.setattr(Gear, "forward", lambda self, x, *rest: forward(self, x / (1 + x.abs().max().item()), *rest))
    settings = settings_of(**DRAWING, layers=4, epochs=4)
    with pytest.warns(UserWarning, match="could not be recorded.*needs the host"):
        outcome = train(TASK, settings, 0, path="plain+replay")
    assert outcome.path == "plain"
    assert_same(outcome, train(TASK, settings, 0, path="plain"))


def test_running_out_of_memory_while_recording_is_no_refusal(monkeypatch):
    def record(self, work):
        raise torch.OutOfMemoryError("CUDA out of memory")

    monkeypatch.setattr(epochs.OpList, "record", record)
    with pytest.raises(MemoryError):
        train(TASK, settings_of(layers=2, epochs=1), 0, path="plain+replay")


@pytest.mark.filterwarnings("error:This run is slower")
@pytest.mark.parametrize(
    ("options", "asked", "taken"),
    [
        ({}, None, "kernels"),
        ({}, "plain", "plain"),
        ({}, "kernels+replay", "kernels+replay"),
        ({"backbone": "GINConv"}, "plain+replay", "plain"),
        ({"backbone": "janossy", "drop_edge": 0.5}, "plain+replay", "plain"),
        ({"model": "label-propagation"}, "plain+replay", "plain"),
    ],
)
def test_the_outcome_has_the_path_that_was_taken(options, asked, taken):
    assert train(TASK, small_settings(**{"model": "gcn"} | options), 0, path=asked).path == taken


def test_a_users_metric_keeps_a_run_eager_only_if_it_chooses_the_epoch(tmp_path):
    (tmp_path / "own.py").write_text("def sure(predictions, truth):\n    return predictions.max(1).mean()\n")
    settings = settings_of("gcn", metrics=f"{tmp_path}/own.py:sure", epochs=3)
    assert "test_sure" in replayed_as_eager(settings).metrics
    assert train(TASK, settings.changed(select_by="sure"), 0, path="plain+replay").path == "plain"
