"""What a build trains and what it writes, with its jobs done in this process."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from gearflow.errors import InputError
from gearflow.runs.prepared import graph_of
from gearflow.runs.store import read_record, stored_ids
from gearflow.tasks.splits import split_nodes


def test_only_new_runs_are_trained(project):
    steps = [
        ("models: [gcn]", 2),
        ("models: [gcn]\nseeds: 3", 1),
        ("models: [gcn]\nseeds: 3\nlayers: [2, 3]", 3),
        ("models: [gcn, mlp]\nseeds: 3\nlayers: [2, 3]", 6),
        ("models: [gcn]", 0),
    ]
    for text, new in steps:
        project.spec(text)
        assert project.build().finished == new
    assert len(project.results().runs) == 2
    assert project.plan().goals() == []


def test_a_comment_needs_no_job_and_a_title_only_new_tables(project):
    project.spec("models: [gcn]")
    project.build()
    project.spec("# why not\nmodels: [gcn]")
    assert project.plan().goals() == []
    project.spec("title: Another\nmodels: [gcn]")
    build = project.plan()
    assert (build.jobs, list(build.stale)) == ({}, ["study"])


def test_specs_share_their_runs(project):
    project.spec("models: [gcn, mlp]", "one")
    project.spec("models: [mlp, {name: again, use: mlp}]", "two")
    assert project.build().finished == len(stored_ids()) == 4
    assert list(project.results("two").summary.seeds_ok) == [2, 2]


def test_the_tables_hold_what_was_run(project):
    project.spec("models: [gcn, label-propagation]\nepochs: [5, 8]\npatience: null\nlayers: {tune: [1, 3]}")
    project.build()
    results = project.results()
    assert results.graphs[["dataset", "nodes", "edges", "features", "classes"]].values.tolist() == [
        ["shop", 90, 372, 3, 3]
    ]
    gcn = results.runs[results.runs.model == "gcn"]
    assert len(gcn) == 8 and list(gcn.epochs) == list(gcn.epochs_option)
    assert [json.loads(config)["layers"] for config in gcn.config] == list(gcn.layers)
    assert len(results.summary) == 3 and results.summary.layers.isna().all()
    chosen = results.runs[results.runs.selected].set_index("run_id")
    hits = results.confusion[results.confusion.true == results.confusion.predicted].groupby("run_id")["count"].sum()
    accuracy = hits / results.confusion.groupby("run_id")["count"].sum()
    np.testing.assert_allclose(accuracy[chosen.index], chosen.test_accuracy)
    assert set(results.curves.run_id) == set(chosen.index)
    assert results.study["provenance"]["versions"]["torch"] and results.study["format"] == 1


def test_shuffled_test_labels_change_no_choice(project):
    project.spec("models: [gcn]\nseeds: 1\nlr: {tune: [0.001, 0.05, 0.3]}\nsplit: {train: 0.2, validation: 0.2}")
    build = project.plan()
    project.work(build)
    before = project.results().runs
    run = build.pending[0]
    test = split_nodes(graph_of(run.source), run.run.options["split"], 0)[2]
    header, *rows = (line.split(",") for line in Path("data/nodes.csv").read_text().splitlines())
    for node, kind in zip(test, np.random.default_rng(0).permutation([rows[node][1] for node in test]), strict=True):
        rows[node][1] = kind
    Path("data/nodes.csv").write_text("\n".join(map(",".join, [header, *rows])))
    assert project.build().finished == 3
    after = project.results().runs
    choices = ["selected", "best_epoch", "val_loss"]
    assert after[choices].equals(before[choices])
    assert (after.test_loss != before.test_loss).all()


def test_diagnostics_asked_for_later_train_nothing(project):
    project.spec("models: [geargnn]\nlayers: 4\nlr: {tune: [0.01, 0.02]}")
    project.build()
    project.spec("models: [geargnn]\nlayers: 4\nlr: {tune: [0.01, 0.02]}\ndiagnostics: true")
    assert project.build().finished == 0
    results = project.results()
    assert set(results.diagnostics.run_id) == set(results.runs.run_id[results.runs.selected])
    assert project.plan().goals() == []


SEARCH = "models: [gcn]\nseeds: 1\nepochs: 5\nlr: {tune: {low: 1e-3, high: 0.3, log: true}}\nwidth: {tune: [4, 8]}\n"


def test_a_search_is_cached_resumed_and_extended(project):
    project.spec(SEARCH + "trials: 12")
    assert project.build().finished == 12
    runs = project.results().runs
    assert runs.lr.between(1e-3, 0.3).all() and set(runs.width) == {4, 8}
    best = runs[runs.selected].iloc[0]
    assert best.val_score == runs.val_score.max()
    assert list(project.results().summary.lr_chosen[0]) == [best.lr]
    assert project.plan().goals() == []

    whole = project.scores()
    shutil.rmtree(".gearflow/searches")
    for run_id in runs.run_id[-3:]:
        shutil.rmtree(next(Path(".gearflow/runs").glob(f"*/{run_id}")))
    assert project.build().finished == 3
    assert project.scores() == whole

    project.spec(SEARCH + "trials: 14")
    assert project.build().finished == 2
    project.spec(f"models: [gcn]\nseeds: 1\nepochs: 5\nlr: {best.lr}\nwidth: {best.width}")
    assert project.plan().pending == []


def test_a_search_may_draw_the_depth_and_the_contrast(project):
    project.spec(
        """
        models: [geargnn]
        seeds: 1
        epochs: 3
        layers: {tune: {low: 2, high: 5}}
        contrast_weight: {tune: {low: 0.01, high: 1, log: true}}
        trials: 3
        """
    )
    assert project.build().exit_status == 0
    assert project.results().runs.layers.between(2, 5).all()
    assert project.plan().goals() == []


def test_runs_whose_time_is_reported_are_timed_alone(project):
    project.spec("models: [gcn]")
    project.build()
    assert not project.results().runs.timed_alone.any()
    project.spec("models: [gcn]\ntables: {time: {value: train_seconds}}")
    build = project.plan()
    assert [job.timed for job in build.training] == [True]
    assert project.work(build).finished == 2
    assert project.results().runs.timed_alone.all()
    assert project.plan().goals() == []


def test_scale_and_datasets_narrow_a_build(project):
    project.spec("datasets: [cora, SHOP]\nmodels: [gcn]\nseeds: 5\nepochs: 300\npatience: null")
    assert project.build(scale="smoke", datasets=("shop",)).exit_status == 0
    results = project.results()
    assert results.study["scale"] == "smoke" and set(results.runs.dataset) == {"shop"}
    assert len(results.runs) < 5 and results.runs.epochs.max() < 300
    with pytest.raises(InputError, match=r"no spec has a dataset `coar`.*cora"):
        project.plan(datasets=("shop", "coar"))
    with pytest.raises(InputError, match="no spec has runs on pubmed"):
        project.plan(datasets=("pubmed",))


def test_a_report_can_be_written_from_the_runs_so_far(project, cli):
    project.spec("models: [gcn]\nlr: 0.01")
    project.build()
    project.spec("models: [gcn, mlp]\nlr: {tune: [0.01, 0.1]}\nseeds: 3")
    cli("report")
    summary = project.results().summary
    assert list(summary.seeds_ok) == [2, 0] and list(summary.provisional) == [True, False]
    assert summary.note[1] == "not run yet" and "1 of 3 seeds not run yet" in summary.note[0]
    assert len(stored_ids()) == 2 and len(project.plan().pending) == 10


def test_two_specs_cannot_build_one_folder(project):
    project.spec("datasets: [circles]\nmodels: [gcn]", "a/same")
    project.spec("datasets: [circles]\nmodels: [mlp]", "b/same")
    with pytest.raises(InputError, match="would both build results/same"):
        project.plan("specs/a", "specs/b")


def test_cuda_without_a_gpu_is_refused_before_any_work(project, cli, monkeypatch):
    monkeypatch.setattr("gearflow.training.devices.verdict.visible_gpus", list)
    project.spec("models: [gcn]\ndevice: cuda")
    project.spec("models: [gcn]\ndevice: cpu", "same-runs")
    assert "PyTorch sees no GPU" in cli("run", "same-runs", "study", status=2)
    assert not Path("data/prepared").exists()


def test_a_run_records_its_device_and_provenance(project):
    project.spec("models: [gcn]\nseeds: 1\nthreads: 2")
    build = project.plan(cores=1)
    project.work(build)
    (planned,) = build.pending
    record = read_record(planned.id)
    assert (record.device, record.threads) == ("cpu", 2)
    assert (record.code_hash, record.data_hash) == (planned.code_hash, planned.source.id)
