"""A result folder: its tables, checked on the way in and on the way out, and `study.json`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow
from pandera.errors import SchemaError

from gearflow.common.files import atomic
from gearflow.errors import InputError
from gearflow.results.schemas import OF_ANSWERS, SCHEMAS

FORMAT = 1
"""The layout of a result folder. Every later release must still read the earlier ones."""


@dataclass(frozen=True)
class Results:
    """Everything that a spec produced. `docs/results.md` describes the columns."""

    graphs: pd.DataFrame
    runs: pd.DataFrame
    summary: pd.DataFrame
    curves: pd.DataFrame
    confusion: pd.DataFrame
    diagnostics: pd.DataFrame
    nodes: pd.DataFrame
    study: Mapping[str, Any]
    reliability: pd.DataFrame = field(default_factory=lambda: make_table("reliability", []))
    labels: pd.DataFrame = field(default_factory=lambda: make_table("labels", []))
    numbers: pd.DataFrame = field(default_factory=lambda: make_table("numbers", []))


def make_table(name: str, rows: Sequence[Mapping[str, Any]] | pd.DataFrame) -> pd.DataFrame:
    """The rows as a checked table: the schema's columns first and in their types, absent required ones null."""
    schema = SCHEMAS[name]
    table = pd.DataFrame(rows)
    extra = [column for column in table.columns if column not in schema.columns]
    known = {name: column for name, column in schema.columns.items() if column.required or name in table.columns}
    types = {name: str(column.dtype).split("[")[0] for name, column in known.items()}
    return schema.validate(table.reindex(columns=[*known, *extra]).astype(types))


def write_results(results: Results, folder: Path) -> None:
    """Write every table, then `study.json`, whose presence says that the folder is whole."""
    tables = {name: schema.validate(getattr(results, name)) for name, schema in SCHEMAS.items()}
    (folder / "study.json").unlink(missing_ok=True)
    for name, table in tables.items():
        with atomic(folder / f"{name}.parquet") as scratch:
            table.to_parquet(scratch, index=False, write_page_checksum=True)
    write_study(results.study, folder)


def write_study(study: Mapping[str, Any], folder: Path) -> None:
    with atomic(folder / "study.json") as scratch:
        scratch.write_text(json.dumps({**study, "format": FORMAT}, indent=2) + "\n", encoding="utf-8")


def read_results(folder: Path | str) -> Results:
    """Open a result folder, checking every table against its schema."""
    folder = Path(folder)
    path = folder / "study.json"
    if not path.is_file():
        raise InputError(f"{folder} holds no results yet. `gearflow run` builds them, and trains what the store lacks.")
    try:
        study = json.loads(path.read_text(encoding="utf-8"))
        if study["format"] > FORMAT:
            raise InputError(f"{folder} has result format {study['format']}, from a later gearflow. Upgrade gearflow.")
        tables = {}
        for name, schema in SCHEMAS.items():
            path = folder / f"{name}.parquet"
            if name not in OF_ANSWERS or path.exists():
                tables[name] = schema.validate(pd.read_parquet(path, page_checksum_verification=True))
    except (OSError, ValueError, KeyError, pyarrow.ArrowException, SchemaError) as error:
        raise InputError(
            f"{path} is damaged ({error}). `gearflow run` writes it again from the stored runs."
        ) from error
    return Results(**tables, study=study)
