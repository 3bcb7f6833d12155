"""From a table of numbers, or of several labels, to the report and the predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import gearflow
from gearflow.errors import InputError
from gearflow.report.contents import gather

DATA = "datasets: [{name: shop, edges: ../data/edges.csv, nodes: ../data/nodes.csv, id: sku, label: kind%s}]\n"


def relabel(project, labels):
    nodes = pd.read_csv(project.folder / "data/nodes.csv", dtype=str)
    nodes.assign(kind=labels(nodes).where(nodes.kind.notna())).to_csv(project.folder / "data/nodes.csv", index=False)


def predictions(cli, *arguments):
    cli("predict", "study", "--output", "out.parquet", *arguments)
    return pd.read_parquet("out.parquet")


def prices(nodes):
    return nodes.kind.map({"book": 10, "toy": 100, "tool": 1000}) * np.random.default_rng(0).lognormal(0, 0.3, 90)


def test_a_number(project, cli):
    relabel(project, prices)
    project.spec(DATA % ", label_scale: log" + "models: [mlp, gcn]\nseeds: 1")
    project.build()
    results, table, model = project.results(), predictions(cli), gearflow.load_model("study")
    best, test = results.runs.loc[results.runs.val_rmse.idxmin()], model.data.test_mask.numpy()
    assert model.run_id == best.run_id and "test_accuracy" not in results.runs
    assert list(table) == ["id", "predicted", "label", "predicted_log"] and table.label.isna().sum() == 6
    error = metrics.root_mean_squared_error(np.log(table.label[test]), np.log(table.predicted[test]))
    assert error == pytest.approx(best.test_rmse, rel=1e-5)
    np.testing.assert_allclose(model(model.data.x, model.data.edge_index).detach()[:, 0], table.predicted_log, 1e-4)
    contents = gather(results)
    assert "Always answering the training mean scores" in contents.tables[0][0].notes[-1]
    assert "natural logarithm" in contents.remarks[0]
    drawn = [record["true"] for record in contents.figures[1].records]
    assert sorted(drawn) == pytest.approx(sorted(np.log(table.label[test])), rel=1e-5)
    assert predictions(cli, "--refit").predicted_log.corr(np.log(table.label)) > 0.8


def test_a_stored_run_does_not_pass_for_one_that_selects_by_accuracy(project):
    relabel(project, prices)
    project.spec(DATA % "" + "models: [mlp]\nseeds: 1")
    project.build()
    assert '"select_by": "rmse"' in project.results().runs.config[0]
    project.spec(DATA % "" + "models: [mlp]\nseeds: 1\nselect_by: accuracy")
    with pytest.raises(InputError, match="is for classes, and not for numbers"):
        project.build()


def test_several_labels(project, cli):
    relabel(project, lambda nodes: nodes.kind.replace("toy", "toy;book") + np.where(nodes.index == 1, ";rare", ""))
    project.spec(DATA % "" + "models: [gcn]\nseeds: 1")
    project.build()
    results, table = project.results(), predictions(cli)
    test, names = gearflow.load_model("study").data.test_mask.numpy(), results.study["classes"]["shop"]
    assert list(table) == ["id", "predicted", "label", "p_book", "p_rare", "p_tool", "p_toy"]
    true, given = ([[name in cell for name in names] for cell in table[side][test]] for side in ("label", "predicted"))
    assert metrics.f1_score(true, given, average="micro") == pytest.approx(results.runs.test_micro_f1[0])
    contents = gather(results)
    assert contents.tables[0][0].title == "Test macro average precision (%)"
    assert "example: `rare` (1 of 1 seeds)" in contents.remarks[0]
    recalls = [record["recall"] or 0 for record in contents.standard["test-labels"].records]
    assert recalls == pytest.approx(metrics.recall_score(true, given, average=None, zero_division=0))
