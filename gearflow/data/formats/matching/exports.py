"""What Neo4j and Cytoscape mean by the columns that they export."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Column, Hints, Table, called, first, listed, unmentioned
from gearflow.data.formats.matching.ids import all_match

_ENDS = (r"(.*:START_ID(\(.*\))?|_start)", r"(.*:END_ID(\(.*\))?|_end)")
_INTERACTION = r"^.+ \([^()]*\) .+$"


def _marked(table: Table, pattern: str) -> Column | None:
    return next((column for column in table.columns if re.fullmatch(pattern, column.name, re.IGNORECASE)), None)


def marked_id(nodes: Table) -> Column | None:
    """Neo4j's `:ID`, or APOC's `_id`, which its `_labels` tell from that of other databases."""
    return _marked(nodes, r".*:ID(\(.*\))?") or (_marked(nodes, "_labels") and _marked(nodes, "_id"))


def marked_ends(edges: Table) -> list[Column]:
    ends = [column for pattern in _ENDS if (column := _marked(edges, pattern))]
    return ends if len(ends) == 2 else []


def id_space(column: Column) -> str | None:
    """The `Person` of `:ID(Person)`. Neo4j numbers each space apart."""
    match = re.search(r":(?:START_|END_)?ID\((.*)\)$", column.name, re.IGNORECASE)
    return match[1] if match else None


def own_part(table: Table, role: str) -> Table:
    """The nodes or the edges of APOC's one table, where each has rows and columns of its own."""
    ids, ends = _marked(table, "_id"), marked_ends(table)
    if not ids or not ends or (start := table.columns.index(ends[0])) < table.columns.index(ids):
        return table
    is_node = np.asarray(pc.equal(ends[0].text(), ""))
    if not is_node.any():
        return table
    if role == "nodes":
        return replace(table, columns=table.columns[:start]).without(~is_node, "edges")
    return replace(table, columns=table.columns[start:]).without(is_node, "nodes")


def with_ends_from_names(edges: Table) -> Table:
    """Cytoscape's edge table has its ends only in names such as `A (binds) B`."""
    if called(edges.columns, ["source"]) and called(edges.columns, ["target"]):
        return edges
    column = called(edges.columns, ("sharedname", "name"))
    if column is None or column.is_nested or not all_match(column.text()[:1], _INTERACTION):
        return edges
    kinds = called(edges.columns, ("sharedinteraction", "interaction"))
    if kinds is None and not called(edges.columns, ["suid"]) and len(edges.columns) > 2:
        return edges
    pairs = []
    interactions = kinds.text().to_pylist() if kinds else [""] * len(edges)
    for name, kind in zip(column.text().to_pylist(), interactions, strict=True):
        # A node's name may have brackets of its own.
        pairs.append(name.split(f" ({kind}) ") if f" ({kind}) " in name else re.split(r" \([^()]*\) ", name))
    if (position := first([len(pair) != 2 for pair in pairs])) is not None:
        raise column.error(position, "does not name an edge's two ends, as 'A (binds) B' does. Mend it.")
    ends = [
        replace(column, name=name, values=pa.array(cells, pa.string()), number=None)
        for name, cells in zip(("source", "target"), zip(*pairs, strict=True), strict=True)
    ]
    return replace(edges, columns=ends + edges.columns, notes=[*edges.notes, f"ends are read from '{column.name}'"])


def without_bookkeeping(raw: RawGraph, hints: Hints) -> RawGraph:
    """The graph less the columns that a program keeps for itself, unless the spec names them."""
    from_cytoscape = called([*raw.id_columns, *raw.columns], ["suid"]) is not None

    def is_bookkeeping(column: Column) -> bool:
        if column.name.endswith(":LABEL") or column.name == "_labels":
            return not column.is_nested and len(set(column.text().unique().to_pylist()) - {""}) < 2
        return column.name.endswith(":IGNORE") or (
            from_cytoscape and column.name in ("SUID", "selected", "shared name")
        )

    dropped = unmentioned(list(filter(is_bookkeeping, raw.columns)), hints)
    if not dropped:
        return raw
    note = f"columns left out as the exporting program's own: {listed(column.name for column in dropped)}"
    return replace(raw, columns=[c for c in raw.columns if c not in dropped], notes=[*raw.notes, note])
