import json
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from gearflow.report.contents import gather
from gearflow.runs.store import stored_ids
from tests.runs.test_format_1 import FOLDER as OLD_FOLDER

STUDY = """
models: [gcn, 'troubled.py:Troubled', {use: mlp, lr: {tune: {low: 0.001, high: 0.1}}, trials: 2}]
epochs: 3
diagnostics: true
"""
TABLES = ("graphs", "summary", "curves", "confusion", "diagnostics")


def files_outside_the_store(folder):
    return {path for path in folder.rglob("*") if path.is_file() and ".gearflow" not in path.parts}


@pytest.fixture
def exported(project, cli, tmp_path):
    project.spec("models: [gcn]\nseeds: 1\nepochs: 2")
    project.build()
    cli("export", "study", "--output", tmp_path / "runs.zip")
    return tmp_path / "runs.zip"


def test_co_authors_split_a_study_between_machines(project, make_project, cli, tmp_path):
    project.spec(STUDY)
    project.build()
    for seed in (0, 1):
        half = make_project(f"half-{seed}")
        half.spec(STUDY + f"seeds: [{seed}]")
        half.build()
        assert "Runs: 4, with their weights" in cli("export", "study", "-o", tmp_path / f"{seed}.zip", "--weights")
    joined = make_project("joined")
    joined.spec(STUDY)
    assert "Runs imported: 8. Already here: 4." in cli("import", *(tmp_path / f"{seed}.zip" for seed in (0, 1, 1)))
    assert joined.build().finished == 0 and joined.scores() == project.scores()
    assert "Seeds averaged: 2" in cli("predict", "study", "-o", "out.csv")


@pytest.mark.parametrize("has_spec", [False, True])
def test_a_reviewer_rebuilds_the_tables_without_data_code_or_training(project, cli, tmp_path, monkeypatch, has_spec):
    Path("specs/_base.yaml").write_text("lr: 0.02\n")
    project.spec(STUDY + "extends: _base.yaml")
    project.build()
    cli("export", "--output", tmp_path / "runs.zip")
    names = zipfile.ZipFile(tmp_path / "runs.zip").namelist()
    assert not [name for name in names if name.endswith((".py", ".csv", ".npz", ".safetensors"))]

    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    cli("import", "../runs.zip")
    assert files_outside_the_store(Path()) == set()
    if has_spec:
        shutil.copytree(".gearflow/imported/studies/study/spec", "specs")
    assert "Wrote results/study/report.html" in cli("report", "study")
    for table in ("runs", *TABLES):
        theirs, ours = (
            pd.read_parquet(folder / f"results/study/{table}.parquet") for folder in (Path(), project.folder)
        )
        pd.testing.assert_frame_equal(theirs, ours)
    assert "Troubled" in cli("show", "study")


def test_imported_runs_stand_in_for_a_download(project, make_project, cli, tmp_path, public_data, monkeypatch):
    spec = "datasets: [cora]\nmodels: [label-propagation]\n"
    Path("specs/study.yaml").write_text(spec)
    project.build()
    cli("export", "--output", tmp_path / "runs.zip")
    reviewer = make_project("reviewer")
    monkeypatch.delenv("GEARFLOW_MIRROR")
    Path("specs/study.yaml").write_text(spec + "seeds: 2")
    cli("import", tmp_path / "runs.zip")
    cli("report")
    results = reviewer.results()
    assert results.study["complete"] and len(results.runs) == 2 and results.graphs.nodes[0] == 2708


def test_weights_can_follow_later(exported, project, make_project, cli, tmp_path):
    cli("export", "study", "--output", tmp_path / "weights.zip", "--weights")
    make_project("other").spec("models: [gcn]\nseeds: 1\nepochs: 2")
    cli("import", exported)
    cli("report")
    assert "was imported without weights" in cli("predict", "study", "-o", "out.csv", status=2)
    assert "Runs imported: 1. Already here: 1." in cli("import", tmp_path / "weights.zip", exported)
    cli("predict", "study", "-o", "out.csv")


def test_runs_of_format_1_travel_too(project, make_project, cli, tmp_path):
    shutil.unpack_archive(OLD_FOLDER, project.folder, filter="data")
    cli("export", "shop", "--weights", "--output", tmp_path / "runs.zip")
    cli("export", "rings", "--output", tmp_path / "rings.zip")
    other = make_project("other")
    for name in (
        "specs/rings.yaml",
        "specs/shop.yaml",
        "specs/net.py",
        "specs/sizes.py",
        "data/nodes.csv",
        "data/edges.csv",
    ):
        shutil.copy(project.folder / name, name)
    cli("import", tmp_path / "runs.zip", tmp_path / "rings.zip")
    assert other.plan("rings").pending == []
    cli("report", "shop")
    assert len(other.results("shop").runs) == len(pd.read_parquet(project.folder / "results/shop/runs.parquet"))
    cli("predict", "shop", "--model", "geargnn", "--output", "now.csv")
    then = pd.read_csv(project.folder / "expected/geargnn.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), then, atol=1e-5)


@pytest.mark.parametrize(
    "name",
    [
        "../outside.json",
        "/tmp/outside.json",
        "runs/../../outside.json",
        "imported/studies/study/spec/../../../../../outside.yaml",
        "imported/studies/../spec/outside.yaml",
        "imported/studies/..+../tables/study.json",
        "imported/studies/study/spec/net.py",
        "builds/a/build.pickle",
    ],
)
def test_a_file_with_anything_else_in_it_is_refused_whole(exported, make_project, cli, tmp_path, name):
    make_project("other")
    with zipfile.ZipFile(exported, "a") as archive:
        archive.writestr(zipfile.ZipInfo(name), "{}")
    before = files_outside_the_store(tmp_path)
    assert "Nothing was imported" in cli("import", exported, status=2)
    assert stored_ids() == [] and files_outside_the_store(tmp_path) == before


def test_a_damaged_foreign_or_later_file_is_refused(exported, make_project, cli):
    make_project("other")
    whole = exported.read_bytes()
    for content in (whole[:-30], whole[:200] + bytes(50) + whole[250:], b"id,label\n", b""):
        Path("bad.zip").write_bytes(content)
        assert "bad.zip is damaged, or is no file of" in cli("import", exported, "bad.zip", status=2)
    with zipfile.ZipFile("later.zip", "w") as archive:
        archive.writestr("gearflow.json", json.dumps({"format": 99}))
    assert "Upgrade gearflow" in cli("import", "later.zip", status=2) and stored_ids() == []


def test_export_replaces_only_an_earlier_export(exported, cli):
    cli("export", "study", "--output", exported)
    assert "is no earlier export" in cli("export", "study", "--output", "data/nodes.csv", status=2)


DEEP = """
models: [gcn]
layers: [3, 4]
epochs: 3
diagnostics: true
claims: [{says: it, better: {layers: 4}, than: {layers: 3}, value: mad}]
"""


@pytest.fixture
def lean_and_whole(project, cli, tmp_path):
    project.spec(DEEP)
    project.build()
    cli("export", "-o", tmp_path / "lean.zip", "--lean")
    cli("export", "-o", tmp_path / "whole.zip")
    return tmp_path / "lean.zip", tmp_path / "whole.zip"


@pytest.mark.parametrize("has_spec", [False, True])
def test_a_lean_export_shows_the_same(lean_and_whole, project, make_project, cli, has_spec):
    reviewer = make_project("reviewer")
    if has_spec:
        reviewer.spec(DEEP)
    assert "Lean among them: 4." in cli("import", lean_and_whole[0])
    cli("report")
    assert sorted(map(len, reviewer.results().curves.val_score)) == [0, 0, 0, 3]
    ours, theirs = gather(reviewer.results()), gather(project.results())
    assert ours.tables == theirs.tables and "test-calibration" in ours.standard
    assert reviewer.results().reliability.run_id.nunique() == 2
    assert {name: t.rows for name, t in ours.standard.items()} == {name: t.rows for name, t in theirs.standard.items()}
    for lean, whole in zip([*ours.figures, ours.curves], [*theirs.figures, theirs.curves], strict=True):
        for drawn, original in zip(lean.panels, whole.panels, strict=True):
            assert [series.y for series in drawn.series] == [pytest.approx(s.y, rel=5e-3) for s in original.series]
    if has_spec:
        assert "imported without weights" in cli("predict", "study", "-o", "out.csv", "--refit", status=2)


@pytest.mark.parametrize("order", [1, -1])
def test_a_lean_run_never_replaces_a_fuller_one(lean_and_whole, project, make_project, cli, order):
    assert "Runs imported: 0." in cli("import", lean_and_whole[0])
    assert "Drop it, or --weights" in cli("export", "-o", "both.zip", "--lean", "--weights", status=2)
    other = make_project("other")
    cli("import", *lean_and_whole[::order])
    for _ in ("from the imported tables", "from the store"):
        cli("report")
        assert other.scores() == project.scores()
        assert other.results().diagnostics.singular_values.notna().all()
        other.spec(DEEP)


def test_packed_runs_are_checked_like_any_other(make_project, cli):
    make_project()
    run = f"runs/{'0' * 24}"
    for line in ('["runs/../../outside.json", {}]', f'["{run}/run.json", {{}}]', f'["{run}/history.json", 1]', "[1"):
        with zipfile.ZipFile("bad.zip", "w") as archive:
            archive.writestr("gearflow.json", '{"format": 2}')
            archive.writestr("runs.jsonl", line)
        assert "Nothing was imported" in cli("import", "bad.zip", status=2) and stored_ids() == []
