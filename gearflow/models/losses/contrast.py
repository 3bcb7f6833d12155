"""GearGNN's structure-guided contrastive loss."""

from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import label_type_of
from gearflow.data.matrices import canonical
from gearflow.models.dense import Dense
from gearflow.models.draws import drawn
from gearflow.models.network import Inputs
from gearflow.ops.dropout import draw_key
from gearflow.ops.normalise import normalise_rows
from gearflow.ops.overlap import overlap
from gearflow.ops.sparse import Pattern


class Pairs(NamedTuple):
    centres: np.ndarray
    others: np.ndarray
    """For each centre, a row of its neighbours and a row of distant nodes."""
    weights: np.ndarray
    """σ for the neighbours and γ for the distant nodes. A draw that is no such pair has 0."""


class Contrast(nn.Module):
    """α (Σ σ_ij softplus(−c_ij / τ) + Σ γ_ik softplus(c_ik / τ)), which is Eq. 5 with f = sigmoid(c / τ).

    c is the cosine of two nodes' linear projections. i is a sampled centre, j one of its neighbours and k a node
    that is not. With `contrast_reduction: mean`, each sum is divided by its number of pairs.
    """

    def __init__(self, width: int, classes: int, settings: Settings) -> None:
        super().__init__()
        self.classes, self.settings = classes, settings
        self.projection = Dense(width, settings.size.width, settings.layer.init, bias=False)
        self.samplers: dict[Inputs, PairSampler] = {}

    def forward(self, embedding: Tensor, inputs: Inputs) -> Tensor:
        if inputs not in self.samplers:
            self.samplers = {inputs: PairSampler(inputs, self.classes, self.settings)}
        sampler, dtype = self.samplers[inputs], embedding.dtype

        def draw() -> tuple[Tensor, Tensor, Tensor]:
            return self.terms(sampler.draw(np.random.default_rng(draw_key())), dtype)

        return self.loss(embedding, *drawn(draw, embedding.device))

    def terms(self, pairs: Pairs, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
        """A row for each centre, of itself and its others; each other's ∓1/τ; and each pair's factor in the loss."""
        count, _, each = pairs.others.shape
        weights = pairs.weights * self.settings.contrastive.contrast_weight
        if self.settings.contrastive.contrast_reduction == "mean":
            weights = weights / np.maximum(pairs.weights.sum((0, 2), keepdims=True), 1)
        nodes = np.column_stack([pairs.centres, pairs.others.reshape(count, -1)])
        signs = np.repeat([-1, 1], each) / self.settings.contrastive.contrast_temperature
        return torch.from_numpy(nodes), torch.tensor(signs, dtype=dtype), torch.tensor(weights.ravel(), dtype=dtype)

    def loss(self, embedding: Tensor, nodes: Tensor, signs: Tensor, weights: Tensor) -> Tensor:
        picks = nodes.flatten()
        # Project whichever are fewer: the sampled rows, or all of them.
        if len(picks) < len(embedding):
            unit = self._project(embedding.index_select(0, picks))
        else:
            unit = self._project(embedding).index_select(0, picks)
        centres, others = unit.view(*nodes.shape, -1).split([1, len(signs)], dim=1)
        return F.softplus((centres * others).sum(2) * signs).flatten() @ weights

    def _project(self, rows: Tensor) -> Tensor:
        return normalise_rows(self.projection(rows), epsilon=1e-12)


class PairSampler:
    """Draws with replacement. σ = 1 − d and γ = 1 + d, each scaled to mean 1, for a distance d in [0, 1].

    `hamming` is the share of nodes joined to just one of the two. `jaccard` is 1 − |N_i ∩ N_j| / |N_i ∪ N_j|, where
    a neighbourhood includes its own node.
    """

    def __init__(self, inputs: Inputs, classes: int, settings: Settings) -> None:
        self.adjacency, self.settings = inputs.graph.adjacency, settings
        if settings.data.directed:  # this passes no message, so an edge makes neighbours of both its ends
            self.adjacency = canonical(self.adjacency + self.adjacency.T)
        self.pattern, self.degrees = Pattern.of(self.adjacency), np.diff(self.adjacency.indptr)
        # Each centre is drawn from its own stretch of the pool.
        from_train = settings.contrastive.contrast_from == "train"
        if from_train and label_type_of(inputs.train_labels) == "class":
            self.pool = inputs.train[np.argsort(inputs.train_labels, kind="stable")]
            sizes = np.unique(inputs.train_labels, return_counts=True)[1]
            stretches = np.stack([sizes.cumsum() - sizes, sizes])
        else:
            self.pool = inputs.train if from_train else np.arange(inputs.graph.nodes)
            stretches = np.tile([[0], [len(self.pool)]], classes)
        self.starts, self.sizes = stretches.repeat(settings.contrastive.contrast_centres, axis=1)
        self.neighbours = np.append(self.adjacency.indices, 0)  # so that a last node without edges may draw too

    def draw(self, random: np.random.Generator) -> Pairs:
        centres = self.pool[self.starts + (random.random(len(self.sizes)) * self.sizes).astype(np.int64)]
        nodes, degrees = len(self.degrees), self.degrees[centres, None]
        near, far = random.random((2, len(centres), self.settings.contrastive.contrast_neighbours))
        near = self.neighbours[self.adjacency.indptr[centres, None] + (near * degrees).astype(np.int64)]
        others = np.stack([near, (far * nodes).astype(np.int64)], axis=1)

        shared, joined = overlap(self.pattern, centres[:, None, None], others)
        both = degrees[:, None] + self.degrees[others]
        if self.settings.contrastive.contrast_distance == "hamming":
            distance = (both - 2 * shared) / nodes
        else:
            shared = shared + 2 * joined
            distance = 1 - shared / (both + 2 - shared)
        valid = np.stack([joined[:, 0], ~joined[:, 1] & (others[:, 1] != centres[:, None])], axis=1)
        weights = valid * (1 + distance * [[-1], [1]])
        scale = valid.sum((0, 2), keepdims=True) / np.maximum(weights.sum((0, 2), keepdims=True), 1e-30)
        return Pairs(centres, others, weights * scale)
