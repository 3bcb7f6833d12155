import pytest

from gearflow.report.tables.pivot import pivot


@pytest.mark.parametrize(
    ("split", "meant", "noted"),
    [("auto", '{"time": "joined"}', True), ("auto", '"random"', False), ("{folds: 3}", '{"time": "joined"}', False)],
)
def test_a_table_says_when_auto_meant_a_split_by_time(evidence_of, split, meant, noted):
    evidence = evidence_of(f"datasets: [cora]\nmodels: [gcn]\nseeds: 3\nsplit: {split}", lambda run: 0.5)
    evidence.graphs["cora"]["auto_split"] = meant
    note = "cora is split by time: its latest nodes by joined are the test nodes."
    assert (note in pivot(evidence, "scores", {})[0].notes) == noted
