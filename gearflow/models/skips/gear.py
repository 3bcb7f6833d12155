"""GearGNN's weight-decaying graph residual connection."""

import math

import numpy as np
import torch
from torch import Tensor

from gearflow.catalogue.settings import Settings
from gearflow.data.on_disk import stretches
from gearflow.models.members import Members
from gearflow.models.skips.residual import Residual
from gearflow.models.slots import History
from gearflow.models.topology import Topology
from gearflow.ops.normalise import normalise_rows
from gearflow.ops.similarity import add_by_similarity, mean_cosine


class Gear(Residual):
    """H(l) = exp(cos(H(1), H̃(l)) − l/λ) H̃(l) + H(l − span), which is Eq. 4. The cosine is a mean over the nodes.

    λ is `decay`. `similarity: false` leaves out the cosine, and `decay: null` leaves out l/λ. In a collection, each
    graph has its own cosine and diameter.
    """

    def __init__(self, number: int, width: int, settings: Settings) -> None:
        super().__init__(number, width, settings)
        self.number, self.decay, self.similarity = number, settings.depth.decay, settings.depth.similarity

    def forward(self, x: Tensor, history: History, graph: Topology) -> Tensor:
        skipped = history.recent[self.span - 1]
        if members := graph.members:
            return torch.addcmul(skipped, x, members.spread(self._weights_by_graph(x, history, members)))
        if self.similarity:
            return add_by_similarity(x, history.first, self._log_decay(graph), skipped)
        return torch.add(skipped, x, alpha=math.exp(self._log_decay(graph)))

    def layer_weight(self, x: Tensor, history: History, graph: Topology) -> float:
        if graph.members:
            return self._weights_by_graph(x, history, graph.members).mean().item()
        pairs = ((x[rows], history.first[rows]) for rows in stretches(x.shape) if self.similarity)
        cosine = sum(mean_cosine(new, first).item() * (len(new) / len(x)) for new, first in pairs)
        return math.exp(cosine + self._log_decay(graph))

    def _weights_by_graph(self, x: Tensor, history: History, members: Members) -> Tensor:
        decays = members.diameters if self.decay == "auto" else np.full(members.count, self.decay or np.inf)
        assert decays is not None
        exponents = members.column(-self.number / decays)
        if self.similarity:
            new, first = (normalise_rows(each, epsilon=1e-24) for each in (x, history.first))
            exponents = exponents + members.mean((new * first).sum(1, keepdim=True))
        return exponents.exp()

    def _log_decay(self, graph: Topology) -> float:
        if self.decay is None:
            return 0
        return -self.number / (max(graph.diameter, 1) if self.decay == "auto" else self.decay)
