"""What depth does to the representations: their rank, their smoothness, and how far away their inputs lie."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from scipy.sparse.csgraph import shortest_path
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.common.seeds import stream
from gearflow.data.on_disk import stretches
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate
from gearflow.ops.sparse import as_dense
from gearflow.tasks.seams import Task
from gearflow.training.learner import Learner
from gearflow.training.process import running_on

RANK_TOLERANCE = 1e-8  # of the covariance's largest singular value, and well above float32 noise
INFLUENCE_SAMPLE = 16


def diagnose(task: Task, settings: Settings, weights: Mapping[str, np.ndarray], seed: int) -> list[dict[str, Any]]:
    """A row for each hidden layer that the model shows. The last has the influence, after full batches.

    That takes gradients through the whole graph, which mini-batches are there to avoid.
    """
    rows: list[dict[str, Any]] = []
    with running_on("cpu", threads=1):
        learner = Learner(task, settings, seed)
        learner.load(weights)

        def watch(x: Tensor, weight: float | None) -> None:
            measures = measure_layer(x, learner.inputs.graph)
            rows.append({"layer": len(rows) + 1, **measures, "layer_weight": weight, "influence": None})

        learner.evaluate(watch)
        if not rows or learner.inputs.graph.sparing:
            return rows
        nodes = np.random.default_rng(stream(seed, "influence")).permutation(task.features.shape[0])[:INFLUENCE_SAMPLE]
        rows[-1]["influence"] = influence_by_hops(learner, nodes)
    return rows


def measure_layer(x: Tensor, graph: Topology) -> dict[str, Any]:
    """With σ the singular values of the centred H, and U its rows at length 1:

    singular_values   σ² / n, which are those of the covariance
    numerical_rank    how many of these exceed RANK_TOLERANCE times the largest
    effective_rank    exp(entropy of σ / Σσ)
    dirichlet_energy  trace(Hᵀ (I − S) H) / |H|², so that mere shrinking does not count as smoothing
    mad               the mean of 1 − U_i · U_j over all pairs of rows that are not zero
    """
    largest = max(x.max().item(), -x.min().item()) or 1.0
    smoothed = aggregate(graph.operator("symmetric"), x / largest)
    mean = sum((x[rows].double() / largest).sum(0) for rows in stretches(x.shape)) / len(x)
    gram, directions, count, energy, size = x.new_zeros(()).double(), x.new_zeros(()).double(), 0, 0.0, 0.0
    for rows in stretches(x.shape):
        h = x[rows].double() / largest
        centred, lengths = h - mean, h.norm(dim=1)
        gram = gram + centred.T @ centred
        directions = directions + (h[lengths > 0] / lengths[lengths > 0, None]).sum(0)
        count += int((lengths > 0).sum())
        energy += (h * (h - smoothed[rows])).sum().item()
        size += h.square().sum().item()
    spectrum = torch.linalg.eigvalsh(gram / len(x)).flip(0).clamp_min(0)
    counted = spectrum[spectrum > RANK_TOLERANCE * spectrum[0]].sqrt()
    return {
        "singular_values": (spectrum * largest**2).tolist(),
        "numerical_rank": len(counted),
        "effective_rank": torch.special.entr(counted / counted.sum()).sum().exp().item() if len(counted) else 0.0,
        "dirichlet_energy": max(0.0, energy / size) if count else 0.0,
        "mad": max(0.0, (count**2 - directions.square().sum().item()) / (count * (count - 1))) if count > 1 else 0.0,
    }


def influence_by_hops(learner: Learner, nodes: np.ndarray) -> list[float] | None:
    """The share of influence on a node's embedding that comes from each hop distance, as a mean over `nodes`.

    The influence of j on i is |1ᵀ (∂H_i / ∂X_j) 1|. None where the embedding does not depend on the features.
    """
    shift = torch.zeros(learner.inputs.graph.nodes, 1, requires_grad=True)
    inputs = replace(learner.inputs, features=as_dense(learner.inputs.features) + shift)
    learner.network.recompute = False  # several backward passes share one forward pass
    embedding = learner.network(inputs).embedding
    if not embedding.requires_grad:
        return None
    shares = []
    distances = shortest_path(inputs.graph.adjacency, directed=False, unweighted=True, indices=nodes)
    for node, hops in zip(nodes, distances, strict=True):
        (gradient,) = torch.autograd.grad(embedding[node].sum(), shift, retain_graph=True, materialize_grads=True)
        reached = np.isfinite(hops)
        by_hops = np.bincount(hops[reached].astype(np.int64), gradient.abs().numpy().ravel()[reached])
        if 0 < by_hops.sum() < np.inf:
            shares.append(by_hops / by_hops.sum())
    if not shares:
        return None
    longest = max(map(len, shares))
    return np.trim_zeros(np.mean([np.pad(row, (0, longest - len(row))) for row in shares], axis=0), "b").tolist()
