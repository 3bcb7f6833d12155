import pytest

from gearflow.ops.dispatch import on_cpu
from gearflow.training.devices.gpus import Gpu
from gearflow.training.devices.isolation import Failed, in_one_line
from gearflow.training.devices.samples import tiny_task
from gearflow.training.devices.verdict import Verdict
from gearflow.workflow import doctor


@pytest.fixture
def in_this_process(monkeypatch):
    def call(self, work, seconds):
        try:
            return work()
        except Exception as error:
            raise Failed(in_one_line(error)) from None

    monkeypatch.setattr(doctor.Isolated, "call", call)
    monkeypatch.setattr(doctor, "CHECKED_MODELS", ["gcn"])
    monkeypatch.setattr(doctor, "cora_shaped", tiny_task)
    monkeypatch.setattr(doctor, "_TIMED_SECONDS", 0)


@pytest.mark.slow
def test_a_sound_installation_has_no_fault(cli, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    said = cli("doctor")
    assert "ms an epoch on the path kernels" in said and said.count("  ok  ") == 4 and "No faults." in said


def test_each_fault_is_named_and_the_rest_goes_on(cli, monkeypatch, in_this_process):
    sound = on_cpu.aggregate
    monkeypatch.setattr(on_cpu, "aggregate", lambda *given: sound(*given) + 0.05)
    monkeypatch.setattr(doctor, "visible_gpus", lambda: [Gpu("cpu", "aaaa", "Made-up", 2**33)])
    monkeypatch.setattr(doctor, "verdict_on", lambda gpu, again: Verdict("plain", ["kernels failed"] * again))
    said = cli("doctor", status=1)
    assert "FAULT  could not confirm that gcn trains" in said and "FAULT  kernels failed" in said
    assert "Made-up, 8 GiB" in said and "ms an epoch on the path plain" in said and "Faults: 2." in said
