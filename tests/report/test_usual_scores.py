"""Where a spec names no value, each dataset is shown and judged by its own target's score."""

import pytest

from gearflow.report.contents import gather
from gearflow.report.measures import measure_of

SPEC = "datasets: [cora, citeseer]\nmodels: [gcn, mlp]\nseeds: 3\nselect_by: loss\n"
CLAIM = "claims: [{says: Edges help, better: gcn, than: mlp%s}]\n"


def score(run):
    """gcn is the better on both, with a higher accuracy and a lower error."""
    lead = (run.model == "gcn") * (1 + run.seed / 100)
    return {"test_rmse": 3000 - 500 * lead, "val_loss": 2 - lead} if run.dataset == "cora" else 0.5 + lead / 10


@pytest.fixture
def contents_of(evidence_of):
    return lambda more="": gather(evidence_of(SPEC + more, score, targets={"cora": "number"}).results)


def test_each_target_has_its_default_table_and_figure(contents_of):
    contents = contents_of()
    errors, accuracies = (shown[0] for shown in contents.tables)
    assert [(r["dataset"], r["model"], r["bold"]) for r in errors.records] == [
        ("cora", "gcn", True),
        ("cora", "mlp", False),
    ]
    assert [row[-1].text for row in errors.rows] == ["2,495 ± 5", "3,000 ± 0"]
    assert {record["dataset"] for record in accuracies.records} == {"citeseer"}
    assert [figure.name for figure in contents.figures] == ["rmse", "accuracy"]


def test_a_declared_table_or_figure_keeps_unlike_scores_apart(contents_of):
    contents = contents_of("tables: {all: {mean_rank: true}}\nfigures: {all: {kind: bars, x: dataset}}")
    expected = {("cora", "test_rmse"), ("citeseer", "test_accuracy")}
    for shown in (contents.tables[0][0], contents.figures[0]):
        assert {(record["dataset"], record["value"]) for record in shown.records} == expected
    assert [panel.y_label for panel in contents.figures[0].panels] == ["Test RMSE", "Test accuracy (%)"]


def test_a_lower_error_is_a_lead(contents_of):
    (judged,) = contents_of(CLAIM % "").judgements
    assert judged.verdict == "holds"
    assert [finding.interval.mean for finding in judged.findings] == pytest.approx([505, 0.101])


def test_one_margin_cannot_serve_two_units(contents_of):
    (judged,) = contents_of(CLAIM % ", margin: 0.01").judgements
    assert (judged.verdict, "different units" in judged.detail) == ("inconclusive", True)


@pytest.mark.parametrize(("mean", "spread", "text"), [(2.1384, 0.031, "2.14 ± 0.03"), (2.1384, 0.004, "2.138 ± 0.004")])
def test_an_error_shows_the_first_digit_of_its_spread(mean, spread, text):
    assert measure_of("test_rmse").with_spread(mean, spread) == text
