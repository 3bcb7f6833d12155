"""Thinning the graph. Each training step draws a new sample, which all layers share. Evaluation sees every edge."""

import torch

from gearflow.catalogue.settings import Settings
from gearflow.models.topology import Topology
from gearflow.ops.dropout import draw_mask, dropout


class DropEdges:
    """DropEdge (Rong et al., 2020): drop each edge with probability `drop_edge`, before normalising."""

    def __init__(self, settings: Settings) -> None:
        self.rate, self.undirected = settings.layer.drop_edge, settings.layer.drop_edge_undirected

    def __call__(self, graph: Topology) -> Topology:
        kept = dropout(torch.ones_like(graph.weights), draw_mask(self.rate)) > 0
        return graph.keeping(kept.index_select(0, graph.constant(_first_of_pair)) if self.undirected else kept)


def _first_of_pair(graph: Topology) -> torch.Tensor:
    """For each entry, the first of the entries that join the same two nodes."""
    rows, columns = graph.pattern.rows.long(), graph.pattern.columns.long()
    keys = torch.minimum(rows, columns) * graph.nodes + torch.maximum(rows, columns)
    ordered, entries = keys.sort(stable=True)
    return entries[torch.searchsorted(ordered, keys)]


class SampleNeighbours:
    """GraphSAGE's sampling (Hamilton et al., 2017): keep `neighbours` of a node's edges, or all if it has fewer."""

    def __init__(self, settings: Settings) -> None:
        assert settings.layer.neighbours
        self.count = settings.layer.neighbours

    def __call__(self, graph: Topology) -> Topology:
        pattern = graph.pattern
        place_in_row = torch.arange(pattern.entries, device=pattern.rows.device) - pattern.starts[pattern.rows]
        early = place_in_row < self.count
        return graph.keeping(torch.empty_like(early).scatter_(0, graph.shuffled(), early), self.count)
