"""A spec read and resolved, short of being expanded into runs."""

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from gearflow.catalogue.datasets import BUILTIN, Dataset, implied
from gearflow.catalogue.limits import MAX_PAIRS, MAX_RUNS
from gearflow.catalogue.models import builtin_models
from gearflow.spec.expansion import unused
from gearflow.spec.expansion.block import Block
from gearflow.spec.expansion.resolve import Resolver
from gearflow.spec.parsing.inherit import SMALL_SCALES, Layers, read_layers
from gearflow.spec.parsing.node import Node, Place
from gearflow.spec.parsing.problems import Problems
from gearflow.spec.sections.axes import Stated
from gearflow.spec.sections.datasets import read_datasets, written_names
from gearflow.spec.sections.exclude import Exclusion, narrowed, read_exclusions
from gearflow.spec.sections.models import Entry, EntryReader, lacks_plug_in
from gearflow.spec.sections.report import REPORT_KEYS
from gearflow.spec.sections.seeds import DEFAULT_SEEDS

KEYS = {
    "title": "The heading of the report. The default is the file's name.",
    "datasets": "Built-in graphs by name, or your own by their files.",
    "models": "Built-in models or plug-ins, by name or as entries with options of their own.",
    "exclude": "Rules that leave cells out, such as `{model: contranorm, dataset: pubmed}`.",
    "extends": "Another spec to start from.",
    "quick": "Keys that replace the spec's own under `scale=quick`.",
    "smoke": "The same for `scale=smoke`, which also caps epochs, seeds and trials.",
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
    other_scales: Collection[str]
    """Those for which the spec has a block."""


def read_design(path: Path, wanted: Callable[[str], bool], scale: str, problems: Problems) -> Design:
    layers = read_layers(path, problems)
    keys = _top_level(layers, Place(path, 1), scale, problems)
    dataset_names = list(dict.fromkeys(name for node in layers.every("datasets") for name in written_names(node)))
    model_names = list(dict.fromkeys(name for node in layers.every("models") for name in _written_labels(node)))
    datasets = read_datasets(keys["datasets"], wanted, problems) if "datasets" in keys else {}

    reader = EntryReader([*BUILTIN, *dataset_names], problems)
    parts = reader.parts(keys)
    items = problems.items(keys["models"], "`models`") if "models" in keys else []
    entries = [entry for item in items if (entry := reader.entry(item, parts))]
    lenient = reader.lost_plug_in or lacks_plug_in(keys, parts)
    shared = reader.options(keys, reader.brought, [*KEYS, *REPORT_KEYS], lenient)

    for entry in entries:
        unused.check_claimed(entry, shared, problems)

    exclusions = []
    if "exclude" in keys:
        # A protocol may exclude a built-in model that this spec does not list.
        inherited = list(builtin_models()) if keys["exclude"].place.file != path else []
        names = {"model": [*model_names, *inherited], "dataset": reader.datasets}
        exclusions = read_exclusions(keys["exclude"], names, reader.brought, problems)

    caps = SMOKE_CAPS if scale == "smoke" else {}
    # With no sound dataset, the options are still worth checking.
    graphs: list[Dataset | None] = [*datasets.values()] or [None]
    pairs = itertools.product(graphs, entries)
    blocks = _within_limit((make_block(entry, shared, each, exclusions, caps) for each, entry in pairs), problems)

    # Fewer models or values at a small scale may rightly leave an option idle, and so may a protocol.
    if not layers.scales.get(scale):
        for entry in entries:
            unused.check_entry(entry, [block for block in blocks if block.entry is entry], problems)
        if len(entries) == len(items):
            own = {name: stated for name, stated in shared.items() if stated.place.file == path}
            unused.check_top_level(own, blocks, problems)

    title = problems.text(keys["title"], "`title`") if "title" in keys else None
    return Design(
        " ".join((title or path.stem).split()),
        {name: dataset for name, dataset in datasets.items() if wanted(name)},
        [block for block in blocks if block.dataset is None or wanted(block.dataset)],
        keys,
        dataset_names,
        model_names,
        reader.brought,
        list(layers.scales),
    )


def make_block(
    entry: Entry,
    shared: Mapping[str, Stated],
    dataset: Dataset | None,
    exclusions: list[Exclusion],
    caps: Mapping[str, int],
) -> Block:
    graph, facts = (dataset.name, implied(dataset)) if dataset else (None, {})
    rules = narrowed(exclusions, entry.label, graph)
    own_graph = graph is not None and graph not in BUILTIN
    resolver = Resolver(entry, shared, graph, own_graph, caps, {name for rule in rules for name in rule}, facts)
    seeds = resolver.stated("seeds") or DEFAULT_SEEDS
    unsound = {name for name, stated in {**shared, **entry.stated}.items() if not stated.sound}
    seeds = replace(seeds, values=seeds.values[: caps.get("seeds")])
    return Block(entry, graph, resolver.tree(), seeds, rules, unsound, facts)


def _top_level(layers: Layers, start: Place, scale: str, problems: Problems) -> dict[str, Node]:
    for key in ("extends", *SMALL_SCALES):
        for node in layers.every(key):
            problems.add(node, f"`{key}` cannot go inside `quick` or `smoke`. Move it to the top level.")
    keys = layers.merged(scale)
    for key, example in (("datasets", "digits"), ("models", "gcn, geargnn")):
        # The singular is reported as an unknown key, with this one as its fix.
        if key not in keys and not any(other.casefold() in (key, key[:-1]) for other in keys):
            problems.add(start, f"a spec needs `{key}`, as in `{key}: [{example}]`.")
        elif key in keys and keys[key].value == []:
            problems.add(keys[key], f"`{key}` is empty. List at least one, as in `{key}: [{example}]`.")
    lists = [keys[key] for key in ("datasets", "models") if key in keys and isinstance(keys[key].value, list)]
    if math.prod(len(node.value) or 1 for node in lists) > MAX_PAIRS:
        problems.stop(lists[-1], f"a spec may pair models with datasets {MAX_PAIRS:,} times at most. Split it.")
    return keys


def _written_labels(node: Node) -> list[str]:
    items = node.value if isinstance(node.value, list) else [node]
    names = [
        item.value.get("name") or item.value.get("use") if isinstance(item.value, dict) else item for item in items
    ]
    return [name.text.rpartition(":")[2] for name in names if name and name.text]


def _within_limit(blocks: Iterable[Block], problems: Problems) -> list[Block]:
    kept, total = [], 0
    for block in blocks:
        kept.append(block)
        total += block.size()
        if total > MAX_RUNS:
            largest = max(kept, key=Block.size)
            product = " × ".join(f"{size:,} `{name}`" for name, size in largest.sizes().items() if size > 1)
            problems.stop(
                largest.entry.place,
                f"a spec may have {MAX_RUNS:,} runs, and this one has more: `{largest.entry.label}` has {product} "
                "on one dataset. Shorten the lists, search a range with fewer `trials`, or split the spec.",
            )
    return kept
