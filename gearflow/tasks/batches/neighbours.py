"""GraphSAGE's batches (Hamilton et al., 2017): some training nodes, with a sample of what lies around them."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gearflow.catalogue.batch_sizes import batch_nodes, expected_reach, fan_outs
from gearflow.catalogue.parts import choices
from gearflow.catalogue.settings import Settings
from gearflow.common.seeds import stream
from gearflow.errors import InputError
from gearflow.models.network import Inputs
from gearflow.tasks.batches.order import Shuffled
from gearflow.tasks.batches.pieces import Pieces
from gearflow.tasks.batches.sampler import Neighbourhood, Sampler
from gearflow.tasks.seams import Batch, Task


class Neighbours(Pieces):
    """A node's drawn edges are scaled to weigh as much as all of its own do, so it has its degree in the whole graph.

    A layer's sums are then as large as they are in evaluation, and a fan-out above every degree changes nothing.
    """

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        super().__init__(task, settings, seed, device)
        if settings.use and "layers" not in settings.options and not isinstance(settings.training.fan_out, list):
            raise InputError("its depth is unknown. Give `fan_out` a number for each hop, as in `[15, 10]`.")
        nodes, self._fan_outs = self._adjacency.shape[0], fan_outs(settings)
        self._order = Shuffled(len(self._train), batch_nodes(settings, nodes), seed)
        self._sampler, self.steps = Sampler(self._adjacency), self._order.steps
        self._reach = expected_reach(settings, nodes, self._adjacency.nnz // 2)
        self._is_local = _reads_only_its_hops(settings)

    @property
    def nodes_in_step(self) -> int:
        return self._reach[-1]

    def training(self, step: int) -> tuple[Batch, Tensor]:
        examples = self._order.at(step)
        around = self._sampler.around(self._train[examples], self._fan_outs, stream(self._seed, "neighbours", step))
        keys = torch.arange(len(examples), device=self._device)
        truth = torch.tensor(self._truth[examples], device=self._device)
        return Batch(self._as_in_whole(around, self._device), keys), truth

    @cached_property
    def _validation(self) -> Batch | None:
        """If the validation nodes' scores depend on at most half of the graph, each epoch evaluates only that."""
        task, device = self._task, self._evaluating_on
        if task.views or not self._is_local:
            return super()._validation
        keys, nodes = task.examples("val").keys, task.adjacency.shape[0]
        reached = np.isin(np.arange(nodes), keys)
        for _ in self._fan_outs:
            reached |= reached @ task.adjacency > 0
        if not len(keys) or 2 * reached.sum() > nodes:
            return None
        around = self._sampler.around(keys, [nodes] * len(self._fan_outs), seed=0)
        return Batch(self._as_in_whole(around, device), torch.arange(len(keys), device=device))

    @cached_property
    def _degrees(self) -> np.ndarray:
        return self._adjacency.sum(axis=1)

    def _as_in_whole(self, around: Neighbourhood, device: torch.device) -> Inputs:
        inputs = self._piece(around.nodes, around.edges, device)
        graph, degrees, drawn = inputs.graph, self._degrees[around.nodes], around.edges.sum(axis=1)
        factors = graph.weights.new_tensor(np.divide(degrees, drawn, out=np.ones_like(degrees), where=drawn > 0))
        weights = graph.weights * factors.index_select(0, graph.pattern.rows)
        outside = graph.weights.new_tensor(np.where(drawn > 0, 0, degrees))
        return replace(inputs, graph=replace(graph, weights=weights, outside=outside, reach=around.reach))


def _reads_only_its_hops(settings: Settings) -> bool:
    """PairNorm and GearGNN's similarity span all nodes. So may a PyG layer, or the user's own code."""
    depth = settings.depth
    return (
        settings.architecture != "plugin"
        and settings.layer.backbone in choices("backbone")
        and depth.norm in ("none", "batch", "layer", "dgn")
        and depth.skip in ("none", *choices("skip"))
        and not (depth.skip == "gear" and depth.similarity)
    )
