"""The table of predictions, and its file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gearflow.errors import InputError
from gearflow.files import atomic
from gearflow.graphs.graph import Graph

_TEXT_COLUMNS = ["id", "predicted", "label"]
_FORMULA = re.compile(r"(?![+-]\d+(\.\d+)?\Z)(\s*[=+@-]|[\t\r])")
"""What a spreadsheet would evaluate. A plain signed number is harmless, and stays as it is."""


def require_writable(output: Path) -> None:
    if output.suffix.lower() not in (".csv", ".parquet") or output.is_dir():
        raise InputError(f"--output: {output} must be a file whose name ends in .csv or .parquet.")


def prediction_table(graph: Graph, probabilities: np.ndarray, embeddings: np.ndarray | None) -> pd.DataFrame:
    names = np.array([*graph.class_names, None], object)  # an unknown label is -1
    columns = {
        "id": list(graph.ids),
        "predicted": names[probabilities.argmax(axis=1)],
        "confidence": probabilities.max(axis=1),
        "label": names[graph.labels],
        **{f"p_{name}": column for name, column in zip(graph.class_names, probabilities.T, strict=True)},
    }
    if embeddings is not None:
        columns |= {f"embedding_{number}": column for number, column in enumerate(embeddings.T)}
    return pd.DataFrame(columns).astype(dict.fromkeys(_TEXT_COLUMNS, "string"))


def write_predictions(table: pd.DataFrame, output: Path) -> int:
    """Write CSV or Parquet. Returns how many cells got an apostrophe in front, to stay text in a spreadsheet."""
    with atomic(output) as scratch:
        if output.suffix.lower() == ".parquet":
            table.to_parquet(scratch, index=False)
            return 0
        texts = table[_TEXT_COLUMNS].fillna("").astype(object)
        risky = texts.map(lambda text: bool(_FORMULA.match(text)))
        # With "\r\n" the csv module quotes a lone carriage return too, which would else start a new row.
        table.assign(**texts.mask(risky, "'" + texts)).to_csv(
            scratch, index=False, float_format="%.6g", lineterminator="\r\n"
        )
        return int(risky.to_numpy().sum())
