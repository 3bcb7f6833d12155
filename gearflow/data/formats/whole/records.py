"""Nodes and edges with their attributes, joined as a node table and an edge table are."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Hints, called, from_records, listed, stated, unmentioned
from gearflow.data.formats.joining import join
from gearflow.data.formats.matching.ids import unique_ids
from gearflow.errors import InputError

Node = tuple[Any, dict[str, Any]]
Edge = tuple[Any, Any, dict[str, Any]]

_LAYOUTS = {
    ("x", "y", "r", "g", "b"): ("x", "y", "z", "r", "g", "b", "size"),  # Gephi
    ("x", "y", "size", "color"): ("x", "y", "size", "color"),  # Sigma
    ("x", "y", "vx", "vy"): ("x", "y", "vx", "vy", "fx", "fy", "index"),  # D3
}
"""The attributes that a drawing program adds, under those that give it away. An x and a y alone may be data."""


def joined(
    path: Path,
    nodes: list[Node],
    edges: list[Edge],
    both_ways: Sequence[bool],
    hints: Hints,
    layout: Collection[str] = (),
    names: str = "",
) -> RawGraph:
    """`both_ways` flags the edges without a direction, and `layout` attributes are no features.

    The attribute `names` gives the ids, if each node has its own.
    """
    if not nodes or not edges:
        raise InputError(f"{path} has {len(nodes):,} nodes and {len(edges):,} edges. A graph needs some of each.")
    node_table = from_records(path, "node", {"id": [node[0] for node in nodes]}, [node[1] for node in nodes])
    ends = {"source": [edge[0] for edge in edges], "target": [edge[1] for edge in edges]}
    edge_table = from_records(path, "edge", ends, [edge[2] for edge in edges])
    raw = join(edge_table, node_table, {**hints, "id": "id", "source": "source", "target": "target"})
    raw.both_ways = np.array(both_ways) if raw.kept is None else np.array(both_ways)[raw.kept]
    raw.guesses = {key: value for key, value in raw.guesses.items() if key == "weight"}

    # Edges always refer to the file's own ids, but the results may name the nodes by an attribute.
    usual = called(raw.columns, [names]) if names and hints.get("label") != names else None
    if usual and len(set(usual.text().to_pylist()) - {""}) == len(raw.ids) and "id" not in hints:
        raw.guesses["id"] = usual.name
    ids = stated([*raw.id_columns, *raw.columns], "id", hints.get("id", raw.guesses.get("id", "id")), path)
    if ids in raw.columns:
        raw.ids = unique_ids(ids)
        raw.columns.remove(ids)
        raw.id_columns.append(ids)
    _drop_layout(raw, layout, hints)
    return raw


def _drop_layout(raw: RawGraph, layout: Collection[str], hints: Hints) -> None:
    present = {column.name for column in [*raw.id_columns, *raw.columns]}
    layout = {*layout, *(name for signs, added in _LAYOUTS.items() if present.issuperset(signs) for name in added)}
    if dropped := unmentioned([column for column in raw.columns if column.name in layout], hints):
        raw.columns = [column for column in raw.columns if column not in dropped]
        raw.notes.append(f"columns left out as describing a drawing: {listed(column.name for column in dropped)}")


def with_unit_weights(edges: list[Edge]) -> list[Edge]:
    """Where only some edges state a weight, the others have 1."""
    if any("weight" in data for _, _, data in edges):
        return [(source, target, {"weight": 1} | data) for source, target, data in edges]
    return edges
