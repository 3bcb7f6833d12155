"""The checks pass on sound code, and each kind of fault fails them."""

import pytest

from gearflow.ops.dispatch import on_cpu
from gearflow.runs.revisions import parts_used
from gearflow.spec.single_model import model_settings
from gearflow.training.devices.comparisons import Mismatch, model_checks
from gearflow.training.devices.samples import MODELS, sample_settings
from gearflow.training.replay.epochs import ReplayedEpochs
from gearflow.training.replay.op_list import OpList
from tests.small_graphs import NODE_MODELS


@pytest.mark.parametrize("model", [name for name in NODE_MODELS if name != "boosting"])
def test_each_built_in_model_has_a_sample_with_its_parts(model):
    def parts(settings):
        return {
            part
            for part in parts_used(settings)
            if part[0] in ("architecture", "backbone", "norm", "skip", "readout", "loss")
        }

    assert parts(sample_settings(model)) == parts(model_settings(model))


@pytest.mark.parametrize("model", MODELS)
def test_the_cpus_kernels_pass(model):
    model_checks("cpu", "kernels", [model])[model]()


def test_replay_passes():
    checks = model_checks("cpu", "plain+replay", ["sage", "label-propagation"])
    assert list(checks) == ["sage", "label-propagation", "runs at once"]
    for check in checks.values():
        check()


@pytest.mark.parametrize(
    ("kernel", "factor"), [("aggregate", 1.1), ("aggregate", float("nan")), ("linear_gradient", 1.05)]
)
def test_a_wrong_kernel_fails(monkeypatch, kernel, factor):
    sound = getattr(on_cpu, kernel)

    def wrong(*arguments):
        found = sound(*arguments)
        (found[0] if isinstance(found, tuple) else found).mul_(factor)
        return found

    monkeypatch.setattr(on_cpu, kernel, wrong)
    with pytest.raises(Mismatch):
        model_checks("cpu", "kernels", ["gcn"])["gcn"]()


def refuse(self, work):
    raise RuntimeError("operation not permitted when stream is capturing")


@pytest.mark.parametrize(
    ("owner", "name", "fault", "raised"),
    [
        (OpList, "replay", lambda self: None, Mismatch),
        (ReplayedEpochs, "best", lambda self: {n: 0.99 * t for n, t in self._learner.state().items()}, Mismatch),
        (OpList, "record", refuse, UserWarning),
    ],
)
def test_a_wrong_replay_fails(monkeypatch, owner, name, fault, raised):
    monkeypatch.setattr(owner, name, fault)
    with pytest.raises(raised):
        model_checks("cpu", "plain+replay", ["gcn"])["gcn"]()


def test_a_path_that_was_not_taken_fails(monkeypatch):
    monkeypatch.setattr("gearflow.training.learner.Learner.recordable", False)
    with pytest.raises(Mismatch, match="took the path kernels"):
        model_checks("cpu", "kernels+replay", ["gcn"])["gcn"]()
