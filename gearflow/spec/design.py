"""A spec read and resolved, short of being expanded into runs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gearflow.graphs.catalogue import BUILTIN
from gearflow.spec import builtin, unused
from gearflow.spec.axes import Stated
from gearflow.spec.block import Block
from gearflow.spec.datasets import read_datasets, written_names
from gearflow.spec.entries import Entry, EntryReader, lacks_plug_in
from gearflow.spec.exclude import Exclusion, narrowed, read_exclusions
from gearflow.spec.inherit import Layers, read_layers
from gearflow.spec.limits import MAX_PAIRS, MAX_RUNS
from gearflow.spec.node import Node, Place
from gearflow.spec.problems import Problems
from gearflow.spec.report import REPORT_KEYS
from gearflow.spec.resolve import Resolver
from gearflow.spec.seeds import DEFAULT_SEEDS
from gearflow.spec.study import Dataset

KEYS = {
    "title": "The heading of the report. The default is the file's name.",
    "datasets": "Built-in graphs by name, or your own by their files.",
    "models": "Built-in models or plug-ins, by name or as entries with options of their own.",
    "exclude": "Rules that leave cells out, such as `{model: contranorm, dataset: pubmed}`.",
    "extends": "Another spec to start from.",
    "quick": "Keys that replace the spec's own under `scale=quick`.",
}
"""The top-level keys that are neither options nor part of the report."""
SMOKE_CAPS = {"epochs": 3, "trials": 2, "seeds": 2}


@dataclass(frozen=True)
class Design:
    title: str
    datasets: Mapping[str, Dataset]
    blocks: list[Block]
    keys: Mapping[str, Node]
    dataset_names: Collection[str]
    """All that the spec and those beneath it write, at any scale, as are `model_names`."""
    model_names: Collection[str]
    plug_in_options: Collection[str]
    has_quick: bool


def read_design(path: Path, wanted: Callable[[str], bool], scale: str, problems: Problems) -> Design:
    layers = read_layers(path, problems)
    keys = _top_level(layers, Place(path, 1), scale == "quick", problems)
    dataset_names = list(dict.fromkeys(name for node in layers.every("datasets") for name in written_names(node)))
    model_names = list(dict.fromkeys(name for node in layers.every("models") for name in _written_labels(node)))
    datasets = read_datasets(keys["datasets"], wanted, problems) if "datasets" in keys else {}

    reader = EntryReader([*BUILTIN, *dataset_names], problems)
    parts = reader.parts(keys)
    items = problems.items(keys["models"], "`models`") if "models" in keys else []
    if len(items) * max(1, len(datasets)) > MAX_PAIRS:
        problems.stop(keys["models"], f"a spec may pair models and datasets {MAX_PAIRS:,} times at most. Split it.")
    entries = [entry for item in items if (entry := reader.entry(item, parts))]
    lenient = reader.lost_plug_in or lacks_plug_in(keys, parts)
    shared = reader.options(keys, reader.brought, [*KEYS, *REPORT_KEYS], lenient)

    exclusions = []
    if "exclude" in keys:
        # A protocol may exclude a built-in model that this spec does not list.
        inherited = list(builtin.models()) if keys["exclude"].place.file != path else []
        names = {"model": [*model_names, *inherited], "dataset": reader.datasets}
        exclusions = read_exclusions(keys["exclude"], names, reader.brought, problems)

    caps = SMOKE_CAPS if scale == "smoke" else {}
    by_entry = []
    total = 0
    for entry in entries:
        # With no sound dataset, the options are still worth checking.
        by_entry.append([make_block(entry, shared, name, exclusions, caps) for name in list(datasets) or [None]])
        total += sum(block.size() for block in by_entry[-1] if wanted(block.dataset or ""))
        if total > MAX_RUNS:
            problems.stop(entry.place, _too_many(by_entry[-1], total))
    blocks = sorted((block for row in by_entry for block in row), key=lambda block: _position(block, datasets))

    # Fewer models or values under `quick` may rightly leave an option idle, and so may a protocol.
    if scale != "quick":
        for entry, row in zip(entries, by_entry, strict=True):
            unused.check_entry(entry, row, row[0].unsound, problems)
        if entries and len(entries) == len(items):
            own = {name: stated for name, stated in shared.items() if stated.place.file == path}
            unused.check_top_level(own, blocks, {name for block in blocks for name in block.unsound}, problems)

    title = problems.text(keys["title"], "`title`") if "title" in keys else None
    return Design(
        " ".join((title or path.stem).split()),
        {name: dataset for name, dataset in datasets.items() if wanted(name)},
        [block for block in blocks if block.dataset is None or wanted(block.dataset)],
        keys,
        dataset_names,
        model_names,
        reader.brought,
        bool(layers.quick),
    )


def make_block(
    entry: Entry,
    shared: Mapping[str, Stated],
    dataset: str | None,
    exclusions: list[Exclusion],
    caps: Mapping[str, int],
) -> Block:
    rules = narrowed(exclusions, entry.label, dataset)
    own_graph = dataset is not None and dataset not in BUILTIN
    resolver = Resolver(entry, shared, dataset, own_graph, caps, {name for rule in rules for name in rule})
    seeds = resolver.stated("seeds") or DEFAULT_SEEDS
    unsound = {name for name, stated in {**shared, **entry.stated}.items() if not stated.sound}
    return Block(
        entry, dataset, resolver.tree(), replace(seeds, values=seeds.values[: caps.get("seeds")]), rules, unsound
    )


def _top_level(layers: Layers, start: Place, quick: bool, problems: Problems) -> dict[str, Node]:
    for key in ("extends", "quick"):
        for node in layers.every(key):
            problems.add(node, f"`{key}` cannot go inside `quick`. Move it to the top level.")
    keys = layers.merged(quick)
    for key, example in (("datasets", "digits"), ("models", "gcn, geargnn")):
        # The singular is reported as an unknown key, with this one as its fix.
        if key not in keys and not any(other.casefold() in (key, key[:-1]) for other in keys):
            problems.add(start, f"a spec needs `{key}`, as in `{key}: [{example}]`.")
        elif key in keys and keys[key].value == []:
            problems.add(keys[key], f"`{key}` is empty. List at least one, as in `{key}: [{example}]`.")
    return keys


def _written_labels(node: Node) -> list[str]:
    items = node.value if isinstance(node.value, list) else [node]
    names = [
        item.value.get("name") or item.value.get("use") if isinstance(item.value, dict) else item for item in items
    ]
    return [name.text.rpartition(":")[2] for name in names if name and name.text]


def _position(block: Block, datasets: Mapping[str, Dataset]) -> int:
    return list(datasets).index(block.dataset) if block.dataset else 0


def _too_many(blocks: list[Block], total: int) -> str:
    largest = max(blocks, key=Block.size)
    sizes = {name: max(len(axis.values) for axis in axes) for name, axes in largest.options.items()}
    sizes["seeds"] = len(largest.seeds.values)
    if "trials" in sizes:
        sizes["trials"] = largest.options["trials"][0].values[0]
    product = " × ".join(f"{size:,} `{name}`" for name, size in sizes.items() if size > 1)
    return (
        f"with `{largest.entry.label}` ({product}) the spec reaches {total:,} runs, and the limit is {MAX_RUNS:,}. "
        "Shorten the lists, search a range with fewer `trials`, or split the spec."
    )
