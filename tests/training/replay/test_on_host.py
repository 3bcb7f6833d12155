"""A run that is replayed on the CPU's kernels against an eager one, bit for bit."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array

from gearflow.models.skips.gear import Gear
from gearflow.ops import gathering
from gearflow.ops.cpu import rows
from gearflow.training import loop
from gearflow.training.loop import train
from gearflow.training.replay import op_list
from tests.small_graphs import clustered_task
from tests.training.replay.test_epochs import DRAWING, TASK, TRAINED, assert_same, settings_of


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    monkeypatch.setattr(op_list, "_LARGEST_HELD", 0)
    monkeypatch.setattr(gathering, "_FEWEST_ENTRIES", 0)


def assert_replays(settings, task=TASK, taken="kernels+replay", **options):
    outcome = train(task, settings, 0, path="kernels+replay", **options)
    assert outcome.path == taken
    assert_same(outcome, train(task, settings, 0, path="kernels"))


@pytest.mark.parametrize("model", TRAINED)
def test_every_model_replays(model):
    assert_replays(settings_of(model, epochs=4))


@pytest.mark.parametrize(
    "options",
    [
        DRAWING | {"layers": 6, "schedule": "cosine", "clip": 0.1, "self_training": 1},
        {"backbone": "janossy", "permutations": 2, "readout": "lstm"},
        {"backbone": "gat", "attention": "bilinear", "heads": 2, "norm": "pairnorm-si", "activation": "elu"},
        {"backbone": "sage", "aggregation": "max", "norm": "layer", "skip": "concat", "readout": "max"},
    ],
    ids=str,
)
def test_the_other_parts_replay(options):
    assert_replays(settings_of(**options, epochs=4), replace(TASK, features=csr_array(TASK.features.clip(0))))


def test_threads_change_no_bit_of_a_replay():
    assert_replays(settings_of(layers=4, width=64, epochs=4), clustered_task(nodes=3300), threads=2)


def test_the_model_runs_in_two_epochs_only_and_a_short_run_is_not_recorded(monkeypatch):
    calls, forward = [], Gear.forward
    monkeypatch.setattr(Gear, "forward", lambda *given: calls.append(torch.is_grad_enabled()) or forward(*given))
    assert train(TASK, settings_of(layers=4, epochs=20), 0).path == "kernels+replay"
    assert sum(calls) == 2
    assert train(TASK, settings_of(layers=4, epochs=5), 0).path == "kernels"


def test_an_interrupted_run_resumes(tmp_path, monkeypatch):
    def interrupt(epoch, loss, score):
        if epoch == 4:
            raise KeyboardInterrupt

    settings = settings_of(**DRAWING, layers=4, epochs=8)
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        train(TASK, settings, 0, path="kernels+replay", checkpoint=tmp_path / "checkpoint", on_epoch=interrupt)
    assert_replays(settings, checkpoint=tmp_path / "checkpoint")


def test_a_step_that_needs_the_host_runs_eagerly(monkeypatch):
    forward = Gear.forward
    monkeypatch.setattr(Gear, "forward", lambda self, x, *rest: forward(self, x / (1 + x.sum().tolist()), *rest))
    assert_replays(settings_of(**DRAWING, layers=4, epochs=4), taken="kernels")


@pytest.mark.parametrize("epoch", [1, 3])
def test_sums_that_overflow_from_some_epoch_on_are_left_to_the_plain_definitions(epoch):
    def run(path):
        task = replace(TASK, features=TASK.features.astype(np.float32))

        def enlarge(number, *_):
            if number == epoch:
                task.features[:] *= 100 * rows.LARGEST_SQUARES**0.5

        return train(task, settings_of(norm="batch", layers=4, epochs=6), 0, path=path, on_epoch=enlarge)

    outcome = run("kernels+replay")
    assert (outcome.status, outcome.path) == ("ok", "kernels")
    assert_same(outcome, run("kernels"))
