"""Telling a collection by its one path, for commands that are given it under any flag."""

from contextlib import suppress
from pathlib import Path

from gearflow.catalogue.tu_layout import is_tu
from gearflow.data.columns.column import Hints
from gearflow.data.formats.collections.smiles import smiles_columns
from gearflow.data.formats.layouts.headers import below_header
from gearflow.data.formats.opening import open_table
from gearflow.errors import InputError


def collection_role(path: Path, hints: Hints) -> str | None:
    """`tu` for a folder or archive in that format, and `graphs` for a table with a column of SMILES."""
    if is_tu(path):
        return "tu"
    with suppress(InputError):  # the reader of its role has more to say
        table = below_header(
            open_table(path, "graphs", hints), "graphs", {"smiles": "smiles", **hints}, lambda _: False
        )
        if "smiles" in hints or path.suffix.lower() == ".smi" or smiles_columns(table):
            return "graphs"
    return None
