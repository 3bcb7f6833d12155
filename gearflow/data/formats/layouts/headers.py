"""What the spec says of a file's header."""

from collections.abc import Callable, Mapping
from pathlib import Path

from gearflow.catalogue.report_keys import listed
from gearflow.data.columns.column import Hints, Table
from gearflow.data.formats.grid import Grid
from gearflow.errors import InputError

_NAMING = ("id", "label", "source", "target", "weight", "graph_id", "smiles")


def stated_header(hints: Hints, role: str) -> bool | None:
    header = hints.get("header")
    return header.get(role) if isinstance(header, Mapping) else header


def with_header(hints: Hints, role: str, header: bool) -> Hints:
    """The hints, with a header stated for a file that had no such statement."""
    return {**hints, "header": {**hints.get("header", {}), role: header}}


def header_doubt(path: Path, role: str, problem: str) -> InputError:
    return InputError(
        f"{path}: {problem}. State `header: {{{role}: true}}` to skip that line, or `header: {{{role}: false}}` if it "
        "is data."
    )


def below_header(cells: Grid | Table, role: str, hints: Hints, is_data: Callable[[list[str]], bool]) -> Table:
    if isinstance(cells, Table):
        return cells
    stated_names = [str(name) for key in _NAMING for name in listed(hints.get(key)) if name]
    return cells.table(stated_header(hints, role), stated_names, is_data)
