"""A whole working folder that release 0.2.0 made. Never write it again: every later release must open it as it is."""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gearflow.catalogue.parts import PARTS
from gearflow.data.columns import assemble
from gearflow.results.folder import read_results
from gearflow.runs.store import stored_ids

FOLDER = Path(__file__).with_name("working-folder-0.2.0.tar.gz")


@pytest.fixture
def old(project):
    with tarfile.open(FOLDER) as archive:
        archive.extractall(project.folder, filter="data")
    return project


def assert_same_values(now, then):
    for table in ("graphs", "runs", "summary", "curves", "confusion", "diagnostics", "nodes"):
        kept = getattr(then, table).drop(columns="config", errors="ignore")
        pd.testing.assert_frame_equal(getattr(now, table)[kept.columns], kept, rtol=1e-3, atol=1e-4)


def test_it_shows_the_same(old, cli, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    shown, then = cli("show", "shop"), Path("expected/show.txt").read_text(encoding="utf-8")
    grid = then[: then.rindex("─")]  # the notes under it may be worded otherwise
    assert shown.startswith(grid) and "this release reads the same files otherwise" in shown
    assert "Out of date" not in cli("show", "rings")


def test_it_reports_the_same(old, cli):
    before = {name: read_results(f"results/{name}") for name in ("shop", "rings")}
    cli("report")
    for name, then in before.items():
        assert_same_values(read_results(f"results/{name}"), then)


@pytest.mark.parametrize("model", ["gcn", "geargnn", "pairnorm", "mlp", "net"])
def test_it_predicts_the_same(old, cli, model):
    cli("predict", "shop", "--model", model, "--output", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv(f"expected/{model}.csv"), atol=1e-5)


def test_a_build_trains_nothing_on_a_built_in_graph_and_clean_keeps_everything(old, cli):
    before, runs = read_results("results/rings"), stored_ids()
    assert "rings: 4 runs: 4 done" in cli("status")
    assert old.build("rings").finished == 0
    assert_same_values(read_results("results/rings"), before)
    cli("clean", "--yes")
    assert stored_ids() == runs


def test_its_runs_are_what_this_release_would_compute(old):
    before = read_results("results/rings").runs
    Path(".gearflow/code").rename("hidden")
    assert old.build("rings").finished == 4
    pd.testing.assert_series_equal(old.results("rings").runs.test_loss, before.test_loss, rtol=1e-3)


def test_a_run_whose_code_has_changed_since_is_not_taken_over(old, cli, monkeypatch):
    monkeypatch.setitem(PARTS["reader"], "files", replace(PARTS["reader"]["files"], revision=1))
    Path("specs/sizes.py").write_text("HIDDEN = 9")
    for listing in Path(".gearflow/code").iterdir():
        listing.write_text(listing.read_text().replace('norms.pairnorm": "', 'norms.pairnorm": "edited'))
    assert {planned.run.model for planned in old.plan().pending} == {"net", "pairnorm"}
    assert "the code changed in the file sizes.py" in cli("status")


def test_without_its_graph_it_predicts_only_if_the_files_are_read_as_they_were(old, cli, monkeypatch):
    shutil.rmtree("data/prepared")
    cli("predict", "shop", "--model", "gcn", "--output", "now.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv"), pd.read_csv("expected/gcn.csv"), atol=1e-5)
    shutil.rmtree("data/prepared")
    monkeypatch.setattr(assemble, "uneven", lambda matrix, empty: np.zeros(matrix.shape[1], bool))
    assert "reads dataset shop otherwise" in cli("predict", "shop", "--model", "gcn", "--output", "now.csv", status=2)
