"""ContraNorm (Guo et al., 2023)."""

import torch
import torch.nn.functional as F
from torch import Tensor

from gearflow.models.norms.layer import LayerNorm
from gearflow.models.topology import Topology
from gearflow.ops.aggregate import aggregate, entry_dots
from gearflow.ops.normalise import normalise_rows
from gearflow.ops.sparse import Sparse
from gearflow.spec.study import Settings


class ContraNorm(LayerNorm):
    """LayerNorm((1 + s) H − s softmax(U Uᵀ) H), where U is H with rows of length 1 and s is `norm_scale`.

    The softmax leaves out a node and its neighbours, and is 0 for a node joined to all others. All layers share the
    LayerNorm. Time is quadratic in the nodes, and memory is linear.
    """

    shared = True

    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__(width, settings)
        self.scale = settings["norm_scale"]

    def forward(self, x: Tensor, graph: Topology, relu: bool) -> Tensor:
        return super().forward((1 + self.scale) * x - self.scale * _mean_of_strangers(x, graph), graph, relu)


def _mean_of_strangers(x: Tensor, graph: Topology) -> Tensor:
    """Sum over all pairs, and take the joined pairs away again. A mask would be a nodes × nodes matrix."""
    unit = normalise_rows(x, epsilon=1e-24)
    joined = (graph.operator("sum").values != 0).to(x.dtype)
    near = Sparse(graph.pattern, joined * entry_dots(graph.pattern, unit, unit).view(-1).exp())
    counted = F.pad(x, (0, 1), value=1.0)
    sums, weights = (_sums_over_all_pairs(unit, x) - aggregate(near, counted)).split([x.shape[1], 1], dim=1)
    has_strangers = aggregate(Sparse(graph.pattern, joined), x.new_ones(len(x), 1)) < len(x)
    return sums * (has_strangers / torch.where(has_strangers, weights, 1))


def _sums_over_all_pairs(unit: Tensor, x: Tensor) -> Tensor:
    """exp(U Uᵀ) [H | 1], from PyTorch's attention, which works in blocks.

    Attention divides by 1 + Z, where Z is the sum wanted and the 1 is from an extra key of zeros. That key's value
    marks a column of its own, which so comes out as 1 / (1 + Z).
    """
    width = x.shape[1]
    spare = 8 - width % 8  # the blocked kernels want equal widths that are multiples of 8
    keys, values = F.pad(unit, (0, spare, 0, 1)), F.pad(x, (0, spare, 0, 1))
    values[-1, width] = 1
    out = F.scaled_dot_product_attention(keys[None, None, :-1], keys[None, None], values[None, None], scale=1.0)[0, 0]
    total = out[:, width : width + 1].reciprocal()
    return torch.cat([out[:, :width] * total, total - 1], dim=1)
