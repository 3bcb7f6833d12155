import weakref

import pytest
import torch

from gearflow.training.interleaving import interleave
from gearflow.training.learner import Learner
from gearflow.training.loop import Run, train
from gearflow.training.replay import epochs
from gearflow.training.replay.op_list import OpList
from tests.training.replay.test_epochs import DRAWING, TASK, TWO_CLASSES, assert_same, settings_of

RUNS = [
    (TASK, settings_of(**DRAWING, epochs=9), 0, "plain+replay"),
    (TASK, settings_of(**DRAWING, epochs=5), 1, "plain+replay"),
    (TWO_CLASSES, settings_of("gcn", backbone="janossy", layers=2, epochs=4), 0, "plain+replay"),
    (TASK, settings_of("gcn", backbone="GATv2Conv", heads=2, epochs=3), 0, "kernels"),
    (TASK, settings_of("gcn", optimizer="sgd", lr=1e12), 0, "plain+replay"),
    (TASK, settings_of("gcnii", epochs=7), 2, "plain+replay"),
]


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    monkeypatch.setattr(epochs, "EPOCHS_AT_ONCE", 2)


def runs_of(entries, told):
    return [
        Run(task, settings, seed, path=path, on_epoch=lambda *_, number=number: told.append(number))
        for number, (task, settings, seed, path) in enumerate(entries)
    ]


def test_a_run_does_not_depend_on_its_neighbours():
    alone = [train(task, settings, seed, path=path) for task, settings, seed, path in RUNS]
    for order, at_once in ((1, 3), (-1, 16)):
        told, state = [], torch.get_rng_state()
        runs = runs_of(RUNS[::order], told)
        ends = dict(interleave(runs, at_once))
        assert torch.equal(state, torch.get_rng_state())
        assert told != sorted(told)
        for run, expected in zip(runs, alone[::order], strict=True):
            assert_same(ends[run], expected)
            assert ends[run].path == expected.path


def test_a_run_that_fails_ends_no_other_and_gives_back_its_memory(monkeypatch):
    begin, weights = Learner.begin, {}

    def greedy(learner, epoch, factor):
        weights[learner.seed] = weakref.ref(learner.optimiser.values)
        torch.empty(2**58 if (learner.seed, epoch) == (1, 3) else 0)
        begin(learner, epoch, factor)

    monkeypatch.setattr(Learner, "begin", greedy)
    runs = [Run(TASK, settings_of("gcn", epochs=5), seed, path="plain+replay") for seed in (0, 1)]
    (failed, error), (_, outcome) = interleave(runs, 2)
    assert failed is runs[1] and isinstance(error, MemoryError)
    assert weights[0]() is weights[1]() is None
    assert outcome.epochs == 5


def test_only_so_many_runs_are_held_each_on_its_own_lane_and_all_are_freed(monkeypatch):
    living, lanes, advance = set(), {}, Run.advance
    monkeypatch.setattr(OpList, "replay", lambda self: living.add(self))
    monkeypatch.setattr(OpList, "close", lambda self: living.remove(self))
    monkeypatch.setattr(Run, "advance", lambda run, lane: lanes.setdefault(run.seed, set()).add(lane) or advance(run))
    lengths = [3, 9, 3, 9, 3]
    ends = interleave(
        (Run(TASK, settings_of("mlp", epochs=each), seed, path="plain+replay") for seed, each in enumerate(lengths)), 2
    )
    assert [next(ends)[0].seed, next(ends)[0].seed] == [0, 2]
    assert lanes == {0: {1}, 1: {2}, 2: {1}}
    assert len(living) == 1
    ends.close()
    assert not living
