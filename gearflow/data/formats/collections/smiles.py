"""A table of molecules as SMILES. RDKit makes atoms of the nodes and bonds of the edges, and hydrogens are counted."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from gearflow.catalogue.datasets import Dataset
from gearflow.data.columns import names
from gearflow.data.columns.column import Column, Hints, Table, called, listed, stated, unmentioned, word
from gearflow.data.formats.collections.tied import without_row_numbers
from gearflow.data.formats.collections.union import RawCollection, united
from gearflow.data.formats.layouts.headers import below_header
from gearflow.data.formats.matching.newer import guesses_of
from gearflow.data.formats.opening import open_table
from gearflow.data.graph import Graph
from gearflow.errors import InputError

_NAMES_ROWS = (r"(?i:[\W_]id)$|[a-z]I[Dd]$", r"(?i:(^|[\W_])name)$|[a-z]Name$")
"""As in `Compound ID` and `drug_name`, and not in `lipid`. The first wins."""


def read(dataset: Dataset, downloads: Path, like: Graph | None) -> Graph:
    path, hints = dataset.files["graphs"], dataset.hints
    try:
        from gearflow.data.formats.collections import chemistry
    except ModuleNotFoundError as error:
        raise InputError(f'{path}: reading SMILES needs RDKit. Run: pip install "gearflow[molecules]"') from error

    def is_molecule(row: list[str]) -> bool:
        """A header may have a column C or N."""
        return any(len(cell) > 1 and chemistry.parse(cell) for cell in row) or row == ["C"]

    table = below_header(open_table(path, "graphs", hints), "graphs", {"smiles": "smiles", **hints}, is_molecule)
    smiles = _smiles(table, hints, like)
    texts = smiles.text().to_pylist()
    found = chemistry.Molecules(texts, for_splits=like is None)
    notes = [*table.notes, f"molecules are from '{smiles.name}'"]
    if found.unread:
        rows = listed(map(str, smiles.rows[found.unread])).replace("'", "")
        if hints.get("bad_smiles") != "drop" or len(found.unread) == len(texts):
            more = f" There are {len(found.unread):,} such rows: {rows}." if len(found.unread) > 1 else ""
            raise smiles.error(
                found.unread[0],
                f"is no molecule: {chemistry.fault(texts[found.unread[0]])}.{more} Mend it, or state "
                "`bad_smiles: drop` to leave such rows out.",
            )
        notes.append(f"rows left out, since they hold no molecule: {len(found.unread):,} ({rows})")
    readable = np.delete(np.arange(len(texts)), found.unread)

    ids = _ids(table, smiles, hints, like) or smiles
    others = without_row_numbers([column for column in table.columns if column not in (ids, smiles)])
    atoms, bonds = found.tables()
    membership = np.repeat(np.arange(len(readable)), found.sizes)
    source, target = bonds.pop("begin"), bonds.pop("end")

    def columns(values: dict[str, np.ndarray], owner: np.ndarray) -> list[Column]:
        return [Column(name, pa.array(each), path, smiles.rows[readable][owner]) for name, each in values.items()]

    of_atoms, of_bonds = columns(atoms, membership), columns(bonds, membership[source])
    raw = RawCollection(
        ids.take(readable),
        membership,
        source,
        target,
        [column.take(readable) for column in others],
        of_atoms,
        of_bonds,
        categorical=[column for column in (*of_atoms, *of_bonds) if column.name not in chemistry.FLAGS],
        guesses={"smiles": smiles.name, **({} if ids is smiles else {"id": ids.name})},
        notes=notes,
    )
    if parted := sum("." in texts[row] for row in readable):
        notes.append(f"salts and mixtures, each one graph with several components: {parted:,}")
    if like:
        return united(raw, hints, like)
    molecules, scaffolds = (np.unique(each, return_inverse=True)[1] for each in (found.canonical, found.scaffolds))
    if repeats := len(molecules) - int(molecules.max()) - 1:
        notes.append(f"rows that repeat a molecule, which a random split keeps on one side: {repeats:,}")
    return replace(united(raw, hints, like), molecules=molecules, scaffolds=scaffolds)


def smiles_columns(table: Table) -> list[Column]:
    """Those that are named so."""
    exactly = called(table.columns, ["smiles"])
    return [exactly] if exactly else [column for column in table.columns if "smiles" in word(column.name)]


def _smiles(table: Table, hints: Hints, like: Graph | None) -> Column:
    """A newer file may call the column otherwise, or be a bare list of molecules."""
    name = hints.get("smiles", guesses_of(like).get("smiles"))
    if name and (like is None or called(table.columns, [word(name)])):
        return stated(table.columns, "smiles", name, table.path)
    possible = smiles_columns(table) or (table.columns if table.has_header else table.columns[:1])
    if len(possible) > 1:
        raise InputError(
            f"{table.path}: state which of the columns {listed(column.name for column in possible)} holds the "
            "molecules, as `smiles`. Other graphs need `nodes` and `edges` beside `graphs`."
        )
    return possible[0]


def _ids(table: Table, smiles: Column, hints: Hints, like: Graph | None) -> Column | None:
    """The stated column, or one that is named like an id and tells all rows apart."""
    name = hints.get("id", guesses_of(like).get("id"))
    if name and (like is None or called(table.columns, [word(name)])):
        return stated(table.columns, "id", name, table.path)
    if name is False:
        return None
    free = [column for column in unmentioned(table.columns, hints) if column is not smiles and not column.is_nested]
    named = (column for pattern in _NAMES_ROWS for column in free if re.search(pattern, column.name))
    distinct = (column for column in named if len({*column.text().to_pylist()} - {""}) == len(column.rows))
    return called(table.columns, names.ID) or next(distinct, None)
