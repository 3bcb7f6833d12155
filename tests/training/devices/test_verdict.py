import shutil
import subprocess
import sys

import pytest

from gearflow.common.folders import PACKAGE
from gearflow.training.devices import verdict
from gearflow.training.devices.gpus import Gpu, Unusable, probe
from gearflow.training.devices.isolation import Failed, RanOutOfMemory
from gearflow.training.devices.verdict import Verdict, verdict_on

GPU = Gpu("cuda:0", "aaaa", "Made-up 8", 8 * 2**30)


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Stands in for the checking process. A check fails if its path has a word of `broken`."""

    class Machine:
        broken, failure, calls = (), Failed, 0

        def call(self, check, seconds):
            self.calls += 1
            path = (
                "probe"
                if check.func is probe
                else check.args[1]
                if "op_cases" not in check.func.__module__
                else "kernels"
            )
            if any(word in path for word in self.broken):
                raise self.failure("no luck")

    made = Machine()
    monkeypatch.setattr(verdict.Isolated, "call", made.call)
    monkeypatch.setattr(verdict, "find_spec", lambda name: True)
    monkeypatch.setattr(verdict, "versions", lambda: {"driver": "1"})
    monkeypatch.setattr(verdict, "user_cache_path", lambda name: tmp_path)
    return made


@pytest.mark.parametrize(
    ("broken", "path"),
    [
        ([], "kernels+replay"),
        (["replay"], "kernels"),
        (["kernels"], "plain+replay"),
        (["kernels", "replay"], "plain"),
        (["kernels", "plain"], None),
    ],
)
def test_the_verdict_is_the_fastest_path_that_passes(machine, broken, path):
    machine.broken = broken
    found = verdict_on(GPU)
    assert found.path == path and len(found.faults) == len(broken)
    assert all(word in fault and "no luck" in fault for word, fault in zip(broken, found.faults, strict=True))


def test_without_triton_the_plain_ops_are_replayed(machine, monkeypatch):
    monkeypatch.setattr(verdict, "find_spec", lambda name: None)
    assert verdict_on(GPU) == Verdict("plain+replay", ["the kernels need Triton, which is not installed"])


def test_a_verdict_is_kept_for_a_card_and_its_versions(machine, monkeypatch, tmp_path):
    def is_checked(gpu=GPU, again=False):
        before = machine.calls
        assert verdict_on(gpu, again).path == "kernels+replay"
        return machine.calls > before

    assert [is_checked(), is_checked(), is_checked(Gpu("cuda:1", "bbbb", GPU.name, 1))] == [True, False, False]
    assert is_checked(again=True) and is_checked(Gpu("cuda:0", "aaaa", "Another", 1))
    monkeypatch.setattr(verdict, "versions", lambda: {"driver": "2"})
    assert is_checked()
    monkeypatch.setattr(verdict, "PACKAGE", tmp_path)
    (tmp_path / "ops").mkdir()
    for code in ("a = 1", "a = 2"):
        (tmp_path / "ops/kernel.py").write_text(code)
        assert [is_checked(), is_checked()] == [True, False]


@pytest.mark.parametrize(("broken", "failure"), [("probe", Failed), ("replay", RanOutOfMemory)])
def test_a_busy_gpu_leaves_no_verdict(machine, broken, failure):
    machine.broken, machine.failure = [broken], failure
    with pytest.raises(Unusable, match="no luck"):
        verdict_on(GPU)
    machine.broken = []
    assert verdict_on(GPU).path == "kernels+replay"


def test_the_plain_path_can_be_forced(machine, monkeypatch):
    verdict_on(GPU)
    monkeypatch.setenv("GEARFLOW_PLAIN_GPU", "1")
    assert verdict_on(GPU) == Verdict("plain", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "addition", "path", "fault"),
    [
        ("ops/dispatch/on_gpu.py", "", "kernels+replay", ""),
        (
            "ops/dispatch/on_gpu.py",
            "_sound = softmax\ndef softmax(*a): return 1.01 * _sound(*a)",
            "plain+replay",
            "softmax",
        ),
        ("ops/dispatch/on_gpu.py", "import os\ndef drop(*a): os.abort()", "plain+replay", "SIGABRT"),
        ("training/replay/op_list.py", "OpList.replay = lambda self: None", "kernels", "epoch 1"),
    ],
)
def test_the_whole_self_check_under_tritons_interpreter(tmp_path, file, addition, path, fault):
    pytest.importorskip("triton")
    shutil.copytree(PACKAGE, tmp_path / "gearflow")
    with (tmp_path / "gearflow" / file).open("a") as source:
        source.write(f"\n{addition}\n")
    code = "from gearflow.training.devices.verdict import self_check; print(self_check('cpu'))"
    said = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, stdout=subprocess.PIPE, text=True).stdout
    assert f"path='{path}'" in said and fault in said
