"""A sheet of an Excel workbook, cut into cells."""

import re
import warnings
from datetime import datetime, time
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa

from gearflow.data.columns.column import listed
from gearflow.data.formats.grid import Grid
from gearflow.errors import InputError

_SHEET_NAMES = {"edges": "edge|link", "nodes": "node|vert", "features": "feat|attr", "graphs": "graph|mol"}


def read_sheet(path: Path, role: str) -> Grid:
    """The sheet named after the role, or else the only one with a table in it."""
    with path.open("rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which do not matter here
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
        named = [sheet for sheet in sheets if re.match(_SHEET_NAMES[role], sheet.title.strip(), re.IGNORECASE)]
        contents = {sheet.title: _rows(sheet) for sheet in named or sheets if sheet.sheet_state == "visible"}
    tables = {title: rows for title, rows in contents.items() if sum(sum(map(bool, row)) > 1 for row in rows) > 1}
    if len(tables) > 1:
        raise InputError(f"{path} has tables on the sheets {listed(tables)}. Name one of them, and only one, '{role}'.")
    rows = next(iter((tables or contents).values()), [])
    columns = [pa.array(cells, pa.string()) for cells in zip_longest(*rows, fillvalue="")]
    return Grid(path, columns, np.arange(1, len(rows) + 1), decimal=".")


def _rows(sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # some writers state a size that cuts rows off
    return [[_text(cell) for cell in row] for row in sheet.iter_rows()]


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float) and float(value).is_integer():
        digits = len(cell.number_format) if set(cell.number_format) == {"0"} else 0  # 7 shown as 007 is 007
        return str(int(value)).zfill(digits)
    return str(value).strip()
