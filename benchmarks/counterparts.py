"""The models and parts that the baseline script lacks, each as a PyG user would write it, without shortcuts."""

from functools import partial
from itertools import pairwise

import torch
import torch.nn.functional as F
import torch_geometric.nn as pyg
from torch import nn
from torch_geometric.utils import to_dense_adj


class Stack(nn.Module):
    def __init__(self, layers, features, width, classes, conv=None, norm=None, skip=None, readout=None, sample=None):
        super().__init__()
        conv = conv or partial(pyg.GCNConv, cached=sample is None)
        inputs = [features] + [width * (k + 1 if skip == "concat" else 1) for k in range(layers - 1)]
        outputs = [width] * (layers - 1) + [width if readout else classes]
        self.convs = nn.ModuleList(map(conv, inputs, outputs))
        self.norms = nn.ModuleList(norm(width) for _ in range(layers)) if norm else None
        self.gates = nn.Parameter(torch.zeros(layers, width))
        self.jump = pyg.JumpingKnowledge(readout, width, layers) if readout else None
        self.last = nn.Linear(width * (layers if readout == "cat" else 1), classes) if readout else None
        self.skip, self.sample = skip, sample

    def forward(self, x, edge_index):
        if self.sample and self.training:
            edge_index = _sample_neighbours(edge_index, self.sample)
        hidden = []
        for k, conv in enumerate(self.convs):
            x = conv(F.dropout(x, 0.5, self.training), edge_index)
            if k == len(self.convs) - 1 and not self.jump:
                return x
            if self.norms:
                x = self.norms[k](x, edge_index) if isinstance(self.norms[k], ContraNorm) else self.norms[k](x)
            x = x.relu()
            hidden.append(self._skip(x, hidden, k) if hidden and self.skip else x)
            x = hidden[-1]
        return self.last(F.dropout(self.jump(hidden), 0.5, self.training))

    def _skip(self, x, hidden, k):
        if self.skip == "concat":
            return torch.cat([x, hidden[-1]], dim=1)
        if self.skip == "gate":
            return torch.lerp(hidden[-1], x, self.gates[k].sigmoid())
        return x + hidden[0 if self.skip == "initial" else -1]


def _sample_neighbours(edge_index, count):
    shuffled = edge_index[:, torch.randperm(edge_index.size(1))]
    targets, order = shuffled[1].sort(stable=True)
    return shuffled[:, order[torch.arange(len(order)) - torch.searchsorted(targets, targets) < count]]


class ContraNorm(nn.LayerNorm):
    def forward(self, x, edge_index):
        joined = to_dense_adj(edge_index)[0].fill_diagonal_(1).bool()
        unit = F.normalize(x)
        return super().forward(1.2 * x - 0.2 * (unit @ unit.T).masked_fill(joined, -torch.inf).softmax(1) @ x)


class Plain(nn.Linear):
    def forward(self, x, edge_index):
        return super().forward(x)


class Sandwich(nn.Module):
    """Graph layers between two linear maps."""

    def __init__(self, layers, features, width, classes, conv):
        super().__init__()
        self.first, self.last = nn.Linear(features, width), nn.Linear(width, classes)
        self.convs = nn.ModuleList(conv(width, k + 1) for k in range(layers))

    def forward(self, x, edge_index):
        x = start = self.first(F.dropout(x, 0.5, self.training)).relu()
        for conv in self.convs:
            x = conv(F.dropout(x, 0.5, self.training), start, edge_index).relu()
        return self.last(F.dropout(x, 0.5, self.training))


class RevGCN(nn.Module):
    def __init__(self, layers, features, width, classes):
        super().__init__()
        self.first, self.norm, self.last = nn.Linear(features, width), nn.LayerNorm(width), nn.Linear(width, classes)
        self.blocks = nn.ModuleList(pyg.GroupAddRev(Branch(width // 2), num_groups=2) for _ in range(layers))

    def forward(self, x, edge_index):
        x = self.first(x)
        mask = F.dropout(torch.ones_like(x), 0.5, self.training)
        for block in self.blocks:
            x = block(x, edge_index, mask)
        return self.last(F.dropout(self.norm(x).relu(), 0.5, self.training))


class Branch(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm, self.conv = nn.LayerNorm(width), pyg.GCNConv(width, width, cached=True)

    def forward(self, x, edge_index, mask):
        return self.conv(self.norm(x).relu() * mask, edge_index)


class APPNP(nn.Module):
    def __init__(self, layers, features, width, classes):
        super().__init__()
        self.mlp = pyg.MLP([features, width, classes], dropout=0.5, norm=None)
        self.propagate = pyg.APPNP(layers, 0.1, dropout=0.5, cached=True)

    def forward(self, x, edge_index):
        return self.propagate(self.mlp(F.dropout(x, 0.5, self.training)), edge_index)


def _mlp(*sizes):
    return nn.Sequential(*[module for a, b in pairwise(sizes) for module in (nn.Linear(a, b), nn.ReLU())][:-1])


def _deeper(inputs, outputs):
    steps = [(pyg.GCNConv(inputs, 50, cached=True), "x, e -> x"), nn.ReLU(), nn.Dropout(), nn.Linear(50, outputs)]
    return pyg.Sequential("x, e", steps)


def _projected(aggregation):
    """Sends narrow messages, as gearflow does. SAGEConv would aggregate the 1,433 input features."""

    def conv(inputs, outputs):
        return pyg.Sequential("x, e", [(nn.Linear(inputs, outputs), "x -> x"), (aggregation(outputs), "x, e -> x")])

    return conv


def _stack(**parts):
    return partial(Stack, **parts)


def _aggregated(kind):
    return "gcn", {"aggregation": kind}, _stack(conv=partial(pyg.GCNConv, normalize=False, aggr=kind))


def _normed(kind, norm):
    return "gcn", {"norm": kind}, _stack(norm=norm)


def _gcn2(**options):
    return partial(Sandwich, conv=lambda width, layer: pyg.GCN2Conv(width, 0.1, 0.5, layer, cached=True, **options))


def _five_heads(inputs, outputs):
    return pyg.GATConv(inputs, outputs // 5, 5) if outputs % 5 == 0 else pyg.GATConv(inputs, outputs)


_SET_POOLING = _projected(lambda width: pyg.GINConv(_mlp(width, width, width)))
_JANOSSY = _projected(lambda width: pyg.SAGEConv(width, width, aggr="lstm"))

PARTS = {
    "mlp": ("mlp", {}, _stack(conv=Plain)),
    "sage": ("sage", {}, _stack(conv=pyg.SAGEConv)),
    "gat": ("gat", {}, _stack(conv=pyg.GATConv)),
    "gat, 5 heads": ("gat", {"heads": 5}, _stack(conv=_five_heads)),
    "bilinear attention": ("gat", {"attention": "bilinear"}, _stack(conv=pyg.TransformerConv)),
    "mlp attention": ("gat", {"attention": "mlp"}, _stack(conv=pyg.GATv2Conv)),
    **{f"{kind} aggregation": _aggregated(kind) for kind in ("sum", "mean", "max", "min")},
    "set-pooling": ("geargnn-t", {"backbone": "set-pooling", "skip": "none"}, _stack(conv=_SET_POOLING)),
    "janossy": ("geargnn-t", {"backbone": "janossy", "skip": "none"}, _stack(conv=_JANOSSY)),
    "5 neighbours": ("gcn", {"neighbours": 5}, _stack(sample=5)),
    "2 mlp_layers": ("gcn", {"mlp_layers": 2}, _stack(conv=_deeper)),
    "batch norm": _normed("batch", pyg.BatchNorm),
    "layer norm": _normed("layer", nn.LayerNorm),
    "pairnorm-si": _normed("pairnorm-si", lambda width: pyg.PairNorm(scale_individually=True)),
    "pairnorm-scs": _normed("pairnorm-scs", lambda width: pyg.PairNorm(scale_individually=True)),
    "dgn": ("dgn", {}, _stack(norm=partial(pyg.DiffGroupNorm, groups=10))),
    "contranorm": ("contranorm", {}, _stack(norm=ContraNorm)),
    **{f"{k} skip": ("gcn", {"skip": k}, _stack(skip=k)) for k in ("residual", "initial", "concat", "gate")},
    **{f"jknet {k}": ("jknet", {"readout": k}, _stack(readout=k)) for k in ("cat", "max", "lstm")},
    "gcnii star": ("gcnii", {"variant": "star"}, _gcn2(shared_weights=False)),
    "egnn": ("egnn", {}, _gcn2()),
    "revgcn": ("revgcn", {}, RevGCN),
    "appnp": ("appnp", {}, APPNP),
    "sgc": ("sgc", {}, lambda layers, features, width, classes: pyg.SGConv(features, classes, layers, cached=True)),
    "label-propagation": ("label-propagation", {}, None),
}
"""By name: gearflow's model, its options, and the counterpart's constructor."""
