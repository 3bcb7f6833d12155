"""The entries under `datasets`: a built-in graph's name, or the user's own files and what is stated about them."""

import codecs
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gearflow.catalogue.datasets import BUILTIN, Dataset, stated_label_type
from gearflow.catalogue.kinds import PYG_CLASS, Anything, Choice, Flag, Invalid, Kind, Number, record
from gearflow.catalogue.options import OPTIONS
from gearflow.catalogue.tu_layout import is_tu, tu_files
from gearflow.common.suggestions import file_fault, suggest
from gearflow.common.text import short_path
from gearflow.errors import InputError
from gearflow.spec.parsing.inherit import read_layers
from gearflow.spec.parsing.names import read_name
from gearflow.spec.parsing.node import Node
from gearflow.spec.parsing.problems import Problems

FILES = {
    "edges": "The table of edges.",
    "nodes": "The table of nodes, with their labels and any feature columns.",
    "features": "Features in a file of their own.",
    "file": "One file that holds the whole graph, in place of the three above.",
    "tu": "A collection of graphs in the TU format: a folder or a .zip.",
    "graphs": "A table with a row for each graph of a collection: beside `nodes` and `edges`, or alone for molecules.",
    "folds": "Fixed folds in a JSON file, which become the dataset's own split.",
}
TABLES = ("edges", "nodes", "features", "graphs")
SCALAR = {"type": ["string", "number", "boolean"]}


@dataclass(frozen=True)
class Hint:
    """A key that states what would otherwise be guessed."""

    read: Callable[[Node], Any]
    schema: Mapping[str, Any]
    help: str


def _column(node: Node) -> str:
    if isinstance(node.value, list | dict) or node.value is None:
        raise Invalid(f"must be a column's name or number, not {node.shown}.")
    return node.text


def _columns(node: Node) -> str | list[str] | bool:
    if not isinstance(node.value, list):
        return False if node.value is False else _column(node)
    if not (names := list(dict.fromkeys(_texts(node)))):
        raise Invalid("must name at least one column.")
    return names if len(names) > 1 else names[0]


def _column_or_none(node: Node) -> str | bool:
    return False if node.value is False or (node.value is None and node.text) else _column(node)


def _texts(node: Node) -> list[str]:
    """As they were typed, since `007` is not `7`."""
    items = node.value if isinstance(node.value, list) else [node]
    if any(isinstance(item.value, list | dict) for item in items):
        raise Invalid("must be a plain list, as in `[a, b]`.")
    return [item.text for item in items]


def _encoding(node: Node) -> str:
    try:
        codecs.lookup(node.text)
        "".encode(node.text)  # refuses codecs that are not for text, such as `hex`
    except (LookupError, ValueError):
        raise Invalid(f"must be an encoding such as utf-8, utf-16 or cp1252, not {node.shown}.") from None
    return node.text


def _header(node: Node) -> bool | dict[str, bool]:
    if not isinstance(node.value, dict):
        return Flag().check(node.plain())
    return {Choice(TABLES).check(table): Flag().check(flag) for table, flag in node.plain().items()}


def _arguments(node: Node) -> dict[str, Any]:
    if not isinstance(node.value, dict):
        raise Invalid("must be `key: value` pairs, as in `{name: Photo}`.")
    return Anything().check(node.plain())


def _class_name(node: Node) -> str:
    if not node.text.isidentifier():
        raise Invalid(f"must be the name of a class in `torch_geometric.datasets`, not {node.shown}.")
    return node.text


def _of_kind(kind: Kind, help: str) -> Hint:
    return Hint(lambda node: kind.check(node.plain()), kind.schema(), help)


_LIST = {"anyOf": [SCALAR, {"type": "array", "items": SCALAR}]}
_HEADER = {"anyOf": [Flag().schema(), record(dict.fromkeys(TABLES, Flag().schema()), [])]}
HINTS = {
    "id": Hint(
        _column_or_none, SCALAR, "The column of node ids, by name or by its number from 1, or `false` for none."
    ),
    "label": Hint(
        _columns, _LIST, "The column of labels, a list of columns of 0 and 1 with a label each, or `false` for links."
    ),
    "graph_id": Hint(_column, SCALAR, "The column that ties nodes and edges to the rows of `graphs`."),
    "smiles": Hint(_column, SCALAR, "The column of `graphs` that holds molecules, in place of nodes and edges."),
    "bad_smiles": _of_kind(Choice(("refuse", "drop")), "What to do with a row that holds no molecule."),
    "source": Hint(_column, SCALAR, "The column where an edge starts."),
    "target": Hint(_column, SCALAR, "The column where an edge ends."),
    "weight": Hint(_column_or_none, SCALAR, "The column of edge weights, or `false` to ignore weights."),
    "ignore": Hint(_texts, _LIST, "Columns that are not features."),
    "keep": Hint(_texts, _LIST, "Columns to use as features although they look like a leak, or are of `graphs`."),
    "categorical": Hint(_texts, _LIST, "Columns whose numbers are categories."),
    "text": Hint(_texts, _LIST, "Columns of free text."),
    "positive": Hint(
        _column, SCALAR, "Of two classes, the one to find. Without it, the rarer among the training nodes."
    ),
    "label_type": _of_kind(Choice(("class", "multi", "number")), "What the labels are: a class, several, or a number."),
    "label_scale": _of_kind(Choice(("log", "log1p")), "Learn and score a number's ln(x), or its ln(1 + x)."),
    "without_labels": _of_kind(Choice(("none", "unknown")), "Of several labels, what a row without any means."),
    "na": Hint(_texts, _LIST, "Cell values that mean a missing feature."),
    "unlabelled": Hint(_texts, _LIST, "Label values that mean an unknown label."),
    "decimal": _of_kind(Choice((".", ",")), "The decimal mark, in quotes."),
    "dates": _of_kind(Choice(("day-first", "month-first")), "How to read a date such as 01/02/2024."),
    "encoding": Hint(_encoding, {"type": "string"}, "The text files' encoding."),
    "header": Hint(_header, _HEADER, "Whether tables have a header: for all, or as in `{edges: false}`."),
    "feature_rows": _of_kind(Choice(("table", "id")), "Whether feature rows follow the node table, or the ids."),
    "feature_layout": _of_kind(Choice(("ids", "rows", "triples", "pairs")), "How a text file lays out the features."),
    "features_from": _of_kind(Number(0, 1, whole=True), "The number of the first feature in triples and pairs."),
    "layout": _of_kind(Choice(("table", "rows", "matrix", "neighbours", "sif")), "How the edges are laid out."),
    "matrix_rows": _of_kind(Choice(("table", "id")), "Whether an adjacency matrix follows the node table, or the ids."),
    "numbering": _of_kind(Choice(("ids", "from-0", "from-1")), "Whether edges hold ids, or count the nodes' rows."),
    "second_kind": Hint(_column_or_none, SCALAR, "The end whose ids are of another kind than the nodes', or `false`."),
    "unknown_ids": _of_kind(Choice(("refuse", "add", "drop")), "What to do with an edge to an id that no node has."),
    "pyg": Hint(_class_name, {"type": "string", "pattern": PYG_CLASS}, "A PyG dataset class, in place of files."),
    "arguments": Hint(_arguments, {"type": "object"}, "That class's arguments, without `root`."),
}
KEYS = ("name", *FILES, *HINTS)
_OF_ONE_GRAPH = (
    *("features", "feature_rows", "feature_layout", "features_from", "weight", "layout", "matrix_rows"),
    *("numbering", "second_kind", "unknown_ids"),
)


def written_names(node: Node) -> list[str]:
    """The names under `datasets`, whether or not their entries are sound."""
    items = node.value if isinstance(node.value, list) else [node]
    names = [item.value.get("name", item) if isinstance(item.value, dict) else item for item in items]
    return [name.text for name in names if name.text]


def data_files(spec: Path, datasets: Collection[str] | None, scale: str) -> list[Path]:
    """The files that a spec's datasets name, with links not followed. They need not exist, nor the spec be sound."""
    problems = Problems()
    listed = read_layers(spec.resolve(), problems).merged(scale).get("datasets")
    files = []
    for item in problems.items(listed, "`datasets`") if listed else []:
        if isinstance(item.value, dict) and (datasets is None or set(written_names(item)) & set(datasets)):
            for role, node in item.value.items():
                if role in FILES and (text := problems.text(node, f"`{role}`")):
                    files.append(Path.home() / text[2:] if text.startswith("~/") else node.place.file.parent / text)
    return files


def read_datasets(node: Node, wanted: Callable[[str], bool], problems: Problems) -> dict[str, Dataset]:
    """Files are looked for only where the dataset is `wanted`."""
    datasets: dict[str, Dataset] = {}
    for item in problems.items(node, "`datasets`"):
        dataset = _own(item, wanted, problems) if isinstance(item.value, dict) else _built_in(item, problems)
        # Names become file names, and some file systems ignore letter case.
        if dataset and dataset.name.casefold() in map(str.casefold, datasets):
            problems.add(item, f"two datasets are called `{dataset.name}`. Remove or rename one.")
        elif dataset:
            datasets[dataset.name] = dataset
    return datasets


def _built_in(node: Node, problems: Problems) -> Dataset | None:
    name = problems.text(node, "a dataset")
    if name in BUILTIN:
        return Dataset(name, builtin=True)
    if name is not None:
        if "," in name:
            fix = "Write several as `[a, b]`."
        elif "." in name or "/" in name:
            fix = "Give your own graph as `{name: NAME, edges: FILE, nodes: FILE}` or `{name: NAME, file: FILE}`."
        else:
            fix = suggest(name, BUILTIN)
        problems.add(node, f"there is no built-in dataset {node.shown}. {fix}")
    return None


def _own(node: Node, wanted: Callable[[str], bool], problems: Problems) -> Dataset | None:
    written = dict(node.value)
    for key in [key for key in written if key in OPTIONS or key == "seeds"]:
        fix = f"Write `{key}: {{by_dataset: {{NAME: ...}}}}` at the top level."
        problems.add(written.pop(key), f"`{key}` is an option, and a dataset's entry takes none. {fix}")
    if written.keys() == {"name"}:
        return _built_in(written["name"], problems)
    keys = problems.mapping(Node(written), "a dataset", KEYS)
    if "name" not in keys:
        problems.add(node, "this dataset needs a `name`, which labels it in the results.")
    name = read_name(keys["name"], problems) if "name" in keys else None
    if name and name.casefold() in (*BUILTIN, "default"):
        problems.add(keys["name"], f"the name `{name}` is taken. Call your own graph something else, as `my-{name}`.")
    if len(keys) == len(written) and (fault := source_fault(keys)):
        problems.add(node, fault)

    files = {}
    for role in FILES:
        if role in keys and (text := problems.text(keys[role], f"`{role}`")):
            files[role] = keys[role].path(text)
            if (name is None or wanted(name)) and (fault := data_fault(role, files[role])):
                problems.add(keys[role], fault)
    hints = read_hints(keys, problems)
    return Dataset(name, files=files, hints=hints) if name else None


def data_fault(role: str, path: Path, *fix: str) -> str | None:
    """Why a dataset's file cannot be read in this role."""
    if role != "tu" and is_tu(path):
        return f"{short_path(path)} holds a collection in the TU format. Give it as `tu`, in place of `{role}`."
    if role != "tu" or not os.access(path, os.F_OK):
        return file_fault(path, *fix)
    try:
        inside = tu_files(path).values()
    except InputError as error:
        return str(error)
    return next(filter(None, map(file_fault, inside if path.is_dir() else [path])), None)


def read_hints(keys: Mapping[str, Node], problems: Problems) -> dict[str, Any]:
    hints = {}
    for key in [key for key in HINTS if key in keys]:
        try:
            hints[key] = HINTS[key].read(keys[key])
        except Invalid as error:
            problems.add(keys[key], f"`{key}` {error}")
    kind = stated_label_type(hints)
    for key, needed in (("label_scale", "number"), ("without_labels", "multi"), ("label", "multi")):
        if key in hints and kind != needed and (key != "label" or isinstance(hints[key], list)):
            what = "a list under `label`" if key == "label" else f"`{key}`"
            problems.add(keys[key], f"{what} is for `label_type: {needed}`, and not for `{kind}`. Remove one of them.")
    return hints


def source_fault(keys: Mapping[str, object]) -> str | None:
    ways = sum(("file" in keys, "pyg" in keys, "tu" in keys, any(table in keys for table in TABLES)))
    if ways != 1:
        return (
            "a dataset takes one of: `edges` with `nodes`, a `file` that holds the whole graph, or `pyg`. "
            "A collection of graphs takes `tu` or `graphs`."
        )
    if "arguments" in keys and "pyg" not in keys:
        return "`arguments` are for a PyG class. Add `pyg`, or remove them."
    if "graphs" in keys or "tu" in keys:
        return _collection_fault(keys)
    if key := next((key for key in ("graph_id", "smiles", "bad_smiles") if key in keys), None):
        return f"`{key}` is for a collection. Give the table with a row for each graph or molecule as `graphs`."
    if any(table in keys for table in TABLES) and ("edges" not in keys or ("features" in keys and "nodes" not in keys)):
        return (
            "a graph in tables needs `edges`, and `nodes` unless it has nothing but edges. Add the missing one. "
            "A table of molecules goes under `graphs`."
        )
    return None


def _collection_fault(keys: Mapping[str, object]) -> str | None:
    tied = "nodes" in keys or "edges" in keys
    if tied and not {"nodes", "edges"} <= keys.keys():
        return "`graphs` needs both `nodes` and `edges` or, if it holds SMILES, neither."
    if tied:
        source, idle = "a collection in tables", ["smiles", "bad_smiles"]
    elif "tu" in keys:
        source, idle = "`tu`", ["smiles", "bad_smiles", "graph_id", "id", "source", "target", "header"]
    else:
        source, idle = "`graphs` without `nodes` and `edges`", ["graph_id", "source", "target"]
    key = next((key for key in (*_OF_ONE_GRAPH, *idle) if key in keys), None)
    return key and f"`{key}` does not apply to {source}. Remove it."
