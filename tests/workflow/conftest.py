import os
import subprocess
import sys
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

from gearflow.cli.main import main
from gearflow.errors import InputError
from gearflow.results.folder import read_results
from gearflow.workflow import closing, job, lifetime
from gearflow.workflow.build import Build
from gearflow.workflow.bundles import Capacity
from gearflow.workflow.plan import Scope, spec_paths
from gearflow.workflow.project import create_project
from gearflow.workflow.trainer import Trainer

SHOP = "{name: shop, edges: ../data/edges.csv, nodes: ../data/nodes.csv, id: sku, label: kind}"

TROUBLED_MODEL = '''
import ctypes, os, pathlib, time
import torch
from gearflow.training import loop


class Troubled(torch.nn.Module):
    """A linear model that gets into trouble at its tenth step, while a file named after that trouble exists."""

    def __init__(self, in_channels, out_channels, trouble="none"):
        super().__init__()
        self.linear = torch.nn.Linear(in_channels, out_channels)
        self.trouble, self.steps = trouble, 0

    def forward(self, x, edge_index):
        self.steps += self.training
        scores = self.linear(torch.nn.functional.dropout(x, 0.3, self.training))
        if self.steps != 10 or not pathlib.Path(self.trouble).exists():
            return scores
        print("last words", flush=True)
        if self.trouble == "raise":
            raise ValueError("no such luck")
        if self.trouble == "memory":
            torch.empty(2**60, dtype=torch.uint8)
        if self.trouble == "crash":
            ctypes.string_at(0)
        if self.trouble == "edit":
            with open(__file__, "a") as source:
                source.write("EDITED = True\\n")
        if self.trouble == "hang":
            pathlib.Path("hanging").write_text(str(os.getpid()))
            time.sleep(600)
        return scores * float("nan") if self.trouble == "diverge" else scores


if pathlib.Path("checkpoint-often").exists():
    loop.CHECKPOINT_SECONDS = 0.0
'''


class Project:
    """A working folder with a small graph of the user's own: 90 nodes in three classes, the last six unlabelled."""

    def __init__(self, folder):
        self.folder = folder
        self._processes = []
        create_project(folder)
        (folder / "specs/first.yaml").unlink()
        (folder / "specs/troubled.py").write_text(TROUBLED_MODEL)
        self.write_graph()

    def write_graph(self, nodes=90, folder="data"):
        random = np.random.default_rng(0)
        self.kinds = {f"{node:03}": ("book", "toy", "tool")[node % 3] for node in range(nodes)}
        rows = [
            f"{sku},{'' if node >= 84 else kind}," + ",".join(f"{x:.3f}" for x in random.normal(np.eye(3)[node % 3]))
            for node, (sku, kind) in enumerate(self.kinds.items())
        ]
        edges = [f"{node:03},{(node + step) % nodes:03}" for node in range(nodes) for step in (3, 6, 9, 12)]
        edges += [f"{node:03},{node + 1:03}" for node in range(0, 80, 7)]
        (self.folder / folder).mkdir(exist_ok=True)
        (self.folder / folder / "nodes.csv").write_text("\n".join(["sku,kind,a,b,c", *rows]) + "\n")
        (self.folder / folder / "edges.csv").write_text("\n".join(["source,target", *edges]) + "\n")

    def spec(self, text, name="study"):
        """Write a spec. Unless it says otherwise it has the folder's graph, two seeds and few epochs."""
        text = textwrap.dedent(text).strip() + "\n"
        for key, value in {"datasets": f"[{SHOP}]", "seeds": 2, "epochs": 20}.items():
            text += "" if f"\n{key}:" in f"\n{text}" else f"{key}: {value}\n"
        path = self.folder / "specs" / f"{name}.yaml"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("SHOP", SHOP), encoding="utf-8")
        return path

    def plan(self, *names, cores=2, **scope):
        build = Build(Capacity(cores, cores, 2**34), Scope(**scope))
        build.add(spec_paths(names))
        return build

    def build(self, *names, **options):
        """Do a build's jobs in this process, in the order in which they were planned."""
        return self.work(self.plan(*names, **options))

    def work(self, build):
        lifetime.remember_specs(build)
        lifetime.begin(build)
        ready = set()
        for graph_id in build.sources:
            with suppress(InputError):
                job.statistics(build, graph_id)
                ready.add(graph_id)
        stages = {"split": job.split, "train": lambda _, name: Trainer(build, build.jobs[name]).work()}
        for name, each in build.jobs.items():
            if each.source.id in ready:
                stages.get(each.receipt.parent.name, job.diagnose)(build, name)
        return closing.finish(build, jobs_succeeded=True)

    def results(self, name="study"):
        return read_results(self.folder / "results" / name)

    def scores(self, name="study"):
        """Everything in the results that must repeat exactly."""
        results = self.results(name)
        runs = results.runs[["run_id", "status", "selected", "best_epoch", "epochs", "val_loss", "test_loss"]]
        return runs.to_dict("list"), [list(curve) for curve in results.curves.train_loss]

    def start(self, *arguments, **options):
        """Start `gearflow` or `snakemake` as a terminal would, in a process group of its own."""
        module = {"gearflow": ["-c", "from gearflow.cli.main import main; main()"], "snakemake": ["-m", "snakemake"]}
        process = subprocess.Popen(
            [sys.executable, *module[arguments[0]], *arguments[1:]],
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )
        self._processes.append(process)
        return process

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=600)
        assert process.returncode == status, output
        return output

    def wait_for(self, condition, process=None):
        deadline = time.monotonic() + 300
        while not condition():
            assert process is None or process.poll() is None, process.communicate()[0]
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def wait_for_hang(self, process):
        """The worker process that hangs."""
        marker = self.folder / "hanging"
        self.wait_for(lambda: marker.exists() and marker.read_text(), process)
        worker = psutil.Process(int(marker.read_text()))
        marker.unlink()
        return worker

    def stop_all(self):
        for process in self._processes:
            if process.poll() is None:
                os.killpg(process.pid, 9)
                process.communicate()


@pytest.fixture
def make_project(tmp_path, monkeypatch):
    monkeypatch.setenv("GEARFLOW_OFFLINE", "1")
    monkeypatch.delenv("GEARFLOW_MIRROR", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    projects = []

    def make(name="project"):
        projects.append(Project(tmp_path / name))
        monkeypatch.chdir(tmp_path / name)
        return projects[-1]

    yield make
    for project in projects:
        project.stop_all()


@pytest.fixture
def project(make_project, monkeypatch):
    """A project whose in-process builds write a bare page, since drawing is slow and is tested with the report."""
    monkeypatch.setattr("gearflow.report.build.build_report", lambda folder: Path(folder, "report.html").touch())
    return make_project()


@pytest.fixture
def cli(capsys):
    """Run a command in this process, check its exit status and return all that it printed."""

    def run(*arguments, status=0):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert (stop.value.code or 0) == status, printed
        return printed.out + printed.err

    return run
