"""Text cut into cells by Arrow. Here it is only told the delimiter, and what is a title or a comment.

The delimiter " " stands for any run of spaces and tabs, as edge lists have them. No CSV library reads those.
"""

import io
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gearflow.data.columns.column import Table, shown
from gearflow.data.columns.numbers import decimal_mark
from gearflow.data.formats.grid import Grid, Line, Ragged
from gearflow.data.formats.lines import (
    DELIMITERS,
    PADDING,
    QUOTED,
    REMARK,
    SAMPLE_CHARACTERS,
    SAMPLE_LINES,
    cells_of,
    cells_of_lines,
    first_rows,
    networkx_edges,
)
from gearflow.errors import InputError


def read_delimited(path: Path, text: str, role: str) -> Grid | Table:
    if role == "edges" and " #" in text:  # after two numbers it cannot be part of an id
        text = re.sub(r"(?m)^( *+\d++(?:[ \t,;|]++[-+.\de]++)++) ++#+ .*", r"\1", text)
    if role == "edges" and (table := networkx_edges(path, text)):
        return table
    sample = first_rows(text)
    fits = {delimiter: _usual_width(sample, delimiter) for delimiter in f"{DELIMITERS} "}
    share = {delimiter: share if width > 1 else 0 for delimiter, (width, share) in fits.items()}
    delimiter = max(DELIMITERS, key=share.__getitem__)
    if share[delimiter] < min(0.5, share[" "]):  # spaces occur inside cells, so they are the last resort
        delimiter = " "
    width = fits[delimiter][0]
    if role == "edges" and width > 1000 and text.count("\n") <= 4:  # an array for each column would take minutes
        raise Ragged(f"{path} has a few rows of {width:,} cells or more. Write one edge on each row.")
    try:
        return _grid(path, text, delimiter, width)
    except Ragged:
        # Tabs mixed with spaces. A node's text may hold spaces, and would silently fill a cell that is missing.
        if delimiter != "\t" or (role == "nodes" and fits[" "][0] != 2):
            raise
        with suppress(Ragged):
            return _grid(path, text, " ", fits[" "][0])
        raise


def _usual_width(sample: list[str], delimiter: str) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    readings = [sample]
    if delimiter == " ":  # a lone # begins a comment. So does #f00 or %, if more rows then agree.
        readings = [[re.sub(rf"(\S\s+\S+)\s+{sign}.*", r"\1", line) for line in sample] for sign in ("#\\s", "[#%]")]
    counted = (Counter(map(len, cells_of_lines(lines, delimiter))) for lines in readings)
    shares = [(width, count / counts.total()) for counts in counted for width, count in sorted(counts.items())[::-1]]
    return max(shares, key=lambda found: found[1], default=(1, 0))


def _grid(path: Path, text: str, delimiter: str, width: int) -> Grid:
    if delimiter == " ":
        text = _single_spaced(text, width)
    above, start = [], 0
    for number, line in enumerate(io.StringIO(text[:SAMPLE_CHARACTERS]), 1):
        remark = bool(re.match(REMARK, line))
        cells = cells_of(line.lstrip("#% ") if remark else line, delimiter)
        if not remark and (len(cells) == width or line.count('"') % 2):
            break
        above.append(Line(number, cells, remark or line.startswith(("#", "%"))))
        start += len(line)
    columns, rows = _parse(path, _bare(text[start:], delimiter).encode(), delimiter, width, len(above) + 1)
    for position in range(width):  # one at a time, since a large file is held in as few forms at once as can be
        columns[position] = pc.utf8_trim(columns[position], PADDING).combine_chunks()
        pa.default_memory_pool().release_unused()
    marks = decimal_mark({cell for column in columns for cell in column[:SAMPLE_LINES].to_pylist()})
    return Grid(path, columns, rows, [line for line in above if any(line.cells)], delimiter, marks)


def _single_spaced(text: str, width: int) -> str:
    """One space between cells, and no comment after the last."""
    if '"' in text:
        text = re.sub(r'("[^"\n]*")|[ \t]+', lambda match: match[1] or " ", text)
    else:
        text = text.replace("\t", " ")
        while "  " in text:
            text = text.replace("  ", " ")
    text = text.replace(" \n", "\n").replace("\n ", "\n").strip(" ")
    if " #" in text or " %" in text:
        cell = rf'(?:{QUOTED}|[^\s"]++)'
        text = re.sub(rf"(?m)^((?!{REMARK}){cell}(?: {cell}){{{width - 1}}}) [#%].*|({QUOTED})", r"\1\2", text)
    return text


def _bare(text: str, delimiter: str) -> str:
    """Without lines of comment or spaces before a quote, which Arrow would take for cells. Quoted text stays."""
    comment = r"\n[#%] .*" if delimiter in " \t" else r"\n# .*"
    if '"' not in text:
        return re.sub(comment, "\n", text)
    if not re.search(comment, text) and f"{delimiter} " not in text:
        return text
    return re.sub(rf"(?<![^\n{delimiter}]) *+({QUOTED})|{comment}", lambda match: match[1] or "\n", text)


def _parse(path: Path, data: bytes, delimiter: str, width: int, first_row: int) -> tuple[list, np.ndarray]:
    """The columns as text, and the number of each row in the file."""
    skipped, ragged = [], []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.lstrip().startswith(("#", "%", "```")) or not row.text.strip(f" \t\x1a{delimiter}"):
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
    if len(rows) and data.count(b'"') % 2 and table.columns[-1][-1].as_py().endswith("\n"):
        raise InputError(f"{path}, row {rows[-1]}: a quote opens and never closes. Close it, or remove it.")
    return table.columns, rows
