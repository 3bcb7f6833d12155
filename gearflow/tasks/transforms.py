"""Running PyG's transforms, and the user's, on what a model may see of a graph. That holds no label."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, starmap
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from numpy.random import default_rng
from scipy.sparse import block_diag, csr_array
from torch import Tensor
from torch_geometric.data import Data

from gearflow.common.seeds import stream
from gearflow.data.edges import edge_matrices, incoming
from gearflow.data.matrices import Matrix, canonical, compact, dense, side_by_side
from gearflow.errors import InputError
from gearflow.plugins import loading
from gearflow.tasks.generators import generator_states

_READ = ("x", "edge_index", "edge_weight", "edge_attr", "num_nodes")


@dataclass(frozen=True)
class Transformed:
    adjacency: csr_array
    features: Matrix
    drew: bool = False
    """Whether a transform drew random numbers, so that another seed would give another result."""


def transformed(
    adjacency: csr_array,
    features: Matrix,
    transforms: Sequence[Mapping[str, Any]],
    seed: int,
    directed: bool = False,
    sizes: np.ndarray | None = None,
) -> Transformed:
    """Each transform gets the result of the one before. Graphs of these `sizes`, side by side, go one at a time."""
    if sizes is not None:
        graphs = starmap(slice, pairwise(np.append(0, sizes.cumsum())))
        return _united([transformed(adjacency[each, each], features[each], transforms, seed) for each in graphs])
    drew = False
    for place, entry in enumerate(transforms):
        name = entry["use"].rpartition(":")[2]
        loading.find_transform(entry)  # what importing it draws does not count
        with torch.random.fork_rng(devices=[]), patch("numpy.random.default_rng", _seeded_generator):
            before = _seed_generators(stream(seed, "transform", place))
            try:
                data = loading.make_transform(entry)(_as_data(adjacency, features, directed))
            except (MemoryError, InputError):
                raise
            except Exception as error:  # the user's code may raise anything
                line = f" at {found}" if (found := loading.where(error)) else ""
                raise InputError(f"transform {name} failed{line}: {type(error).__name__}: {error}") from error
            drew = drew or generator_states() != before
        try:
            features = _features(data, adjacency.shape[0])
            adjacency = _adjacency(data, adjacency, directed)
        except ValueError as error:
            raise InputError(f"transform {name} {error}") from None
    return Transformed(adjacency, features, drew)


def _united(graphs: list[Transformed]) -> Transformed:
    widths = [graph.features.shape[1] for graph in graphs]
    if min(widths) != max(widths):
        raise InputError(
            f"the transforms give one graph {min(widths)} features and another {max(widths)}. Make them give all the "
            "same number."
        )
    adjacency = canonical(block_diag([graph.adjacency for graph in graphs], format="csr"))
    features = compact(np.concatenate([dense(graph.features) for graph in graphs]))
    return Transformed(adjacency, features, any(graph.drew for graph in graphs))


def _seed_generators(seed: int) -> tuple[Any, ...]:
    torch.default_generator.manual_seed(seed)
    random.seed(seed)
    np.random.seed(seed % 2**32)
    return generator_states()


def _seeded_generator(seed: Any = None) -> np.random.Generator:
    """SciPy's eigensolvers start from an unseeded generator, which would give `predict` other signs than training."""
    return default_rng(np.random.randint(2**31, size=4) if seed is None else seed)


def _as_data(adjacency: csr_array, features: Matrix, directed: bool) -> Data:
    edge_index, weights = _edges(adjacency, directed)
    return Data(torch.tensor(dense(features)), edge_index, edge_weight=weights)


def _edges(adjacency: csr_array, directed: bool) -> tuple[Tensor, Tensor | None]:
    """Sources first, and sorted by them."""
    listed = (adjacency.T.tocsr() if directed else adjacency).tocoo()
    weights = torch.tensor(listed.data) if (listed.data != 1).any() else None
    return torch.tensor(np.stack([listed.row, listed.col]), dtype=torch.int64), weights


def _features(data: Any, nodes: int) -> Matrix:
    """`x`, and then whatever else now has a row for each node."""
    if not isinstance(data, Data):
        raise ValueError(f"must return the graph as a `Data`, but returned a {type(data).__name__}.")
    if data.num_nodes != nodes:
        raise ValueError(f"must keep the graph's {nodes:,} nodes, but left {data.num_nodes}.")
    blocks = []
    for name, value in [("x", data.x), *(item for item in data.to_dict().items() if item[0] not in _READ)]:
        if name == "y" or name.endswith("_mask"):
            raise ValueError(f"sets `{name}`, but the labels come from the dataset, and the masks from `split`.")
        if not isinstance(value, Tensor | np.ndarray) or value.shape[:1] != (nodes,):
            raise ValueError(f"leaves `{name}`, which cannot be features, since it is no tensor with a row a node.")
        blocks.append(torch.as_tensor(value).detach().to_dense().reshape(nodes, -1).float().cpu().numpy())
        if not np.isfinite(blocks[-1]).all():
            raise ValueError(f"leaves values in `{name}` that are not finite.")
    return side_by_side(blocks)


def _adjacency(data: Data, before: csr_array, directed: bool) -> csr_array:
    """Changed edges are read as a file's are: without self-loops, and with a mean weight of 1."""
    ends, nodes = data.edge_index, before.shape[0]
    weights = data.edge_weight if data.edge_attr is None else data.edge_attr
    if not isinstance(ends, Tensor) or ends.ndim != 2 or len(ends) != 2 or ends.is_floating_point():
        raise ValueError("must leave `edge_index` as a tensor of whole numbers, of shape (2, edges).")
    if ((ends < 0) | (ends >= nodes)).any():
        raise ValueError(f"leaves an edge whose end is not among the nodes 0 to {nodes - 1}.")
    if weights is not None:
        weights = torch.as_tensor(weights).detach().flatten().float()
        if len(weights) != ends.shape[1] or not (weights.isfinite() & (weights >= 0)).all():
            raise ValueError(
                "must leave one weight, from 0 up, for each edge. Put a step before it that sets `edge_weight` to "
                "None, or give the dataset `weight: false`."
            )
    old_ends, old_weights = _edges(before, directed)
    if torch.equal(ends, old_ends) and _same(weights, old_weights):
        return before
    source, target = ends.cpu().numpy()
    found = edge_matrices(nodes, source, target, None if weights is None else weights.cpu().numpy(), not directed)
    return found.adjacency if found.arcs is None else incoming(found.arcs)


def _same(left: Tensor | None, right: Tensor | None) -> bool:
    return left is right if left is None or right is None else torch.equal(left, right)
