"""Text cut into cells by Arrow. Here it is only told the delimiter, and what is a title or a comment.

The delimiter " " stands for any run of spaces and tabs, as edge lists have them. No CSV library reads those.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gearflow.data.columns.column import Column, Table, distinct_names, first, shown
from gearflow.data.columns.numbers import decimal_mark
from gearflow.data.formats.grid import Grid, Line, Ragged
from gearflow.errors import InputError

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2**23
_PADDING = " \t\xa0\0\ufeff\u200b"
_DELIMITERS = "\t;,|"  # of two that fit equally well the earlier wins: commas may be decimal marks
_REMARK = r"(?:[#%]+(?: |$)|##|%%|```|sep=.$)"  # `#python,12` is none: that may be an id
_QUOTED = r'(?:"[^"]*+")++'
_NETWORKX = re.compile(r"[^\s,;|]+([ \t,;|])[ \t]*[^\s,;|]+[ \t,;|]+\{(?:'.*)?\}")


class Rows(NamedTuple):
    """A list of cells for each line, and the line's number in the file."""

    cells: pa.ListArray
    rows: np.ndarray
    delimiter: str


def read_rows(text: str, delimiter: str | None = None) -> Rows:
    """Lines of any length, less comments and empty cells. An empty line is an empty list."""
    if delimiter is None:
        sample = [re.sub(r"\s[#%]+\s.*", "", line) for line in _sample(text)]
        spaced = sum(len(line.split()) > 1 for line in sample)
        delimiter = next((d for d in _DELIMITERS if 2 * sum(d in line for line in sample) > spaced), " ")
    pieces = list(_lines(text or "\n"))
    cells = pa.concat_arrays([_filled_cells(lines, delimiter) for lines, _ in pieces])
    return Rows(cells, np.concatenate([rows for _, rows in pieces]), delimiter)


def _filled_cells(lines: pa.Array, delimiter: str) -> pa.ListArray:
    lines = pc.replace_substring_regex(lines, r'(^|\s+)[#%]+\s[^"]*$', "")
    if pc.match_substring(lines, '"').true_count:
        cells = pa.array([_cells(line, delimiter) for line in lines.to_pylist()], pa.list_(pa.string()))
    else:
        cells = _split(lines, delimiter)
    values = pc.utf8_trim(cells.flatten(), _PADDING)
    filled = np.asarray(pc.not_equal(values, ""))
    offsets = np.r_[np.int32(0), filled.cumsum(dtype=np.int32)][cells.offsets]
    return pa.ListArray.from_arrays(offsets, values.filter(filled))


def read_delimited(path: Path, text: str, role: str) -> Grid | Table:
    if role == "edges" and " #" in text:  # after two numbers it cannot be part of an id
        text = re.sub(r"(?m)^( *+\d++(?:[ \t,;|]++[-+.\de]++)++) ++#+ .*", r"\1", text)
    sample = _sample(text)
    if role == "edges" and "{'" in text and (found := [_NETWORKX.match(line) for line in sample]) and all(found):
        return _with_attributes(path, text, found[0][1] if found[0] else " ")
    fits = {delimiter: _usual_width(sample, delimiter) for delimiter in f"{_DELIMITERS} "}
    share = {delimiter: share if width > 1 else 0 for delimiter, (width, share) in fits.items()}
    delimiter = max(_DELIMITERS, key=share.__getitem__)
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


def _sample(text: str) -> list[str]:
    """The first rows, without remarks, and with a word in place of each quoted cell."""
    head = "".join(islice(io.StringIO(text[:SAMPLE_CHARACTERS]), SAMPLE_LINES))
    head = re.sub(rf"(?m)^{_REMARK}.*|(?<![^\s,;|])({_QUOTED})", lambda match: "quoted" if match[1] else "", head)
    return [line for line in head.split("\n") if line.strip()]


def _records(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    spaced = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    return [row for row in csv.reader(spaced, delimiter=delimiter, skipinitialspace=True) if "".join(row).strip()]


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for row in _records([line], delimiter) for cell in row]


def _usual_width(sample: list[str], delimiter: str) -> tuple[int, float]:
    """The commonest number of cells, and the share of rows that have it."""
    readings = [sample]
    if delimiter == " ":  # a lone # begins a comment. So does #f00 or %, if more rows then agree.
        readings = [[re.sub(rf"(\S\s+\S+)\s+{sign}.*", r"\1", line) for line in sample] for sign in ("#\\s", "[#%]")]
    counted = (Counter(map(len, _records(lines, delimiter))) for lines in readings)
    shares = [(width, count / counts.total()) for counts in counted for width, count in sorted(counts.items())[::-1]]
    return max(shares, key=lambda found: found[1], default=(1, 0))


def _grid(path: Path, text: str, delimiter: str, width: int) -> Grid:
    if delimiter == " ":
        text = _single_spaced(text, width)
    above, start = [], 0
    for number, line in enumerate(io.StringIO(text[:SAMPLE_CHARACTERS]), 1):
        remark = bool(re.match(_REMARK, line))
        cells = _cells(line.lstrip("#% ") if remark else line, delimiter)
        if not remark and (len(cells) == width or line.count('"') % 2):
            break
        above.append(Line(number, cells, remark or line.startswith(("#", "%"))))
        start += len(line)
    columns, rows = _parse(path, _bare(text[start:], delimiter).encode(), delimiter, width, len(above) + 1)
    for position in range(width):  # one at a time, since a large file is held in as few forms at once as can be
        columns[position] = pc.utf8_trim(columns[position], _PADDING).combine_chunks()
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
        cell = rf'(?:{_QUOTED}|[^\s"]++)'
        text = re.sub(rf"(?m)^((?!{_REMARK}){cell}(?: {cell}){{{width - 1}}}) [#%].*|({_QUOTED})", r"\1\2", text)
    return text


def _bare(text: str, delimiter: str) -> str:
    """Without lines of comment or spaces before a quote, which Arrow would take for cells. Quoted text stays."""
    comment = r"\n[#%] .*" if delimiter in " \t" else r"\n# .*"
    if '"' not in text:
        return re.sub(comment, "\n", text)
    if not re.search(comment, text) and f"{delimiter} " not in text:
        return text
    return re.sub(rf"(?<![^\n{delimiter}]) *+({_QUOTED})|{comment}", lambda match: match[1] or "\n", text)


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


def _lines(text: str) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """The lines that are no remarks, and their numbers. They come in pieces, which saves memory."""
    start, row = 0, 1
    while start < len(text):
        stop = text.find("\n", start + SAMPLE_CHARACTERS) + 1 or len(text)
        lines = pc.utf8_trim(pc.split_pattern([text[start:stop].removesuffix("\n")], "\n").flatten(), _PADDING)
        kept = pc.invert(pc.match_substring_regex(lines, f"^{_REMARK}"))
        yield lines.filter(kept), np.flatnonzero(kept).astype(np.int32) + row
        start, row = stop, row + len(lines)


def _split(lines: pa.Array, delimiter: str, most: int | None = None) -> pa.ListArray:
    if delimiter == " ":
        return pc.ascii_split_whitespace(lines, max_splits=most)
    return pc.split_pattern(lines, delimiter, max_splits=most)


def _with_attributes(path: Path, text: str, delimiter: str) -> Table:
    """NetworkX's lines, such as `0 1 {'weight': 2}`. The values are matched as text, and never evaluated."""
    keys = re.findall(r"'(\w+)': ", text[: 2**16])
    defaults = dict.fromkeys(keys, "") | ({"weight": "1"} if "'weight': " in text else {})
    pieces, numbers = [], []
    for lines, rows in _lines(text):
        filled = np.asarray(pc.not_equal(lines, ""))
        lines, rows = lines.filter(filled), rows[filled]
        cells = _split(lines, delimiter.replace("\t", " "), most=2)
        whole = pc.and_(pc.equal(pc.list_value_length(cells), 3), pc.match_substring(lines, "}"))
        if (at := first(pc.invert(whole))) is not None:
            raise InputError(f"{path}, row {rows[at]}: {shown(lines[at])} is not two ids and {{...}}. Mend it.")
        piece = [pc.utf8_trim(pc.list_element(cells, at), _PADDING) for at in (0, 1)]
        data = pc.list_element(cells, 2).dictionary_encode()
        for key, default in defaults.items():
            found = pc.extract_regex(data.dictionary, rf"'{key}': (?:np\.\w+\()?'?(?P<value>[^,')}}]*)")
            piece.append(pc.struct_field(found, "value").fill_null(default).take(data.indices))
        pieces.append(piece)
        numbers.append(rows)
    names, rows = distinct_names(["", "", *defaults]), np.concatenate(numbers)
    columns = [
        Column(name, pa.concat_arrays([piece[at] for piece in pieces]), path, rows, decimal=".", number=at + 1)
        for at, name in enumerate(names)
    ]
    return Table(path, columns, has_header=False)
