"""status, show, clean, init and the live progress."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import gearflow
from gearflow.runs.store import STARTED, run_file, stored_ids
from gearflow.workflow.jobs import lifetime, stages
from gearflow.workflow.jobs.trainer import Trainer
from gearflow.workflow.progress import LiveProgress

MINE = "{name: mine, use: 'troubled.py:Troubled', trouble: raise}"


def test_version(cli):
    assert cli("--version") == f"gearflow {gearflow.__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["stduy"], "Did you mean `study`?"),
        (["--scale", "smoek"], "Did you mean `smoke`?"),
        (["--timeout", "nan"], "timeout is the minutes"),
        (["--cores", "0"], "--cores"),
    ],
)
def test_run_refuses_bad_arguments(project, cli, arguments, message):
    project.spec("models: [gcn]")
    assert message in cli("run", *arguments, status=2)


def test_status_says_why_runs_are_stale(project, cli):
    project.spec(f"models: [gcn, {MINE}]\nlr: 0.01")
    assert "4 runs: 4 waiting" in cli("status")
    project.build()
    assert "4 runs: 4 done\n  results/study/ is up to date" in cli("status")

    project.spec(f"models: [{{use: gcn, lr: 0.02}}, {MINE}]\nlr: 0.01\nseeds: 3")
    with Path("specs/troubled.py").open("a") as source:
        source.write("RATE = 1\n")
    report = cli("status", "study", "--all")
    assert "6 runs: 4 stale, 2 waiting" in report and "left on" in report
    assert "stale: gcn on shop, seed 1: lr changed from 0.01 to 0.02" in report
    assert "stale: mine on shop, seed 0: the code changed in the plug-in in `use`" in report
    project.write_graph(nodes=93)
    assert "the data, or how it is read, changed" in cli("status")


def test_status_gives_a_failures_cause_and_log(project, cli):
    project.spec(f"models: [{MINE}]")
    Path("raise").touch()
    project.build()
    assert "failed: mine on shop, seed 0: ValueError: no such luck (log: .gearflow/runs/" in cli("status")


def test_show_warns_of_results_that_are_out_of_date(project, cli):
    project.spec("title: '[bold]Mine'\nmodels: [gcn]")
    assert "holds no results yet" in cli("show", status=2)
    project.build()
    mean = project.results().summary.test_accuracy_mean[0]
    shown = cli("show")
    assert "[bold]Mine" in shown and f"{100 * mean:.1f}" in shown and "Out of date" not in shown
    project.spec("models: [gcn]\nlr: 0.5")
    assert "Out of date" in cli("show", "study")
    assert "[bold]Mine" in cli("show", "results/study")


def test_clean_removes_only_what_no_spec_refers_to(project, cli):
    project.spec("models: [gcn, mlp]\nepochs: 50")
    elsewhere = project.spec("models: [sgc]", "elsewhere").rename("data/elsewhere.yaml")
    project.build("study", str(elsewhere))
    project.build(scale="smoke")
    everything = stored_ids()
    assert "Every stored run belongs to a spec" in cli("clean", "--yes")

    project.spec("models: [gcn]\nepochs: 50")
    project.build(scale="smoke")
    shown = cli("clean")
    assert "mlp on shop, seed 1" in shown and "gcn" not in shown and stored_ids() == everything
    cli("clean", "--yes")
    assert set(everything) - set(stored_ids()) == {line.split()[0] for line in shown.splitlines() if "mlp" in line}
    assert project.plan("study", str(elsewhere)).pending == project.plan(scale="smoke").pending == []


def test_clean_keeps_a_searchs_trials(project, cli):
    project.spec("models: [gcn]\nseeds: 1\nepochs: 2\nlr: {tune: {low: 0.001, high: 0.1}}\ntrials: 3")
    project.build()
    assert "Every stored run belongs to a spec" in cli("clean", "--yes")
    next(Path(".gearflow/searches").iterdir()).write_text("[{")
    assert "has lost its trials" in cli("clean", "--yes", status=2)


def test_clean_refuses_when_it_cannot_be_sure(project, cli):
    project.spec("models: [gcn]")
    project.build()
    project.spec("models: [gnc]")
    assert "Nothing was removed" in cli("clean", "--yes", status=2)
    shutil.rmtree("specs")
    assert "there is no spec here" in cli("clean", "--yes", status=2)
    assert len(stored_ids()) == 2


def test_report_says_how_much_is_missing(project, cli):
    project.spec("models: [gcn]\nseeds: 1")
    project.build()
    assert cli("report").endswith("Wrote results/study/report.html\n")
    project.spec("models: [gcn, mlp]\nseeds: 1")
    assert cli("report").endswith("Wrote results/study/report.html (1 of 2 cells complete)\n")


def test_init_keeps_what_is_there(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Snakefile").write_text("mine")
    assert "Kept  Snakefile" in cli("init")
    assert Path("Snakefile").read_text() == "mine"
    assert "specs/first.yaml" in cli("validate")


def test_progress_counts_the_runs_that_have_ended(project):
    project.spec("models: [gcn, {use: mlp, threads: 2}]\nseeds: 3")
    build = project.plan()
    lifetime.begin(build)
    progress = LiveProgress(build, shown=False)
    assert progress.measure()[0] == "preparing the data"
    split, first, second = build.jobs
    stages.split(build, split)
    build.jobs[split].receipt.parent.mkdir()
    build.jobs[split].receipt.touch()
    Trainer(build, build.jobs[first]).work()
    assert progress.measure()[0].startswith("3 of 6 runs, about ")
    Trainer(build, build.jobs[second]).work()
    assert progress.measure()[0] == "writing tables and figures"


@pytest.mark.parametrize(
    ("began", "hours", "left"),
    [
        (0, 0.5, "2.5 h"),
        (0, 0.9, "2.1 h"),
        (0, 2, "4.0 h"),  # overdue: 2.05 h of work at a pace of (2 + 1/6) / (0.95 + 1/6)
        (-3600, 0, "3.0 h"),  # an earlier build began it
    ],
)
def test_the_time_left_falls_while_a_long_run_keeps_to_its_estimate(project, monkeypatch, began, hours, left):
    project.spec("models: [gcn]\nseeds: 3")
    build = project.plan(cores=1)
    lifetime.begin(build)
    split, first = list(build.jobs.values())[:2]
    split.receipt.parent.mkdir()
    split.receipt.touch()
    start = now = 1e9
    monkeypatch.setattr("gearflow.runs.cost.seconds", lambda run, size: 3600)
    monkeypatch.setattr("gearflow.workflow.progress.time", SimpleNamespace(time=lambda: now, monotonic=lambda: now))
    progress = LiveProgress(build, shown=False)
    mark = run_file(first.runs[0].id, STARTED)
    mark.parent.mkdir(parents=True)
    mark.touch()
    os.utime(mark, (start + began, start + began))
    now += 3600 * hours
    assert progress.measure()[0] == f"0 of 3 runs, about {left} left"


def test_the_table_says_which_models_ran_without_the_edges_weights(project, cli):
    project.spec(f"models: [gcn, {MINE}]\nseeds: 1\nepochs: 1")
    project.build()
    assert "weights" not in cli("show")
    header, *rows = Path("data/edges.csv").read_text().splitlines()
    Path("data/edges.csv").write_text("\n".join([header + ",weight", *(f"{row},{n}" for n, row in enumerate(rows))]))
    project.build()
    assert "These run without the edges' weights: mine." in cli("show")
