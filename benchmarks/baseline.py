"""An epoch with PyTorch Geometric, in the ways that a stock user and an expert would run it.

| way | who | what changes |
|---|---|---|
| edge_index | stock | nothing |
| csr | stock | the adjacency is a sparse matrix |
| sparse-input | expert | so are the features |
| compiled | expert | `torch.compile`, whose own time is not counted |
"""

from collections.abc import Callable

import torch
import torch.nn.functional as F
from scipy.sparse import issparse
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.nn import LabelPropagation
from torch_geometric.utils import to_torch_csr_tensor

from benchmarks import graphs
from benchmarks.cases import Case
from benchmarks.counterparts import MODELS, PARTS
from benchmarks.pyg_models import GearGNN, NarrowSAGEConv, contrastive_loss
from gearflow.tasks.seams import Task

NEED_EDGE_INDEX = ("dropedge", "geargnn-gat", *PARTS)


def stock_ways(case: Case) -> list[str]:
    return ["edge_index"] if case.model in NEED_EDGE_INDEX else ["edge_index", "csr"]


def expert_ways(case: Case, compiled: bool) -> list[str]:
    if case.model in PARTS:
        return []
    ways = ["sparse-input"] if issparse(graphs.task(case.graph).features) else []
    return [*ways, "compiled"] if compiled else ways


def network(case: Case, data: Data, way: str) -> nn.Module:
    sizes = case.layers, data.num_features, case.width, int(data.y.max()) + 1
    if case.model in PARTS:
        return PARTS[case.model][2](*sizes)
    net = MODELS[case.model](*sizes)
    if case.model == "geargnn-sage" and way == "sparse-input":
        net.convs[0] = NarrowSAGEConv(data.num_features, case.width)
    return net


def inputs(case: Case, data: Data, way: str) -> tuple[Tensor, Tensor]:
    x = data.x.to_sparse_csr() if way == "sparse-input" else data.x
    if way in ("csr", "sparse-input") and case.model not in NEED_EDGE_INDEX:
        return x, to_torch_csr_tensor(data.edge_index, size=data.num_nodes)
    return x, data.edge_index.flip(0)  # sorted by target, which the LSTM aggregation needs


def epoch_of(case: Case, task: Task, way: str, device: str) -> Callable[[], object]:
    """A function that takes one step of RMSProp and returns the accuracy over the whole graph."""
    data, train = graphs.as_pyg(task).to(device), torch.tensor(task.train, device=device)
    if case.model == "label-propagation":
        return lambda: LabelPropagation(case.layers, 0.9)(data.y, data.edge_index, train)
    net, (x, adjacency) = network(case, data, way).to(device), inputs(case, data, way)
    epoch = epoch_with(net, data, train, x, adjacency, compiled=way == "compiled")
    return lambda: epoch().item()


def epoch_with(
    net: nn.Module, data: Data, train: Tensor, x: Tensor, adjacency: Tensor, compiled: bool = False
) -> Callable[[], Tensor]:
    optimiser = torch.optim.RMSprop(net.parameters(), lr=1e-3, weight_decay=5e-4, foreach=not x.is_cpu)
    forward = net
    if compiled:
        net(x, adjacency)  # the layers cache their normalised edges, which would otherwise compile twice
        forward = torch.compile(net)

    def loss() -> Tensor:
        if isinstance(net, GearGNN):
            scores, hidden = forward(x, adjacency)
            return F.cross_entropy(scores[train], data.y[train]) + 0.03 * contrastive_loss(hidden, data.edge_index)
        return F.cross_entropy(forward(x, adjacency)[train], data.y[train])

    def epoch() -> Tensor:
        net.train()
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        net.eval()
        with torch.no_grad():
            return (forward(x, adjacency).argmax(1) == data.y).float().mean()

    return epoch
