"""The values of `pooling`: one vector for each graph, from those of its nodes."""

from torch import Tensor, nn

from gearflow.models.dense import Dense
from gearflow.models.members import Members
from gearflow.ops.aggregate import aggregate
from gearflow.ops.attention import edge_softmax
from gearflow.ops.extremes import neighbour_max
from gearflow.ops.sparse import Sparse


class Pooling(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, x: Tensor, members: Members) -> Tensor:
        raise NotImplementedError


class Sum(Pooling):
    """Σ_v H_v."""

    def forward(self, x: Tensor, members: Members) -> Tensor:
        return members.sum(x)


class Mean(Pooling):
    """Σ_v H_v / n, which does not know the graph's size."""

    def forward(self, x: Tensor, members: Members) -> Tensor:
        return members.mean(x)


class Maximum(Pooling):
    """The entrywise maximum of the H_v."""

    def forward(self, x: Tensor, members: Members) -> Tensor:
        return neighbour_max(members.matrix, x)


class Attention(Pooling):
    """Σ_v softmax_v(H_v · a) H_v (Li et al., 2016)."""

    def __init__(self, width: int) -> None:
        super().__init__(width)
        self.gate = Dense(width, 1, bias=False)

    def forward(self, x: Tensor, members: Members) -> Tensor:
        return aggregate(Sparse(members.matrix.pattern, edge_softmax(members.matrix, self.gate(x))), x)
