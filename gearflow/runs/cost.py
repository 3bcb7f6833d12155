"""Rough time, memory and disk of a run, from its settings and the size of its graph.

The constants were fitted to runs on one x86 core. They size jobs and warn users; no result depends on them.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from gearflow.catalogue.batch_sizes import batch_graphs, batch_links, batch_nodes, expected_reach
from gearflow.catalogue.datasets import BUILTIN, Dataset
from gearflow.catalogue.limits import most_tree_features
from gearflow.catalogue.options import DATA_OPTIONS, DESCENDING
from gearflow.catalogue.settings import Settings
from gearflow.common.files import read_json
from gearflow.runs.identity import Identifier, Source
from gearflow.spec.study import Run, Study

PROCESS_BYTES = 500 * 2**20
"""Python with PyTorch loaded."""
_ENTRIES_PER_THREAD = 4_000_000
_TREE_NODES_PER_THREAD = 200_000
_MOST_THREADS = 8
_BYTES_PER_EDGE_IN_FILE = 15
_LAYER_COST = {"gat": 2.0, "gin": 1.6, "sage": 1.6, "set-pooling": 2.5, "janossy": 100.0, "gcn": 1.0, "linear": 0.8}
_FOREIGN_LAYER_COST = 6.0
_COMPLETION_COST = 3.0
_EVALUATION_SHARE = 0.25  # of a full-batch epoch
_USUAL_GRAPH_NODES = 25
_CUTTING_SECONDS = 4e-4  # to make a step's graph, beside what its nodes and edges add
_PARTITION_SECONDS_PER_EDGE, _PARTITION_BYTES_PER_EDGE = 1e-5, 260


@dataclass(frozen=True)
class Size:
    nodes: int
    edges: int
    features: int
    nonzeros: int
    classes: int
    graphs: int | None = None
    """Of a collection, once it has been read."""

    @classmethod
    def from_statistics(cls, statistics: Mapping[str, Any]) -> "Size":
        counts = [statistics[key] for key in ("nodes", "edges", "inputs", "nonzeros", "classes")]
        return replace(cls(*counts), graphs=statistics.get("graphs"))


def size_of(source: Source) -> Size:
    """The graph's true size once its statistics are known, and until then what its files suggest."""
    facts = read_json(source.statistics_file)
    return Size.from_statistics(facts["statistics"]) if facts else _expected_size(source.dataset)


def _expected_size(dataset: Dataset) -> Size:
    if dataset.builtin:
        known = BUILTIN[dataset.name]
        return Size(known.nodes, known.edges, known.features, known.nonzeros, known.classes)
    stored = {role: path.stat().st_size for role, path in dataset.files.items()}
    edges = stored.get("edges", stored.get("file", 1_000_000)) // _BYTES_PER_EDGE_IN_FILE
    nodes = edges // 4 + 1
    return Size(nodes, edges, features=100, nonzeros=50 * nodes, classes=10)


def threads(settings: Settings, size: Size, cores: int) -> int:
    """A run's threads. PyTorch's sums change with this count, so it must not depend on `--cores`."""
    if settings.running.threads != "auto":
        return settings.running.threads
    if settings.architecture == "boosting":  # its threads meet at every fork, which costs more than a small one's work
        return max(1, min(cores, _MOST_THREADS, size.nodes // _TREE_NODES_PER_THREAD))
    entries = _in_step(settings, size).nodes * _width(settings, size)
    return max(1, min(cores, _MOST_THREADS, entries // _ENTRIES_PER_THREAD))


def trial_count(run: Run) -> int:
    """The most runs that it stands for. The blend of `auto` counts as one."""
    trials = run.settings.running.trials
    if run.candidates:
        return min(trials, len(run.candidates)) + 1
    return trials if run.ranges else 1


def seconds(run: Run, size: Size) -> float:
    """Core seconds for a run, or for all trials of a search."""
    return trial_count(run) * fmean(_seconds(settings, size) for settings in run.variants)


def _seconds(settings: Settings, size: Size) -> float:
    epochs, patience = settings.training.epochs if settings.is_trained else 1, settings.training.patience
    start = 0.03 + (size.edges * _PARTITION_SECONDS_PER_EDGE if settings.batching == "clusters" else 0)
    return start + min(epochs, 3 * (patience or epochs)) * epoch_seconds(settings, size)


def epoch_seconds(settings: Settings, size: Size) -> float:
    whole = _full_epoch_seconds(settings, size)
    if settings.data.task == "links" and settings.is_trained:
        steps, entries = _decoding(settings, size)
        maps = _decoder_maps(settings) * (_COMPLETION_COST if settings.links.completion else 1)
        return steps * (_CUTTING_SECONDS + whole + entries * maps * (6e-9 + settings.size.width * 5e-11))
    if not (_in_pieces(settings) or settings.pools):
        return whole
    step = _in_step(settings, size)
    cutting = _CUTTING_SECONDS + 1e-7 * (step.nodes + step.edges) + 1e-9 * _input_entries(settings, step)
    each = cutting + (1 - _EVALUATION_SHARE) * _full_epoch_seconds(settings, step)
    evaluation = _EVALUATION_SHARE * whole * (0.1 if settings.pools else 1)  # of a collection, the validation graphs
    return _steps(settings, size) * each + evaluation


def _decoding(settings: Settings, size: Size) -> tuple[int, int]:
    """An epoch's steps, and the entries of a matrix with a row for each of a step's pairs. 70% of the links train."""
    links = math.ceil(0.7 * size.edges) or 1
    batch = batch_links(settings, links)
    return math.ceil(links / batch), batch * (1 + settings.links.negatives_per_link) * settings.size.width


def _decoder_maps(settings: Settings) -> int:
    layers = settings.links.decoder_layers
    return {"dot": 0, "mlp": layers - 1, "ncn": layers + 1}[settings.links.decoder]


def _full_epoch_seconds(settings: Settings, size: Size) -> float:
    if settings.architecture == "boosting":
        columns = _tree_columns(settings, size)
        return _trees_a_round(size) * (settings.trees.tree_leaves * 1e-4 + size.nodes * (1e-7 + columns * 2e-9))
    layers, width = settings.size.layers, _width(settings, size)
    first = _input_entries(settings, size) * width * 4e-11
    if not _has_hidden_layers(settings):
        steps = 0 if settings.architecture == "sgc" else layers
        return 5e-4 + first + steps * (4e-5 + (size.nodes + size.edges) * 8e-9)
    layer = 8e-5 + size.nodes * width * (1.4e-9 + width * 3.8e-11) + size.edges * width * 3e-10
    layer *= _LAYER_COST.get(settings.layer.backbone, _FOREIGN_LAYER_COST) * _extras(settings)
    if settings.depth.norm == "contranorm":
        layer += size.nodes**2 * width * 1.4e-10
    return 5e-4 + first + max(layers - 1, 0.2) * layer


def memory(settings: Settings, size: Size) -> int:
    """Peak bytes of a run that keeps every layer's activations."""
    if settings.architecture == "boosting":  # its columns, and the library's float64 copy of the training rows
        return least_memory(settings, size) + 12 * size.nodes * _tree_columns(settings, size)
    busiest = _activation_bytes(settings, _in_step(settings, size))
    if settings.data.task == "links" and settings.is_trained:
        busiest += 4 * 6 * _decoder_maps(settings) * _decoding(settings, size)[1]
    if _in_pieces(settings):
        partition = _PARTITION_BYTES_PER_EDGE * size.edges if settings.batching == "clusters" else 0
        # Twice, since steps differ in size, and one's freed buffers may not serve the next.
        busiest = max(2 * busiest + _evaluation_bytes(settings, size), partition)
    return least_memory(settings, size) + max(busiest, spectral_bytes(settings, size))  # a search makes its own tasks


def spectral_bytes(settings: Settings, size: Size) -> int:
    """What finding the eigenvectors takes at its peak."""
    return (32 * settings.data.spectral + 200) * size.nodes + 100 * size.edges if settings.data.spectral else 0


def _activation_bytes(settings: Settings, size: Size) -> int:
    fused = settings.architecture != "plugin" and settings.layer.backbone in ("gcn", "sage", "linear", "gat")
    rows = 3.2 * min(_extras(settings), 2.5) * size.nodes + (0 if fused else 4 * size.edges)
    return int(4 * _kept_layers(settings) * _hidden_width(settings, size) * rows)


def _evaluation_bytes(settings: Settings, size: Size) -> int:
    """Of the whole graph's operators, and of the activations that evaluation holds beyond `least_memory`'s."""
    depth = settings.depth
    held = 2 * settings.size.layers if depth.readout in ("cat", "lstm") or depth.skip == "concat" else 3
    return 20 * (2 * size.edges + size.nodes) + 4 * held * size.nodes * _hidden_width(settings, size)


def least_on_cpu(settings: Settings, size: Size) -> int:
    """`least_memory`, with the activations that a step keeps even if it computes the others again."""
    if settings.architecture not in DESCENDING:
        return least_memory(settings, size)
    kept = min(_kept_layers(settings) - 1, 2 * math.isqrt(settings.size.layers) - 1)
    return least_memory(settings, size) + 4 * kept * _in_step(settings, size).nodes * _hidden_width(settings, size)


def least_memory(settings: Settings, size: Size) -> int:
    """Bytes that no recomputation saves: the graph, the weights with the optimiser's copies, a few activations."""
    at_once = _in_step(settings, size) if settings.pools else size
    activations = 3 * at_once.nodes * max(_width(settings, size), size.classes)
    on_disk = _in_pieces(settings) and _input_entries(settings, size) == size.nodes * _inputs(settings, size)
    task = task_bytes(settings, replace(size, features=0) if on_disk else size)
    return PROCESS_BYTES + task + 4 * (4 * _parameters(settings, size) + activations)


def task_bytes(settings: Settings, size: Size) -> int:
    return 4 * _input_entries(settings, size) + 16 * size.edges + 24 * size.nodes


def estimate(study: Study) -> tuple[float, int]:
    """The core hours and the bytes of disk that a study needs, if none of its runs is stored."""
    identifier = Identifier()
    sizes = {name: size_of(identifier.source(dataset)) for name, dataset in study.datasets.items()}
    total, disk, tasks, spectra = 0.0, 0, {}, {}
    for run in study.runs:
        size, settings = sizes[run.dataset], run.largest
        total += seconds(run, size)
        disk += trial_count(run) * (4 * _parameters(settings, size) + 24_000)
        tasks[run.dataset, run.seed, *(str(settings.options.get(name)) for name in DATA_OPTIONS)] = task_bytes(
            settings, size
        )
        data = settings.data
        by_seed = data.inductive or data.edge_noise or data.task == "links"
        spectrum = run.dataset, data.spectral, run.seed if by_seed else None
        spectra[spectrum] = data.spectral * (1.3e-6 * size.nodes + 1.5e-7 * size.edges)
    return (total + sum(spectra.values())) / 3600, disk + sum(tasks.values())


def _in_pieces(settings: Settings) -> bool:
    return settings.batching in ("clusters", "neighbours")


def _in_step(settings: Settings, size: Size) -> Size:
    """The graph that the average layer of a step works on."""
    if not (_in_pieces(settings) or settings.pools):
        return size
    nodes = _batch_nodes(settings, size)
    if settings.batching == "neighbours":
        reach = expected_reach(settings, size.nodes, size.edges)
        nodes = sum(reach) // len(reach) if settings.architecture == "stack" else reach[-1]
    share = nodes / size.nodes
    return replace(size, nodes=nodes, edges=int(share * size.edges), nonzeros=int(share * size.nonzeros))


def _steps(settings: Settings, size: Size) -> int:
    """In an epoch. A dataset's own split is taken to train on 60% of the nodes."""
    split = settings.data.split if isinstance(settings.data.split, Mapping) else {}
    training = split["per_class"] * size.classes if "per_class" in split else split.get("train", 0.6) * size.nodes
    return math.ceil((size.nodes if settings.batching == "clusters" else training) / _batch_nodes(settings, size))


def _batch_nodes(settings: Settings, size: Size) -> int:
    if not settings.pools:
        return batch_nodes(settings, size.nodes)
    graphs = size.graphs or math.ceil(size.nodes / _USUAL_GRAPH_NODES)
    return min(batch_graphs(settings, graphs) * size.nodes // graphs, size.nodes)


def _kept_layers(settings: Settings) -> int:
    return 1 if settings.architecture == "revgcn" else settings.size.layers


def _hidden_width(settings: Settings, size: Size) -> int:
    return _width(settings, size) if _has_hidden_layers(settings) else size.classes


def _width(settings: Settings, size: Size) -> int:
    return settings.hidden_width or size.classes


def _tree_columns(settings: Settings, size: Size) -> int:
    hops, sparse = settings.trees.neighbour_hops, 4 * size.nonzeros < size.nodes * size.features
    return (hops + 1) * min(_inputs(settings, size), most_tree_features(size.nodes // 2 + 1, hops, sparse))


def _trees_a_round(size: Size) -> int:
    return size.classes if size.classes > 2 else 1


def _has_hidden_layers(settings: Settings) -> bool:
    return settings.architecture not in ("appnp", "sgc", "label-propagation", "heuristic")


def _extras(settings: Settings) -> float:
    """How much a layer's norm and skip add to it."""
    if settings.architecture == "plugin":
        return _FOREIGN_LAYER_COST
    if settings.architecture != "stack":
        return 2.3 if settings.architecture == "revgcn" else 1.3
    norm = {"none": 0, "dgn": 0.9 + 0.06 * settings.depth.groups}.get(settings.depth.norm, 0.4)
    return 1 + norm + (0 if settings.depth.skip == "none" else 0.3)


def _input_entries(settings: Settings, size: Size) -> int:
    data, entries = settings.data, size.nodes * _inputs(settings, size)
    if data.fill != "zero" or data.scaling == "standard":
        return entries
    return min(entries, 4 * (size.nonzeros + size.nodes * data.spectral))  # a sparse entry costs about four dense ones


def _inputs(settings: Settings, size: Size) -> int:
    """The features that the model is given."""
    return settings.data.spectral + (0 if settings.data.only_spectral else size.features)


def _parameters(settings: Settings, size: Size) -> int:
    if settings.architecture == "label-propagation":
        return 0
    if settings.architecture == "boosting":  # about 100 rounds are kept, with four numbers to a fork or leaf
        return min(settings.training.epochs, 100) * _trees_a_round(size) * 8 * settings.trees.tree_leaves
    width = _width(settings, size)
    hidden = max(settings.size.layers - 2, 0) if _has_hidden_layers(settings) else 0
    return width * (_inputs(settings, size) + hidden * width + size.classes)
