"""A model and a layer for plug-in.yaml. Both are ordinary PyG-style modules, and know nothing of gearflow."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import scatter


def neighbour_mean(x: Tensor, edge_index: Tensor) -> Tensor:
    source, target = edge_index
    return scatter(x[source], target, dim_size=len(x), reduce="mean")


class HopMixer(nn.Module):
    """Classifies a node from its own hidden features and their means 1 to `hops` steps away.

    The options `width` and `dropout` arrive as `hidden_channels` and `dropout`.
    """

    def __init__(self, in_channels: int, hidden_channels: int, out_channels: int, dropout: float, hops: int = 2):
        super().__init__()
        self.hops = hops
        self.encode = nn.Sequential(nn.Linear(in_channels, hidden_channels), nn.ReLU())
        self.classify = nn.Sequential(nn.Dropout(dropout), nn.Linear((hops + 1) * hidden_channels, out_channels))

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        views = [self.encode(x)]
        for _ in range(self.hops):
            views.append(neighbour_mean(views[-1], edge_index))
        return self.classify(torch.cat(views, dim=1))


class DifferenceConv(nn.Module):
    """W1 m + W2 (x − m), where m is the mean over a node's neighbours."""

    def __init__(self, in_channels: int, out_channels: int):
        super().__init__()
        self.common = nn.Linear(in_channels, out_channels)
        self.difference = nn.Linear(in_channels, out_channels, bias=False)

    def forward(self, x: Tensor, edge_index: Tensor) -> Tensor:
        mean = neighbour_mean(x, edge_index)
        return self.common(mean) + self.difference(x - mean)
