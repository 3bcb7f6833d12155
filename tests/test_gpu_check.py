"""The script for a bare GPU machine, on a CPU."""

import json
import subprocess
import sys

import pytest

from benchmarks import gpu_check, gpu_timing
from benchmarks.cases import Case
from gearflow.common.folders import PACKAGE
from gearflow.training.devices.isolation import Failed

ABSENT = "yaml safetensors platformdirs pandas pandera pyarrow sklearn snakemake pytest rich typer matplotlib optuna"


def run_bare(tmp_path, monkeypatch, *arguments):
    """In which none of the processes can import what a bare machine lacks."""
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({ABSENT.split()}))")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([sys.executable, *arguments], cwd=PACKAGE.parent, check=True)


@pytest.mark.parametrize("model", gpu_timing.TWINS)
def test_it_times_the_twins_of_the_other_benchmarks(model):
    case = Case("cora", model, 16)
    ours, twin = gpu_timing.settings_of(case), case.settings()
    for group in ("size", "layer", "depth", "contrastive"):
        assert getattr(ours, group) == getattr(twin, group)
    assert ours.changed(recipe=twin.training.recipe).training == twin.training


def test_a_failure_or_the_deadline_costs_only_its_own_items(tmp_path, monkeypatch):
    clock = [0.0]

    def call(self, work, seconds):
        if work.func.__name__ == "check_op":  # hangs
            clock[0] += seconds
            raise Failed("no answer")
        if "kernels+replay" in work.args and "gat" in work.args:
            raise Failed("no luck")
        return {"gearflow_epoch": {"ms": 2.0}, "pyg_epoch": {"ms": 7.0}}.get(work.func.__name__)

    monkeypatch.setattr(gpu_check.Isolated, "call", call)
    monkeypatch.setattr(gpu_check, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    flags = ["--device", "cpu", "--output", str(tmp_path / "out.json"), "--sections", "kernels", "models", "compiled"]
    monkeypatch.setattr(sys, "argv", ["gpu_check", *flags])
    with pytest.raises(SystemExit, match="1"):
        gpu_check.main()
    report = json.loads((tmp_path / "out.json").read_text())
    assert clock[0] < 180 and all(found == {"out of time": True} for found in report["kernels"].values())
    assert [name for name, found in report["models"].items() if "passed" not in found] == ["gat"]
    assert "gat, on the path plain" in report["models"]
    assert report["compiled"]["gcn, 64 layers, cora-shaped, PyG reduce-overhead"]["gearflow's speed-up"] == 3.5


def test_it_needs_only_the_numerical_packages(tmp_path, monkeypatch):
    run_bare(tmp_path, monkeypatch, "-c", "import benchmarks.gpu_check")


@pytest.mark.slow
def test_every_section_runs_on_a_bare_cpu(tmp_path, monkeypatch):
    pytest.importorskip("triton")
    flags = ["--device", "cpu", "--tiny", "--minutes", "60", "--models", "gcn", "--output", tmp_path / "out.json"]
    run_bare(tmp_path, monkeypatch, "-m", "benchmarks.gpu_check", *flags)
    report = json.loads((tmp_path / "out.json").read_text())
    assert all(report[section] for section in gpu_check.SHARES)
