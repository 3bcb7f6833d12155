"""ContraNorm (Guo et al., 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.models.norms.layer import LayerNorm
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate, entry_dots
from gearflow.ops.all_pairs import exp_gram_product
from gearflow.ops.normalise import normalise_rows
from gearflow.ops.sparse import Sparse


class ContraNorm(LayerNorm):
    """LayerNorm((1 + s) H − s softmax(U Uᵀ) H), where U is H with rows of length 1 and s is `norm_scale`.

    The softmax leaves out a node and its neighbours, and is 0 for a node joined to all others. All layers share the
    LayerNorm. Time is quadratic in the nodes, and memory is linear. In a collection, a node's softmax is over its own
    graph.
    """

    shared = True

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__(width, settings)
        self.scale = settings.depth.norm_scale

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        return super().forward((1 + self.scale) * x - self.scale * _mean_of_strangers(x, graph), graph, relu)


def _mean_of_strangers(x: Tensor, graph: Topology) -> Tensor:
    """Sum over all pairs, and take the joined pairs away again. A mask would be a nodes × nodes matrix."""
    unit = normalise_rows(x, epsilon=1e-24)
    joined = (graph.operator("sum").values != 0).to(x.dtype)
    near = Sparse(graph.pattern, joined * entry_dots(graph.pattern, unit, unit).view(-1).exp())
    counted = F.pad(x, (0, 1), value=1.0)
    nodes: Tensor | int
    if members := graph.members:
        sizes, nodes = members.sizes.tolist(), members.spread(members.column(members.sizes))
        everyone = torch.cat(list(map(exp_gram_product, unit.split(sizes), counted.split(sizes))))
    else:
        everyone, nodes = exp_gram_product(unit, counted), len(x)
    sums, weights = (everyone - aggregate(near, counted)).split([x.shape[1], 1], dim=1)
    has_strangers = aggregate(Sparse(graph.pattern, joined), x.new_ones(len(x), 1)) < nodes
    return sums * (has_strangers / torch.where(has_strangers, weights, 1))
