"""Whether the best setting's probabilities come true as often as they say, on test examples."""

import pandas as pd

from gearflow.report.evidence import Evidence
from gearflow.report.tables.classes import best_cells, cell_rows, classified
from gearflow.report.tables.table import Entry, Records, Table, label

_STAGES = {False: "as trained", True: "calibrated"}
_MEANS = ["probability", "observed", "loss"]


def calibration_tables(evidence: Evidence) -> list[Table]:
    """The errors without and with calibration, and the calibrated probabilities range by range."""
    errors, ranges = [], []
    for cell in best_cells(evidence):
        own = cell_rows(evidence.results.reliability, cell)
        if own.empty or own.run_id.nunique() < len(cell.runs):  # `predict` then calibrates none of them
            continue
        for calibrated, stage in _STAGES.items():
            bins = _pooled(own[own.calibrated == calibrated])
            weights = bins.test_nodes / bins.test_nodes.sum()
            errors.append(
                {
                    "dataset": cell["dataset"],
                    "probabilities": stage,
                    "log_loss": weights @ bins.loss,
                    "calibration_error": weights @ (bins.probability - bins.observed).abs(),
                }
            )
            if calibrated:
                ranges += bins.drop(columns="loss").assign(dataset=cell["dataset"]).to_dict("records")
    examples = classified(evidence)
    return [_errors_table(errors, examples), _ranges_table(ranges, examples)]


def _pooled(rows: pd.DataFrame) -> pd.DataFrame:
    """The bins of several runs as one set."""
    sums = rows.assign(**rows[_MEANS].mul(rows["count"], axis=0), of=rows.positive.fillna("the likeliest class"))
    pooled = sums.groupby(["of", "lower", "upper"])[["count", *_MEANS]].sum()
    means = pooled[_MEANS].div(pooled["count"], axis=0)
    return means.assign(test_nodes=pooled["count"]).reset_index()


def _errors_table(records: Records, examples: str) -> Table:
    rows = [
        [
            *(label(record[name]) for name in ("dataset", "probabilities")),
            Entry(f"{record['log_loss']:.3f}"),
            Entry(_percent(record["calibration_error"])),
        ]
        for record in records
    ]
    header = ["dataset", "probabilities", "Log loss", "Calibration error (%)"]
    note = (
        f"For each dataset's best setting, over the test {examples} of all its seeds, each calibrated on its own "
        f"validation {examples}. Lower is better. The error (ECE) is the gap between the mean probability and the "
        f"share that came true, averaged over the {examples}' ranges of probability. Chance alone leaves some gap "
        f"among few {examples}."
    )
    return Table("test-calibration", f"Calibration on test {examples}", header, rows, records, [note], 1)


def _ranges_table(records: Records, examples: str) -> Table:
    rows = [
        [
            label(record["dataset"]),
            label(record["of"]),
            label(f"{100 * record['lower']:.0f}–{100 * record['upper']:.0f}"),
            Entry(f"{record['test_nodes']:,}"),
            Entry(_percent(record["probability"])),
            Entry(_percent(record["observed"])),
        ]
        for record in records
    ]
    header = ["dataset", "probability of", "range (%)", f"test {examples}", "Mean (%)", "Came true (%)"]
    note = f"Calibrated probabilities, with the test {examples} summed over seeds. The last two columns should agree."
    return Table("test-reliability", "Probabilities against what came true", header, rows, records, [note], 2)


def _percent(share: float) -> str:
    return f"{100 * share:.1f}"
