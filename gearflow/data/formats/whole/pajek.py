"""Pajek's networks and projects.

NetworkX reads `*Edgeslist` as weighted pairs and merges vertices that share a name, so the sections are read here.
"""

import re
from pathlib import Path
from typing import Any

from gearflow.data.columns.assemble import RawGraph
from gearflow.data.columns.column import Hints, shown
from gearflow.data.formats.opening import open_rows
from gearflow.data.formats.whole.records import Edge, joined, with_unit_weights
from gearflow.errors import InputError

_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_DRAWING = ("ic", "bc", "bw", "lc", "la", "lr", "lphi", "fos", "font", "phi", "r", "q", "s_size", "x_fact", "y_fact")
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")


def read_pajek(path: Path, hints: Hints) -> RawGraph:
    cells, rows, _ = open_rows(path, hints, " ")
    lines = [(row, line) for row, line in zip(rows, cells.to_pylist(), strict=True) if line and line[0][0] != "%"]
    nodes: dict[str, dict[str, Any]] = {}
    edges: list[Edge] = []
    both_ways: list[bool] = []
    section, title, position = "", "", 0

    def fault(problem: str) -> InputError:
        return InputError(f"{path}, row {row}: {shown(' '.join(line))} {problem}")

    for row, line in lines:  # noqa: B007
        head, position = line[0].lower(), position + 1
        if head == "*vertices" and section in ("*partition", "*vector"):
            position = 0
        elif head.startswith("*"):
            section, title, position = head, " ".join(line[1:]) or head[1:], 0
            if head == "*vertices":
                if nodes:
                    raise fault("begins a second network. Save one network in a file of its own.")
                if not re.fullmatch(r"[0-9]{1,9}", "".join(line[1:2])) or int(line[1]) > len(lines):
                    raise fault("does not state a number of vertices that the file describes. Mend it.")
                nodes = {str(number): {} for number in range(1, int(line[1]) + 1)}
            elif head not in ("*network", "*partition", "*vector", *_EDGE_SECTIONS):
                raise fault("is a section that is not read. Remove it.")
        elif section == "*vertices":
            if nodes.get(head) != {}:
                raise fault(f"is not a new vertex from 1 to {len(nodes):,}. Mend its number.")
            nodes[head] = _vertex(line[1:])
        elif section in ("*partition", "*vector"):
            if str(position) not in nodes or len(line) > 1:
                raise fault(f"is not one value for one of the {len(nodes):,} vertices. Mend the section.")
            nodes[str(position)][title] = line[0]
        elif section == "*matrix":
            if len(line) != len(nodes):
                raise fault(f"is not a row of {len(nodes):,} numbers. Mend it, or save the network as edges.")
            edges += [(position, end, {"weight": cell}) for end, cell in enumerate(line, 1) if cell.strip("0.")]
        elif section in ("*arcslist", "*edgeslist"):
            edges += [(head, end, {}) for end in line[1:]]
        elif section in ("*arcs", "*edges") and len(line) > 1:
            edges.append((head, line[1], {"weight": line[2]} if line[2:] and _NUMBER.fullmatch(line[2]) else {}))
        else:
            raise fault("is neither a vertex under *Vertices nor an edge under *Edges. Check that the file is Pajek's.")
        both_ways += [section.startswith("*edges")] * (len(edges) - len(both_ways))
    return joined(path, list(nodes.items()), with_unit_weights(edges), both_ways, hints, ("shape", *_DRAWING), "name")


def _vertex(cells: list[str]) -> dict[str, Any]:
    """A name, perhaps coordinates and a shape, and then pairs of an attribute and its value."""
    data, rest = {"name": "".join(cells[:1])}, cells[1:]
    while rest and _NUMBER.fullmatch(rest[0]):
        rest = rest[1:]
    if rest and (rest[0].lower() in _SHAPES or len(rest) % 2):
        data["shape"], rest = rest[0], rest[1:]
    return data | dict(zip(rest[::2], rest[1::2], strict=False))
