"""JSON with a list of nodes and a list of edges, as NetworkX, D3, Sigma and Cytoscape write it."""

import json
from pathlib import Path
from typing import Any

from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Hints, shown
from gearflow.data.formats.opening import read_text, reading
from gearflow.data.formats.whole.records import joined, with_unit_weights
from gearflow.errors import InputError


def read_node_link(path: Path, hints: Hints) -> RawGraph:
    """Read as plain JSON, since NetworkX would merge repeated ids and invent the nodes that an edge names."""
    with reading(path, "JSON"):
        document = json.loads(read_text(path, hints))
    nodes, links = _entries(path, document)
    ends = [[link.pop(end, None) for end in ("source", "target")] for link in links]
    key = next((key for key in ("id", "key", "name") if any(key in node for node in nodes)), "")
    ids = [node.pop(key, None) if key else position for position, node in enumerate(nodes)]
    known = {str(own) for own in ids}
    can_count = key == "name" or not any(own.lstrip("-").isdigit() for own in known)
    if can_count and any(str(end) not in known for pair in ends for end in pair):  # older files give positions
        ends = [[ids[end] if type(end) is int and 0 <= end < len(ids) else end for end in pair] for pair in ends]
    for name in ("name", "value", "label"):  # NetworkX repeats the id under these
        if all(name in node and str(node[name]) == str(own) for node, own in zip(nodes, ids, strict=True)):
            for node in nodes:
                del node[name]
    edges = with_unit_weights([(source, target, link) for (source, target), link in zip(ends, links, strict=True)])
    names = "name" if any("SUID" in node for node in nodes) else ""
    return joined(
        path, list(zip(ids, nodes, strict=True)), edges, _both_ways(document, links), hints, ["shared_name"], names
    )


def _both_ways(document: Any, links: list[dict[str, Any]]) -> list[bool]:
    """NetworkX says so for the graph, and Sigma's graphology for the graph or for an edge."""
    top = document if isinstance(document, dict) else {}
    options = top["options"] if isinstance(top.get("options"), dict) else {}
    all_of_them = top.get("directed") is False or options.get("type") == "undirected"
    return [all_of_them or link.get("undirected") is True for link in links]


def _entries(path: Path, document: Any) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    parts = document.get("elements", document) if isinstance(document, dict) else document
    if isinstance(parts, list) and all(isinstance(entry, dict) and "data" in entry for entry in parts):
        entries = [_flat(entry) for entry in parts]
        return [entry for entry in entries if "source" not in entry], [entry for entry in entries if "source" in entry]
    found: list[Any] = (
        [parts.get("nodes"), parts.get("links", parts.get("edges"))] if isinstance(parts, dict) else [None, None]
    )
    if not all(isinstance(entries, list) for entries in found):
        raise InputError(
            f'{path} is not a whole graph, which has "nodes" and "links". Give tables as `edges` and `nodes`.'
        )
    for unit, entries in zip(("node", "edge"), found, strict=True):
        for number, entry in enumerate(entries, 1):
            if not isinstance(entry, dict):
                example = '{"id": "a"}' if unit == "node" else '{"source": "a", "target": "b"}'
                raise InputError(f"{path}, {unit} {number}: {shown(entry)} is not an object such as {example}.")
    return [_flat(node) for node in found[0]], [_flat(link) for link in found[1]]


def _flat(entry: dict[str, Any]) -> dict[str, Any]:
    """Cytoscape keeps all but the drawing under `data`, and Sigma keeps the user's own under `attributes`."""
    if isinstance(entry.get("data"), dict) and entry["data"].keys() & {"id", "source"}:
        return dict(entry["data"])
    inner = [entry[key] for key in ("attributes", "data", "properties") if isinstance(entry.get(key), dict)]
    plain = {name: value for name, value in entry.items() if not isinstance(value, dict)}
    # A D3 simulation puts the nodes themselves at an edge's ends.
    plain |= {end: entry[end].get("id") for end in ("source", "target") if isinstance(entry.get(end), dict)}
    return {name: value for part in (*inner, plain) for name, value in part.items()}
