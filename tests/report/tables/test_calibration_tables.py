from dataclasses import replace

import pytest

from gearflow.report.evidence import Evidence
from gearflow.report.tables.calibration import calibration_tables
from gearflow.results.folder import make_table

COLUMNS = ("calibrated", "lower", "upper", "count", "probability", "observed", "loss")
SEEDS = [
    [(False, 0.4, 0.5, 40, 0.45, 0.25, 0.7), (True, 0.0, 0.1, 30, 0.02, 0.1, 0.2), (True, 0.8, 0.9, 10, 0.8, 0.7, 0.6)],
    [(False, 0.4, 0.5, 10, 0.45, 0.0, 0.2), (True, 0.0, 0.1, 10, 0.06, 0.0, 0.1)],
]


def tables(evidence_of, seeds):
    results = evidence_of("datasets: [cora]\nmodels: [gcn]\nseeds: 2", lambda run: {"val_accuracy": 0.5}).results
    rows = [
        {"run_id": run_id, "positive": "b", **dict(zip(COLUMNS, row, strict=True))}
        for run_id, bins in zip(results.runs.run_id, seeds, strict=False)
        for row in bins
    ]
    return calibration_tables(Evidence(replace(results, reliability=make_table("reliability", rows))))


def test_seeds_are_pooled_node_by_node(evidence_of):
    errors, ranges = tables(evidence_of, SEEDS)
    measured = [record[name] for record in errors.records for name in ("log_loss", "calibration_error")]
    assert measured == pytest.approx([0.6, 0.25, 0.26, 0.8 * 0.045 + 0.2 * 0.1])
    assert [[entry.text for entry in row] for row in ranges.rows] == [
        ["cora", "b", "0–10", "40", "3.0", "7.5"],
        ["cora", "b", "80–90", "10", "80.0", "70.0"],
    ]


@pytest.mark.parametrize("calibrated_seeds", [0, 1])
def test_a_setting_with_older_runs_has_no_rows(evidence_of, calibrated_seeds):
    assert not any(table.rows for table in tables(evidence_of, SEEDS[:calibrated_seeds]))
