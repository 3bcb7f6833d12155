"""Faults that one process can inject. Those that take whole processes are in test_recovery.py."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from gearflow.common import host
from gearflow.runs.store import LOG, read_record, run_file, stored_ids
from gearflow.training.diagnostics import diagnose
from gearflow.workflow.jobs import lifetime, supervisor
from gearflow.workflow.jobs.attempts import Attempt, note_under_way
from gearflow.workflow.jobs.lifetime import lock_folder

MINE = "{name: mine, use: 'troubled.py:Troubled', trouble: %s}"


@pytest.mark.parametrize(("trouble", "cause"), [("raise", "ValueError: no such luck"), ("memory", "out of memory")])
def test_a_failure_is_recorded_and_tried_again(project, trouble, cause):
    project.spec(f"models: [{MINE % trouble}, gcn]")
    Path(trouble).touch()
    ending = project.build()
    assert (ending.exit_status, ending.finished) == (1, 2)
    results = project.results()
    mine = results.summary.iloc[0]
    assert (mine.seeds_ok, mine.seeds_failed) == (0, 2) and cause in mine.note
    assert cause in results.runs.error[0] and cause in ending.complaints()[0]
    assert "Traceback" in run_file(results.runs.run_id[0], LOG).read_text()

    Path(trouble).unlink()
    ending = project.build()
    assert (ending.exit_status, ending.finished) == (0, 2)
    assert set(project.results().runs.status) == {"ok"}


def test_diagnostics_that_fail_leave_the_others_and_are_tried_again(project, monkeypatch):
    def fussy(task, settings, weights, seed):
        return diagnose(task, settings, weights, seed) if seed else 1 / 0

    project.spec("models: [gcn]\ndiagnostics: true")
    with monkeypatch.context() as patch:
        patch.setattr("gearflow.training.diagnostics.diagnose", fussy)
        ending = project.build()
    assert ending.exit_status == 1 and "diagnostics of model gcn failed: ZeroDivisionError" in ending.complaints()[0]
    assert project.results().diagnostics.run_id.nunique() == 1
    assert project.build().finished == 0
    assert project.results().diagnostics.run_id.nunique() == 2


def test_a_divergence_is_counted_and_final(project):
    project.spec(f"models: [{MINE % 'diverge'}, gcn]")
    Path("diverge").touch()
    assert project.build().exit_status == 0
    mine = project.results().summary.iloc[0]
    assert (mine.seeds_ok, mine.seeds_diverged, mine.note) == (0, 2, "2 of 2 seeds diverged")
    assert project.plan().goals() == []


def test_a_run_that_cannot_fit_is_refused_with_the_estimate(project, monkeypatch):
    monkeypatch.setattr(host, "memory_bytes", lambda: 2**30)
    project.spec("models: [gcn]\nseeds: 1\nlayers: 4\nwidth: [8, 60000]")
    assert project.build().exit_status == 1
    runs = project.results().runs
    assert list(runs.status) == ["ok", "failed"]
    # Two hidden 60000 × 60000 matrices, with their gradients and Adam's two moments, take 107.3 GiB.
    assert re.search(r"needs at least 107\.\d GiB of memory, and this machine has 1\.0 GiB", runs.error[1])
    assert runs.error[1].endswith("It would fit with `width: 2048`.")
    assert list(runs.batching) == ["full", "full"]


def test_a_plugin_edited_while_it_trains_stores_nothing(project):
    project.spec(f"models: [{MINE % 'edit'}, gcn]")
    Path("edit").touch()
    ending = project.build()
    assert ending.exit_status == 1 and "changed during the build" in ending.complaints()[0]
    assert list(project.results().runs.model) == ["gcn", "gcn"]
    assert len(list(Path(".gearflow/runs").glob("*/*/run.json"))) == 2


def test_data_edited_after_planning_stores_nothing(project):
    project.spec("models: [gcn]")
    build = project.plan()
    project.write_graph(nodes=93)
    ending = project.work(build)
    assert ending.exit_status == 1 and "files of dataset shop changed" in ending.complaints()[0]
    assert stored_ids() == [] and not list(Path("data").glob("prepared/*"))
    assert project.build().finished == 2


@pytest.mark.parametrize(
    ("pattern", "retrained"),
    [
        (".gearflow/runs/*/*/run.json", 1),
        (".gearflow/runs/*/*/weights.safetensors", 1),
        (".gearflow/runs/*/*/history.json", 1),
        (".gearflow/digests.json", 0),
        ("results/study/runs.parquet", 0),
        ("results/study/study.json", 0),
        ("results/study/.stamp.json", 0),
    ],
)
def test_a_truncated_file_is_computed_again(project, pattern, retrained, monkeypatch):
    monkeypatch.setattr("gearflow.runs.digests._SETTLED_NS", -(10**9))  # or new files' digests are not kept
    project.spec("models: [gcn]")
    project.build()
    whole = project.scores()
    path = next(Path().glob(pattern))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert project.build().finished == retrained
    assert project.scores() == whole


def test_a_truncated_graph_statistics_or_checkpoint_is_computed_again(make_project):
    scores = []
    for damaged in (False, True):
        project = make_project(f"damaged-{damaged}")
        project.spec("models: [gcn]\nseeds: 1")
        project.build()
        project.spec("models: [gcn]\nseeds: 2")
        if damaged:
            checkpoint = run_file(project.plan().pending[0].id, "checkpoint")
            checkpoint.parent.mkdir(parents=True)
            checkpoint.write_bytes(next(Path().glob(".gearflow/runs/*/*/weights.*")).read_bytes())
            for path in [checkpoint, *Path("data/prepared").iterdir()]:
                path.write_bytes(path.read_bytes()[:100])
        assert project.build().finished == 1
        scores.append(project.scores())
    assert scores[0] == scores[1]


def test_an_impossible_split_stops_only_its_own_runs(project):
    project.spec("models: [gcn]\nsplit: {per_class: 500, validation: 5}", "greedy")
    project.spec("models: [gcn]", "modest")
    ending = project.build()
    assert (ending.exit_status, ending.finished) == (2, 2)
    assert project.results("greedy").summary.note[0].startswith("not run: dataset shop")


def test_a_read_only_folder_gives_a_plain_message(project):
    project.spec("models: [gcn]")
    obeying_permissions = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*obeying_permissions, sys.executable, "-c", "from gearflow.cli.main import main; main()", "run"]
    project.folder.chmod(0o555)
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    project.folder.chmod(0o755)
    assert done.returncode == 2
    assert f"Cannot write in {project.folder}: Permission denied" in done.stderr


def test_a_second_build_is_refused(project, cli, monkeypatch):
    monkeypatch.setattr(lifetime, "_PATIENCE_SECONDS", 0)
    project.spec("models: [gcn]")
    with lock_folder():
        assert "Another build is running" in cli("run", status=2)


@pytest.mark.parametrize("build_ends", [False, True])
def test_a_worker_that_stops_with_its_build_has_not_failed(project, monkeypatch, build_ends):
    project.spec("models: [gcn]\nseeds: 1")
    build = project.plan()
    build.save()
    name, job = next((name, job) for name, job in build.jobs.items() if job in build.training)
    statuses = [1, 0]

    def worker(command):
        note_under_way(job, [Attempt(job.runs[0])])
        if build_ends:
            build.file.unlink(missing_ok=True)
        return statuses.pop(0)

    monkeypatch.setattr(supervisor.subprocess, "call", worker)
    assert supervisor.supervise(build, name) == build_ends
    assert (read_record(job.runs[0].id) is None) is build_ends
