import jsonschema
import pytest
import yaml

from gearflow.spec.load import load_spec
from gearflow.spec.parsing.problems import SpecError
from gearflow.spec.sections.report import needs_timing, report_schema

STUDY = """\
datasets: [cora, citeseer]
models: [gcn, geargnn]
layers: [2, 16]
lr: {tune: [0.01, 0.001]}
"""
DECLARED = """\
tables:
  main: {rows: model, columns: [dataset, layers], chosen: lr}
figures:
  depth: {x: layers, where: {dataset: cora}}
claims:
  - {says: Deep wins, better: geargnn, than: {model: gcn, layers: 2}, margin: 0.01}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, **options):
        (tmp_path / "study.yaml").write_text(STUDY + text, encoding="utf-8")
        return load_spec(tmp_path / "study.yaml", **options).report

    return load


def test_short_forms_are_spelled_out(load):
    assert load(DECLARED) == {
        "tables": {"main": {"kind": "pivot", "rows": ["model"], "columns": ["dataset", "layers"], "chosen": ["lr"]}},
        "figures": {"depth": {"kind": "line", "x": "layers", "where": {"dataset": ["cora"]}}},
        "claims": [
            {
                "kind": "better",
                "says": "Deep wins",
                "better": {"model": ["geargnn"]},
                "than": {"model": ["gcn"], "layers": [2]},
                "margin": 0.01,
            }
        ],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("figures: {a: {x: layer}}", "Did you mean `layers`?"),
        ("figures: {a: {kind: bar}}", "Did you mean `bars`?"),
        ("figures: {a: {kind: [line]}}", "is not a kind of figure"),
        ("figures: {a: {kind: line}}", "`x` is missing"),
        ("figures: {a: {x: layers, colour: model}}", "not a key of `kind: line`"),
        ("figures: {a: {x: layers, series: layers}}", "placed twice"),
        ("figures: {a: {x: layers, value: accuracy}}", "_accuracy`?"),
        ("tables: {a: {value: holdout_accuracy}}", "no split holds nodes out"),
        ("figures: {a: {kind: spectrum}}", "diagnostics: true"),
        ("figures: {a: {x: layers, value: mad}}", "diagnostics: true"),
        ("figures: {a: {kind: by-layer, value: test_loss}}", "not measured at every layer"),
        ("figures: {../a: {x: layers}}", "becomes a file name"),
        ("figures: [{x: layers}]", "goes by name"),
        ("figures: {a: line}", "needs keys"),
        ("tables: {claims: {}}", "Choose another name"),
        ("tables: {a: {where: {model: gearnn}}}", "Did you mean `geargnn`?"),
        ("tables: {a: {where: {layers: 64}}}", "not a value of `layers`"),
        ("tables: {a: {where: {layers: []}}}", "empty list"),
        ("tables: {a: {where: {lr: 0.01}}}", "`lr` is tuned"),
        ("tables: {a: {chosen: layers}}", "not a tuned option"),
        ("tables: {a: {title: [x]}}", "must be text"),
        ("tables: {a: {value: [test_accuracy, mad]}}", "diagnostics: true"),
        ("tables: {a: {value: []}}", "not a measured value"),
        ("tables: {a: {value: test_profit}}", "not a measured value"),
        ("figures: {a: {x: layers, value: [test_loss]}}", "not a measured value"),
        ("tables: {a: {bold: bets}}", "Did you mean `best`?"),
        ("tables: {a: {digits: 1.5}}", "whole number"),
        ("tables: {a: {page_width: 17}}", "one of the units"),
        ("tables: {a: {page_width: 1cm}}", "from 6cm"),
        ("tables: {a: {mean_rank: true, value: parameters}}", "cannot be ranked"),
        ("tables: {a: {difference_from: [gcn, geargnn]}}", "Name one `model`"),
        ("tables: {a: {difference_from: gcn, where: geargnn}}", "`where` leaves this `model` out"),
        ("tables: {a: {order: [gnc]}}", "Did you mean `gcn`?"),
        ("figures: {a: {x: layers, size: 8cm}}", "two values"),
        ("figures: {a: {x: layers, y_limits: [0.6, 0.9]}}", "in percent"),
        ("figures: {a: {x: layers, y_limits: [90, 60]}}", "lower limit first"),
        ("figures: {a: {x: layers, y_limits: [0, 60], y_scale: log}}", "no place for 0"),
        ("figures: {a: {x: missing, x_scale: log}}", "no place for the `missing` `0.0`"),
        ("figures: {a: {x: model, x_limits: [0, 1]}}", "no place for the `model`"),
        ("report_style: {colours: {gcn: blu}}", "Did you mean `blue`?"),
        ("report_style: {colours: {gat: blue}}", "not a model of this spec"),
        ("report_style: {title: a}", "not a key of `report_style`"),
        ("report_style: wide", "needs keys"),
        ("display_names: [GCN]", "goes by name"),
        ("display_names: {gnc: GCN}", "Did you mean `gcn`?"),
        ("display_names: {gcn: geargnn}", "would both be shown as `geargnn`"),
        ("display_names: {gcn: ''}", "empty name"),
        ("display_names: {gcn: {tex: a}}", "must be text or"),
        (r"display_names: {gcn: {latex: 'A~\cite{a}'}}", "add `text: WORDS`"),
        ("claims: {says: a}", "is a list"),
        ("claims: [{says: a, margin: 0}]", "exactly one of"),
        ("claims: [{says: a, better: gcn, than: [gcn]}]", "the same thing"),
        ("claims: [{says: a, best: layers, near: 5}]", "`margin` is missing"),
        ("claims: [{says: a, better: gcn, than: geargnn, by: 2.4}]", "write 0.024"),
        ("claims: [{says: a, better: gcn, than: geargnn, by: -0.1}]", "above 0"),
        ("claims: [{says: a, better: gcn, than: geargnn, by: paper}]", "a number or `published`"),
        ("claims: [{says: a, better: gcn, than: geargnn, by: published}]", "Add `reference"),
        ("claims: [{says: a, better: gcn, than: geargnn, by: 0.1, margin: 0.1}]", "Keep one"),
        ("claims: [{says: a, better: gcn, than: geargnn, within: 1}]", "write 0.01"),
        ("claims: [{says: a, linear_in: layers, margin: 5}]", "share of the rise"),
        ("claims: [{says: a, linear_in: width, margin: 0.1}]", "does not vary"),
        ("claims: [{says: a, better: gcn, than: geargnn, margin: 2}]", "write 0.02"),
        ("claims: [{says: a, better: gcn, than: geargnn, margin: true}]", "must be a number"),
        ("claims: [{says: a, best: width, near: 5, margin: 1}]", "has no best value"),
        ("claims: [{says: a, best: layers, near: radius, margin: 1}]", "a number or `diameter`"),
        ("claims: [{says: a, best: layers, near: 5, margin: -1}]", "cannot be negative"),
        ("claims: [{says: a, best: layers, grows_with: missing, margin: 0}]", "does not vary"),
        ("reference: nowhere.csv", "nowhere.csv"),
        ("reference: {source: a}", "needs the path"),
    ],
)
def test_a_fault_is_named_with_its_line(load, text, message):
    with pytest.raises(SpecError) as error:
        load(text)
    assert any("study.yaml:5" in problem and message in problem for problem in error.value.problems)


def test_a_scaled_down_build_may_lack_the_cells_that_a_claim_names(load):
    claim = "claims: [{says: a, better: geargnn, than: gcn, where: {layers: 16, dataset: citeseer}, margin: 0}]\n"
    report = load(claim + "quick: {layers: 2}", scale="quick", datasets=["cora"])
    assert report["claims"][0]["where"] == {"layers": [16], "dataset": ["citeseer"]}


def test_a_scaled_down_build_may_lack_a_metric_but_a_misspelling_is_still_refused(load):
    assert load("tables: {a: {value: test_profit}}", scale="smoke")["tables"]["a"]["value"] == "test_profit"
    with pytest.raises(SpecError, match="Did you mean `test_accuracy`"):
        load("tables: {a: {value: test_acuracy}}", scale="smoke")


def test_reference_rows_are_picked_by_source(load, tmp_path):
    (tmp_path / "paper.csv").write_text("source,dataset,model,mean\nTable 1,cora,gcn,0.8\nTable 2,cora,gcn,0.7\n")
    assert [row["mean"] for row in load("reference: paper.csv")["reference"]] == [0.8, 0.7]
    assert [row["mean"] for row in load("reference: {file: paper.csv, source: Table 2}")["reference"]] == [0.7]
    with pytest.raises(SpecError, match="not a source in paper"):
        load("reference: {file: paper.csv, source: Table 9}")


def test_a_reference_must_name_the_specs_models_in_any_letter_case(load, tmp_path):
    (tmp_path / "paper.csv").write_text("dataset,model,mean\nCora,GCN,0.8\n")
    assert load("reference: paper.csv")["reference"][0]["where"] == {"dataset": "cora", "model": "gcn"}
    (tmp_path / "paper.csv").write_text("dataset,model,mean\ncora,Kipf's GCN,0.8\n")
    with pytest.raises(SpecError, match="no row of paper"):
        load("reference: paper.csv")


def test_only_a_declared_time_needs_the_machine_alone(load):
    assert not needs_timing(load(DECLARED))
    assert needs_timing(load("tables: {a: {value: [test_accuracy, train_seconds]}}"))
    assert needs_timing(load("figures: {a: {x: layers, value: epoch_seconds}}"))
    assert needs_timing(load("claims: [{says: a, better: gcn, than: geargnn, value: train_seconds, margin: 2}]"))


def test_schema_agrees_with_the_checks():
    schema = {"type": "object", "properties": report_schema()}
    jsonschema.validate(yaml.safe_load(DECLARED), schema)
    styled = "display_names: {gcn: {latex: a}}\nreport_style: {size: [8cm, 6cm], colours: {gcn: red}, digits: 2}"
    jsonschema.validate(yaml.safe_load(styled), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"figures": {"a": {"kind": "pie"}}}, schema)
