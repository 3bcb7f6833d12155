"""A text file as lines of any length: lists of neighbours, rows of an array, and NetworkX's edges.

The delimiter " " stands for any run of spaces and tabs.
"""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gearflow.data.columns.column import Column, Table, distinct_names, first, shown
from gearflow.errors import InputError

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2**23
PADDING = " \t\xa0\0\ufeff\u200b"
DELIMITERS = "\t;,|"  # of two that fit equally well the earlier wins: commas may be decimal marks
REMARK = r"(?:[#%]+(?: |$)|##|%%|```|sep=.$)"  # `#python,12` is none: that may be an id
QUOTED = r'(?:"[^"]*+")++'
_NETWORKX = re.compile(r"[^\s,;|]+([ \t,;|])[ \t]*[^\s,;|]+[ \t,;|]+\{(?:'.*)?\}")

_DEGREE = re.compile(r"([^{}\t]+)[ \t,;|](\d{1,9})")
_NEIGHBOUR = re.compile(r"([^{}\t]+)[ \t,;|](\{(?:'.*)?\})")


class Rows(NamedTuple):
    """A list of cells for each line, and the line's number in the file."""

    cells: pa.ListArray
    rows: np.ndarray
    delimiter: str


def read_rows(text: str, delimiter: str | None = None) -> Rows:
    """Lines of any length, less comments and empty cells. An empty line is an empty list."""
    if delimiter is None:
        sample = [re.sub(r"\s[#%]+\s.*", "", line) for line in first_rows(text)]
        spaced = sum(len(line.split()) > 1 for line in sample)
        delimiter = next((d for d in DELIMITERS if 2 * sum(d in line for line in sample) > spaced), " ")
    pieces = list(_lines(text or "\n"))
    cells = pa.concat_arrays([_filled_cells(lines, delimiter) for lines, _ in pieces])
    return Rows(cells, np.concatenate([rows for _, rows in pieces]), delimiter)


def _filled_cells(lines: pa.Array, delimiter: str) -> pa.ListArray:
    lines = pc.replace_substring_regex(lines, r'(^|\s+)[#%]+\s[^"]*$', "")
    if pc.match_substring(lines, '"').true_count:
        cells = pa.array([cells_of(line, delimiter) for line in lines.to_pylist()], pa.list_(pa.string()))
    else:
        cells = _split(lines, delimiter)
    values = pc.utf8_trim(cells.flatten(), PADDING)
    filled = np.asarray(pc.not_equal(values, ""))
    offsets = np.r_[np.int32(0), filled.cumsum(dtype=np.int32)][cells.offsets]
    return pa.ListArray.from_arrays(offsets, values.filter(filled))


def first_rows(text: str) -> list[str]:
    """The first rows, without remarks, and with a word in place of each quoted cell."""
    head = "".join(islice(io.StringIO(text[:SAMPLE_CHARACTERS]), SAMPLE_LINES))
    head = re.sub(rf"(?m)^{REMARK}.*|(?<![^\s,;|])({QUOTED})", lambda match: "quoted" if match[1] else "", head)
    return [line for line in head.split("\n") if line.strip()]


def cells_of_lines(lines: Iterable[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(2**31 - 1)
    spaced = (line.replace("\t", " ").strip() for line in lines) if delimiter == " " else lines
    return [row for row in csv.reader(spaced, delimiter=delimiter, skipinitialspace=True) if "".join(row).strip()]


def cells_of(line: str, delimiter: str) -> list[str]:
    return [cell.strip() for row in cells_of_lines([line], delimiter) for cell in row]


def _lines(text: str) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """The lines that are no remarks, and their numbers. They come in pieces, which saves memory."""
    start, row = 0, 1
    while start < len(text):
        stop = text.find("\n", start + SAMPLE_CHARACTERS) + 1 or len(text)
        lines = pc.utf8_trim(pc.split_pattern([text[start:stop].removesuffix("\n")], "\n").flatten(), PADDING)
        kept = pc.invert(pc.match_substring_regex(lines, f"^{REMARK}"))
        yield lines.filter(kept), np.flatnonzero(kept).astype(np.int32) + row
        start, row = stop, row + len(lines)


def _split(lines: pa.Array, delimiter: str, most: int | None = None) -> pa.ListArray:
    if delimiter == " ":
        return pc.ascii_split_whitespace(lines, max_splits=most)
    return pc.split_pattern(lines, delimiter, max_splits=most)


def from_multiline_lists(path: Path, text: str) -> Table | None:
    """If the text is NetworkX's multiline adjlist: `node 2`, and then two lines such as `neighbour {}`."""
    top = [line for line in first_rows(text[:100_000]) if not line.startswith("#")]
    if not any(map(_NEIGHBOUR.fullmatch, top)) or not _DEGREE.fullmatch(top[0]):
        return None
    edges, node, left = [], "", 0
    for line in text.split("\n"):
        edges.append("")
        if not line.strip() or (line.startswith("#") and not left):
            continue
        if (match := (_NEIGHBOUR if left else _DEGREE).fullmatch(line)) is None:
            break
        if left:
            edges[-1], left = f"{node}\t{match[1]}\t{match[2]}", left - 1
        else:
            node, left = match[1], int(match[2])
    else:
        if not left:
            return _with_attributes(path, "\n".join(edges), "\t")
    raise InputError(
        f"{path}, row {len(edges)}: in NetworkX's multiline adjlist, a node and its number of neighbours come before "
        "a line for each of them. That does not hold here, so export it again."
    )


def networkx_edges(path: Path, text: str) -> Table | None:
    """If the lines are such as `0 1 {'weight': 2}`. The values are matched as text, and never evaluated."""
    matches = [_NETWORKX.match(line) for line in first_rows(text)] if "{'" in text else []
    if not matches or not all(matches):
        return None
    return _with_attributes(path, text, matches[0][1].replace("\t", " ") if matches[0] else " ")


def _with_attributes(path: Path, text: str, delimiter: str) -> Table:
    keys = re.findall(r"'(\w+)': ", text[: 2**16])
    defaults = dict.fromkeys(keys, "") | ({"weight": "1"} if "'weight': " in text else {})
    pieces, numbers = [], []
    for lines, rows in _lines(text):
        filled = np.asarray(pc.not_equal(lines, ""))
        lines, rows = lines.filter(filled), rows[filled]
        cells = _split(lines, delimiter, most=2)
        whole = pc.and_(pc.equal(pc.list_value_length(cells), 3), pc.match_substring(lines, "}"))
        if (at := first(pc.invert(whole))) is not None:
            raise InputError(f"{path}, row {rows[at]}: {shown(lines[at])} is not two ids and {{...}}. Mend it.")
        piece = [pc.utf8_trim(pc.list_element(cells, at), PADDING) for at in (0, 1)]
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
