"""A model is not reported at a depth that it never had, nor with a hidden layer that it never showed."""

import json
from dataclasses import replace

import pytest

from gearflow.report.claims.verdicts import judge
from gearflow.report.evidence import Evidence
from gearflow.report.figures.planning import plan_figure
from gearflow.report.tables.pivot import pivot
from gearflow.report.tables.published import published_table


@pytest.fixture
def study(evidence_of, plug_in):
    def study(more="", sweep="layers: [2, 16]"):
        spec = f"datasets: [cora]\nmodels: [gcn, gat, {plug_in}]\nseeds: 3\n{sweep}\n{more}"
        return evidence_of(spec, lambda run: {"net": 0.9, "gat": 0.7, "gcn": 0.5}[run.model] + run.seed / 100)

    return study


@pytest.mark.parametrize(
    ("sweep", "declared", "lack"),
    [
        ("layers: [2, 16]", {}, "no depth"),
        ("layers: [2, 16]", {"rows": ["layers", "model"], "columns": []}, "no depth"),
        ("layers: [2, 16]", {"rows": ["model"], "where": {"layers": [16]}}, "no depth"),
        ("layers: 2\nwidth: [8, 16]", {"columns": ["width"]}, "no width"),
    ],
)
def test_a_plug_in_is_marked_and_not_compared_at_a_size_that_it_lacks(study, sweep, declared, lack):
    table, differences = pivot(study(sweep=sweep), "t", declared)
    marks = {entry.mark for row in table.rows for entry in row if entry.text.startswith("91.0")}
    assert marks == {"†1"}
    assert table.notes[-1].startswith(f"†1 net has {lack}")
    assert {record["model"] for record in table.records if record["bold"]} == {"gat"}
    assert {record["model"] for record in differences.records} == {"gcn"}
    (record,) = (record for record in table.records if record["model"] == "net")
    assert not any(isinstance(record.get(name), int) for name in ("layers", "width"))


def test_it_competes_where_no_size_is_named_and_any_other_lack_is_marked(study):
    table, _ = pivot(study(), "t", {"rows": ["model", "layers"]})
    assert [(row[1].text, row[2].text) for row in table.rows if row[-1].bold] == [("net", "–")]
    table, _ = pivot(study(sweep="layers: 2\nnorm: [none, layer]"), "t", {"columns": ["norm"]})
    assert [(entry.bold, entry.mark) for entry in table.rows[-1][-2:]] == [(True, "†1")] * 2
    assert "net has no norm" in table.notes[-1]


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [
        ("better: net, than: gcn, where: {layers: 16}", "not run"),
        ("better: gcn, than: net, where: {layers: 16}", "not run"),
        ("better: {model: net, layers: 16}, than: gcn", "not run"),
        ("better: [net, gat], than: gcn, where: {layers: 16}", "holds where run"),
        ("better: {model: [net, gat], layers: 16}, than: gcn", "holds where run"),
        ("better: gat, than: gcn, where: {layers: 16}", "holds"),
        ("better: net, than: {model: gcn, layers: 16}", "holds"),
        ("better: net, than: gcn", "holds"),
    ],
)
def test_a_claim_at_a_depth_that_a_model_lacks_is_not_judged(study, claim, verdict):
    evidence = study(f"claims: [{{says: it, {claim}, margin: 0}}]")
    judgement = judge(evidence, evidence.study["report"]["claims"][0])
    assert judgement.verdict == verdict
    assert any("net has no depth" in finding.reason for finding in judgement.findings) == (verdict != "holds")


def test_a_published_value_at_such_a_depth_has_no_outcome(study, tmp_path):
    (tmp_path / "paper.csv").write_text("dataset,model,layers,mean\ncora,net,16,0.91\ncora,net,,0.91\n")
    assert [record["outcome"] for record in published_table(study("reference: paper.csv")).records] == [None, "agrees"]


def test_a_figure_says_so_in_the_models_name(study):
    evidence = study()
    line = plan_figure(evidence, "f", {"kind": "line", "x": "layers"})
    assert line.panels[0].series[-1].label == "net (no depth)"
    for declared in ({"panels": ["layers"]}, {"where": {"layers": [16]}}):
        assert list(plan_figure(evidence, "f", {"kind": "bars", **declared}).ticks.values())[-1] == "net (no depth)"


@pytest.mark.parametrize(("release", "shown"), [("0.2.0", "not measured"), ("0.3.0", "99.0 ± 0.0")])
def test_the_scores_that_an_old_release_measured_do_not_pass_for_a_hidden_layer(study, release, shown):
    results = study("diagnostics: true", "layers: [1, 2]").results
    rows = results.diagnostics.iloc[[0] * len(results.runs)].assign(run_id=list(results.runs.run_id))
    runs = results.runs.assign(environment=json.dumps({"versions": {"gearflow": release}}))
    evidence = Evidence(replace(results, diagnostics=rows, runs=runs))
    (table,) = pivot(evidence, "t", {"value": "numerical_rank"})
    assert [[entry.text for entry in row[2:]] for row in table.rows[1:]] == [[shown, "99.0 ± 0.0"], [shown, shown]]


def test_a_plug_in_that_reports_no_layer_has_an_empty_entry_with_the_reason(study):
    evidence = study("diagnostics: true")
    (table,) = pivot(evidence, "t", {"value": "numerical_rank"})
    assert (table.rows[-1][-1].text, table.rows[-1][-1].mark) == ("not measured", "†1")
    spectrum = plan_figure(evidence, "f", {"kind": "spectrum"})
    for note in (table.notes[-1], spectrum.notes[-1]):
        assert "the plug-in reports no hidden layer" in note
