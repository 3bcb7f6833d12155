"""The report and `predict` name the same best setting."""

import json
from dataclasses import replace

import pytest

from gearflow.errors import InputError
from gearflow.report.defaults import default_tables
from gearflow.report.evidence import Evidence
from gearflow.report.tables.classes import best_table
from gearflow.report.tables.pivot import pivot
from gearflow.results.best import choose_runs

PAIR = "datasets: [cora]\nmodels: [mlp, gcn]\nlayers: 2\nseeds: 3\n"


def winners(evidence):
    """Each dataset's best model and the metric that chose it, which both must agree on."""
    found = {}
    for record in best_table(evidence).records:
        runs, metric = choose_runs(evidence.results, record["dataset"], None, {})
        assert (record["setting"].split(",")[0], record["ranked_by"]) == (runs.model.iloc[0], metric)
        found[record["dataset"]] = (runs.model.iloc[0], metric)
    return found


def restated(evidence, change):
    """The same results as if each config had been stored with the options `change(config, row)` too."""

    def table(rows):
        configs = [(json.loads(row.config), row) for row in rows.itertuples()]
        return rows.assign(config=[json.dumps(config | change(config, row)) for config, row in configs])

    results = evidence.results
    return Evidence(replace(results, runs=table(results.runs), summary=table(results.summary)))


def test_the_lower_loss_breaks_a_tie_whatever_the_order_of_the_sum(evidence_of):
    def score(run):
        scores = [0.1, 0.2, 0.3] if run.model == "mlp" else [0.3, 0.2, 0.1]
        return {"val_accuracy": scores[run.seed], "val_loss": 0.6 if run.model == "mlp" else 0.4}

    assert winners(evidence_of(PAIR, score)) == {"cora": ("gcn", "accuracy")}


def test_each_dataset_is_ranked_and_shown_by_its_own_metric(evidence_of):
    def score(run):
        auc = 0.86 if run.model == "mlp" else 1.0
        binary = {"val_roc_auc": auc, "test_roc_auc": auc} if run.dataset == "circles" else {}
        return {"val_accuracy": 0.9 if run.model == "mlp" else 0.8, **binary}

    spec = PAIR.replace("cora", "circles, cora") + "select_by: {by_dataset: {circles: roc_auc, cora: accuracy}}"
    evidence = evidence_of(spec, score)
    assert winners(evidence) == {"circles": ("gcn", "roc_auc"), "cora": ("mlp", "accuracy")}
    shown = {table.name: {record["dataset"] for record in table.records} for table, *_ in default_tables(evidence)}
    assert shown == {"roc-auc": {"circles"}, "accuracy": {"circles", "cora"}}


def test_models_that_select_by_different_metrics_are_ranked_by_one(evidence_of):
    def score(run):
        return {"val_accuracy": 0.9, "val_macro_f1": 0.1} if run.model == "mlp" else {"val_macro_f1": 0.2}

    spec = "datasets: [cora]\nmodels: [mlp, {use: gcn, select_by: macro_f1}]"
    assert winners(evidence_of(spec, score)) == {"cora": ("gcn", "macro_f1")}


def test_a_cell_that_is_not_complete_yields(evidence_of):
    def score(run):
        return 0.5 if run.model == "gcn" else None if run.options["lr"] == 0.1 else 0.9

    assert winners(evidence_of(PAIR + "lr: {tune: [0.01, 0.1]}", score)) == {"cora": ("gcn", "accuracy")}


def test_the_report_does_not_rank_across_splits(evidence_of):
    evidence = evidence_of(
        PAIR + "split: [public, {folds: 3}]", lambda run: 0.5 if run.swept["split"] == "public" else 1
    )
    assert "split public" in best_table(evidence).records[0]["setting"]
    with pytest.raises(InputError, match="different splits"):
        choose_runs(evidence.results, None, None, {})


def test_a_metric_of_the_users_own_ranks_where_every_model_measures_it(evidence_of):
    def score(run):
        profit = (-250.0 if run.model == "mlp" else 1200.0) + run.seed
        return {"val_accuracy": 0.9 if run.model == "mlp" else 0.8, "val_profit": profit, "test_profit": profit}

    evidence, own = evidence_of(PAIR, score), {"select_by": "profit", "metrics": ["money.py:profit"]}
    everywhere = restated(evidence, lambda config, row: own)
    assert winners(everywhere) == {"cora": ("gcn", "profit")}
    table = default_tables(everywhere)[0][0]
    assert (table.title, table.rows[1][-1].text, table.rows[1][-1].bold) == ("Test profit", "1,201 ± 1", True)
    assert winners(restated(evidence, lambda config, row: own if row.model == "gcn" else {})) == {
        "cora": ("mlp", "accuracy")
    }


@pytest.mark.parametrize("noise", ["label_noise", "edge_noise"])
def test_runs_on_noisy_data_compete_only_with_each_other(evidence_of, noise):
    evidence = evidence_of(PAIR, lambda run: 0.9 if run.model == "mlp" else 0.8)
    mixed = restated(evidence, lambda config, row: {noise: 0.2 if row.model == "mlp" else 0.0})
    assert winners(mixed) == {"cora": ("gcn", "accuracy")}
    (table,) = pivot(mixed, "t", {})
    assert table.header[-1] == f"20% {noise.replace('_', ' ')}"
    with pytest.raises(InputError, match=f"--set {noise}=RATE"):
        choose_runs(mixed.results, None, "mlp", {})


@pytest.mark.parametrize("lacking", [None, ("gcn", 0.1), ("mlp", 0.01)])
def test_a_best_setting_says_if_runs_are_to_come_and_blames_no_budget(evidence_of, lacking):
    def score(run):
        return None if (run.model, run.options["lr"]) == lacking else 0.8 if run.model == "gcn" else 0.5

    table = best_table(evidence_of(PAIR + "lr: {tune: [0.1, 0.01]}", score))
    assert table.rows[0][1].mark == ("†1" if lacking else "")
    assert table.notes[2:] == (["†1 Chosen before every run had finished."] if lacking else [])
