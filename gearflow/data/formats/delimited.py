"""CSV, TSV and whitespace-separated text, cut into cells."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gearflow.data.columns.column import shown
from gearflow.data.columns.numbers import decimal_mark
from gearflow.data.formats.grid import Grid, Line, Ragged
from gearflow.errors import InputError

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2**23
_PADDING = " \t\xa0\0\ufeff\u200b"
_DELIMITERS = "\t;,|"  # of two that fit equally well the earlier wins: commas may be decimal marks


class Rows(NamedTuple):
    """A list of cells for each line, and the line's number in the file."""

    cells: pa.ListArray
    rows: np.ndarray
    delimiter: str


def read_rows(path: Path, text: str, delimiter: str | None = None) -> Rows:
    """Lines of any length, less comments and empty cells. An empty line is an empty list."""
    lines = pc.split_pattern(pa.array([text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")]), "\n")[0]
    kept = pc.invert(pc.match_substring_regex(lines.values, r"^\s*([#%]+(\s|$)|##|%%)"))
    lines = pc.replace_substring_regex(lines.values.filter(kept), r"\s+[#%]+\s.*", "")
    if delimiter is None:
        sample = [line for line in lines[:SAMPLE_LINES].to_pylist() if line.strip()]
        spaced = sum(len(line.split()) > 1 for line in sample)
        delimiter = next((d for d in _DELIMITERS if 2 * sum(d in line for line in sample) > spaced), " ")
    if '"' in text:
        quoted = (line.replace("\t", " ") if delimiter == " " else line for line in lines.to_pylist())
        cells = pa.array([(_rows([line], delimiter) or [[]])[0] for line in quoted], pa.list_(pa.string()))
    else:
        cells = pc.ascii_split_whitespace(lines) if delimiter == " " else pc.split_pattern(lines, delimiter)
    values = pc.utf8_trim(cells.flatten(), _PADDING)
    filled = np.asarray(pc.not_equal(values, ""))
    offsets = np.r_[np.int32(0), filled.cumsum(dtype=np.int32)][cells.offsets]
    return Rows(pa.ListArray.from_arrays(offsets, values.filter(filled)), np.flatnonzero(kept) + 1, delimiter)


def read_delimited(path: Path, text: str) -> Grid:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    lines = _sample(text)
    delimiter = _delimiter([line for line in lines if line.strip() and not _is_remark(line)])
    if delimiter == " ":
        text = _single_spaced(text)
        lines = _sample(text)
    elif '"' in text and f"{delimiter} " in text:  # a quote counts only at the start of its cell
        text = re.sub(rf'("[^"]*")|(?<![^\n{delimiter}]) +(?=")', r"\1", text)
        lines = _sample(text)

    body = _rows([line for line in lines if not _is_remark(line)], delimiter)
    if not body:
        raise InputError(f"{path} holds no rows. Export it again.")
    width = _usual_width(body)[0]
    above = _lines_above(lines, delimiter, width)
    start = sum(len(line) for line in lines[: len(above)])
    data = text[start:].encode()
    del text  # a large file is held in as few forms at once as can be
    if b"\n# " in data:
        data = re.sub(rb"\n# .*", b"\n", data)
    table, rows = _parse(path, data, delimiter, width, first_row=len(above) + 1)
    del data
    columns = table.columns
    del table
    for position in range(width):
        columns[position] = pc.utf8_trim(columns[position], _PADDING).combine_chunks()
        pa.default_memory_pool().release_unused()
    marks = decimal_mark({cell.strip() for row in body for cell in row})
    return Grid(path, columns, rows, [line for line in above if any(line.cells)], delimiter, marks)


def _sample(text: str) -> list[str]:
    return list(islice(io.StringIO(text[:SAMPLE_CHARACTERS]), SAMPLE_LINES))


def _is_remark(line: str) -> bool:
    """A line such as `#python,12` is not one: that may be an id."""
    return bool(re.match(r"[#%]+( |$)|##|%%|```|sep=.$", line))


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(SAMPLE_CHARACTERS)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return [row for row in rows if any(cell.strip() for cell in row)]


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    counts = Counter(map(len, rows))
    width = max(counts, key=lambda width: (counts[width], width), default=1)
    return width, counts[width] / max(len(rows), 1)


def _delimiter(lines: list[str]) -> str:
    """The delimiter that gives the most rows one width. Spaces occur inside cells, so they are the last resort."""
    lines = re.sub(r'(?<![^\s,;|])("[^"]*")+', "quoted", "".join(lines)).split("\n")

    def fit(delimiter: str) -> float:
        spaced = [_single_spaced(line) for line in lines] if delimiter == " " else lines
        width, share = _usual_width(_rows(spaced, delimiter))
        return share if width > 1 else 0

    best = max(_DELIMITERS, key=fit)
    return best if fit(best) >= 0.5 or fit(best) >= fit(" ") else " "


def _single_spaced(text: str) -> str:
    if '"' in text:
        text = re.sub(r'("[^"\n]*")|[ \t]+', lambda match: match[1] or " ", text)
    else:
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
    return text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")


def _lines_above(lines: list[str], delimiter: str, width: int) -> list[Line]:
    """Remarks and titles: everything before the first line that has the table's width."""
    above = []
    for number, line in enumerate(lines, 1):
        remark = _is_remark(line)
        cells = next(iter(_rows([line.lstrip("#% ") if remark else line], delimiter)), [])
        if not remark and (len(cells) == width or line.count('"') % 2):
            break
        above.append(Line(number, [cell.strip() for cell in cells], remark or line.startswith(("#", "%"))))
    return above


def _parse(path: Path, data: bytes, delimiter: str, width: int, first_row: int) -> tuple[pa.Table, np.ndarray]:
    """The cells as text, and the number of each row in the file."""
    skipped, ragged = [], []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.startswith(("#", "```")) or not row.text.strip(f" \t\x1a{delimiter}"):
            skipped.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(number) for number in range(width)]
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data if data.endswith(b"\n") else data + b"\n"),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**25),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_other_width,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not ragged:
            raise InputError(f"{path} cannot be read as a table: {error}") from error
        row = ragged[0]
        raise Ragged(
            f"{path}, row {first_row + row.number - 1}: {shown(row.text)} has {row.actual_columns} cells, and other "
            f"rows have {width}. Give each row all its cells, quote those that contain {delimiter!r}, and check that "
            "the file is whole."
        ) from error
    rows = np.delete(np.arange(first_row, first_row + len(table) + len(skipped), dtype=np.int32), skipped)
    if data.count(b'"') % 2 and table.columns[-1][-1].as_py().endswith("\n"):
        raise InputError(f"{path}, row {rows[-1]}: a quote opens and never closes. Close it, or remove it.")
    return table, rows
