"""The table of predictions, and its file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gearflow.common.files import atomic
from gearflow.data.graph import Graph
from gearflow.errors import InputError
from gearflow.tasks.seams import Task

_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+@-]|[\t\r])")
"""What a spreadsheet would evaluate. A plain signed number is harmless, and stays as it is."""


def require_writable(output: Path) -> None:
    if output.suffix.lower() not in (".csv", ".parquet") or output.is_dir():
        raise InputError(f"--output: {output} must be a file whose name ends in .csv or .parquet.")


def prediction_table(
    task: Task, graph: Graph, predictions: np.ndarray, predicted: np.ndarray, embeddings: np.ndarray | None
) -> pd.DataFrame:
    """`predictions` and `predicted` are in the graph's terms."""
    columns = task.names(graph) | task.target.columns(predictions, predicted, graph)
    if embeddings is not None:
        columns |= {f"embedding_{number}": column for number, column in enumerate(embeddings.T)}
    return pd.DataFrame(columns).astype({name: "string" for name, column in columns.items() if column.dtype == object})


def write_predictions(table: pd.DataFrame, output: Path) -> int:
    """Write CSV or Parquet. Returns how many cells got an apostrophe in front, to stay text in a spreadsheet."""
    with atomic(output) as scratch:
        if output.suffix.lower() == ".parquet":
            table.to_parquet(scratch, index=False)
            return 0
        texts = table.select_dtypes(exclude=["number", "bool"]).fillna("").astype(object)
        risky = texts.map(lambda text: bool(_FORMULA.match(text)))
        if "label" in table.select_dtypes("float"):  # the user's own numbers keep all their digits
            table = table.assign(label=table.label.map("{:.15g}".format, na_action="ignore"))
        # With "\r\n" the csv module quotes a lone carriage return too, which would else start a new row.
        table.assign(**texts.mask(risky, "'" + texts)).to_csv(
            scratch, index=False, float_format="%.6g", lineterminator="\r\n"
        )
        return int(risky.to_numpy().sum())
