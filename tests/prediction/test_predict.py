import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gearflow.prediction.table import write_predictions
from gearflow.results.best import choose_runs
from gearflow.runs.prepared import graph_of
from gearflow.tasks.splits import split_nodes
from gearflow.workflow.jobs import trainer

CLASSES = ["p_book", "p_tool", "p_toy"]


def predictions(cli, *arguments):
    said = cli("predict", "study", "--output", "out.parquet", *arguments)
    return pd.read_parquet("out.parquet").set_index("id"), said


def test_every_node_gets_its_label_from_the_best_setting(project, cli):
    project.spec("models: [mlp, gcn]\nmissing: [0, 0.5]\nepochs: 40")
    project.build()
    table, said = predictions(cli, "--embeddings")
    assert "Using gcn, missing 0.0" in said
    assert list(table.index) == list(project.kinds) and table.label.isna().sum() == 6
    assert table.predicted[-6:].to_dict() == dict(list(project.kinds.items())[-6:])
    np.testing.assert_allclose(table[CLASSES].sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_array_equal(table.confidence, table[CLASSES].max(axis=1))
    assert table.embedding_0.notna().all()


@pytest.mark.parametrize("model", ["geargnn", "label-propagation", "{use: 'troubled.py:Troubled'}"])
def test_predictions_score_what_the_tables_say(project, cli, model):
    project.spec(f"models: [{model}, mlp]\nseeds: 1")
    build = project.plan()
    project.work(build)
    run = project.results().runs.iloc[0]
    table, _ = predictions(cli, "--model", run.model)
    test = table.iloc[split_nodes(graph_of(build.pending[0].source), "auto", 0)[2]]
    of_true_class = [row[f"p_{row.label}"] for _, row in test.iterrows()]
    bins = project.results().reliability.query("run_id == @run.run_id")
    raw, calibrated = (np.average(rows.loss, weights=rows["count"]) for _, rows in bins.groupby("calibrated"))
    assert [raw, calibrated] == pytest.approx([run.test_loss, -np.log(of_true_class).mean()], rel=1e-4, abs=1e-6)
    assert len(predictions(cli, "--model", run.model, "--refit")[0]) == 90


def test_seeds_are_averaged(project, cli):
    tables = []
    for seeds in ("[0]", "[1]", "[0, 1]"):
        project.spec(f"models: [mlp]\nseeds: {seeds}")
        project.build()
        tables.append(predictions(cli)[0][CLASSES])
    np.testing.assert_allclose(tables[2], (tables[0] + tables[1]) / 2)


def test_models_that_select_by_different_metrics_are_compared_on_one(project):
    project.spec("models: [{use: gcn, select_by: loss}, {use: mlp, select_by: accuracy}]\nepochs: 40")
    project.build()
    results = project.results()
    assert results.summary.val_score_mean.idxmax() == 1 and results.summary.val_accuracy_mean.idxmax() == 0
    runs, metric = choose_runs(results, None, None, {})
    assert (set(runs.model), metric) == ({"gcn"}, "accuracy")


def test_a_setting_can_be_named(project, cli):
    project.spec("models: [gcn]\nlayers: {tune: [1, 2]}\nmissing: [0.2, 0.5]")
    project.build()
    assert "Every run hides features" in cli("predict", "study", "-o", "out.csv", status=2)
    assert "missing 0.5, layers 1:" in predictions(cli, "--set", "layers=1", "--set", "missing=0.5")[1]
    assert "There are runs with 1, 2" in cli("predict", "study", "-o", "out.csv", "--set", "layers=3", status=2)
    assert "Did you mean `gcn`" in cli("predict", "study", "-o", "out.csv", "--model", "gnc", status=2)


def test_refit_trains_once_on_every_label(project, cli, monkeypatch):
    project.spec("models: [gcn]\nseeds: 1")
    project.build()
    calls = []

    def spy(task, settings, *arguments, **options):
        outcome = trainer.train(task, settings, *arguments, **options)
        calls.append((len(task.train), outcome.epochs, settings.training.epochs))
        return outcome

    monkeypatch.setattr("gearflow.training.loop.train", spy)
    plain, refitted, again = (predictions(cli, *flags)[0] for flags in ([], ["--refit"], ["--refit"]))
    assert calls == [(84, project.results().runs.best_epoch[0], 20)]  # a schedule keeps its length
    assert refitted.equals(again) and not refitted.equals(plain)


def test_saved_weights_apply_to_a_newer_graph(project, cli):
    project.spec("models: [mlp]")
    project.build()
    old, _ = predictions(cli)
    project.write_graph(nodes=120, folder="newer")
    newer, said = predictions(cli, "--nodes", "newer/nodes.csv", "--edges", "newer/edges.csv")
    assert "newer graph of 120" in said
    np.testing.assert_allclose(newer[CLASSES][:90], old[CLASSES], rtol=1e-5)  # an MLP sees no neighbours

    shutil.copytree("newer", "data", dirs_exist_ok=True)
    assert predictions(cli)[0].equals(newer)


def test_weights_that_no_longer_fit_their_code_are_refused(project, cli):
    project.spec("models: [{name: mine, use: 'troubled.py:Troubled'}]")
    project.build()
    assert json.loads(project.results().runs.config[0])["use"] == "troubled.py:Troubled"
    source = Path("specs/troubled.py")
    source.write_text(source.read_text().replace("self.linear", "self.map"))
    said = cli("predict", "study", "-o", "out.csv", status=2)
    assert "The weights of mine no longer fit, since the code changed in the plug-in" in said


def test_a_label_or_a_files_name_may_change_after_the_build(project, cli):
    project.spec("models: [gcn, 'troubled.py:Troubled']")
    project.build()
    before = [predictions(cli, "--model", model)[0] for model in ("gcn", "Troubled")]
    Path("specs/troubled.py").rename("specs/net.py")
    spec = project.spec("models: [{name: baseline, use: gcn}, {name: ours, use: 'net.py:Troubled'}]")
    spec.write_text(spec.read_text().replace("name: shop", "name: store"))
    for model, table in zip(("baseline", "ours"), before, strict=True):
        assert predictions(cli, "--model", model, "--dataset", "store")[0].equals(table)


def test_the_output_is_checked_first(project, cli):
    project.spec("models: [mlp]\nseeds: 1")
    assert ".csv or .parquet" in cli("predict", "study", "-o", "out.xlsx", status=2)
    project.build()
    assert "one of the input files" in cli("predict", "study", "-o", "data/nodes.csv", status=2)


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    ids = ["=1+1", "@cmd", "+a", "-2+3", " =1", "\tx", "007", "-1", 'a,"b"', "é\r=1"]
    table = pd.DataFrame({"id": ids, "predicted": "=x", "confidence": 0.5, "label": None})
    assert write_predictions(table, tmp_path / "out.csv") == 16
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [row["id"] for row in rows] == [f"'{text}" for text in ids[:6]] + ids[6:]
    assert {(row["predicted"], row["label"]) for row in rows} == {("'=x", "")}


def test_transforms_and_own_metrics_are_found_again_for_stale_runs(project, cli):
    Path("specs/own.py").write_text(
        "import torch\n"
        "def doubled(data):\n    data.x = torch.cat([data.x, data.x], 1)\n    return data\n"
        "def hits(scores, labels):\n    return float((scores.argmax(1) == labels).sum())\n"
    )
    spec = "models: [gcn]\ntransforms: ['own.py:doubled']\nmetrics: ['own.py:hits']\nselect_by: hits\n"
    project.spec(spec + "layers: [2, 3]\nclaims: [{says: a, better: {layers: 3}, than: {layers: 2}, value: test_hits}]")
    project.build()
    before, said = predictions(cli)
    assert "mean validation hits" in said
    project.spec(spec + "lr: 0.5")
    assert predictions(cli)[0].equals(before)


@pytest.mark.parametrize(
    ("factor", "status"), [("min(self.calls / 3, 5)", 2), ("(1 + torch.rand(()))", 0), ("self.drawn", 0)]
)
def test_a_plugin_predicts_as_it_was_scored_or_is_refused(project, cli, factor, status):
    Path("specs/net.py").write_text(
        "import torch\nclass Net(torch.nn.Linear):\n"
        "    def __init__(self, in_channels, out_channels):\n"
        "        super().__init__(in_channels, out_channels)\n"
        "        self.calls, self.drawn = 0, 5 * torch.rand(out_channels)\n"
        "    def forward(self, x, edge_index):\n"
        "        self.calls += self.training\n"
        f"        return super().forward(x) * {factor}\n"
    )
    project.spec("models: ['net.py:Net']\nseeds: [3]")
    project.build()
    said = cli("predict", "study", "-o", "out.csv", status=status)
    assert ("in parameters or buffers" in said) == bool(status)
