"""What the batchings of one graph's nodes share."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array

from gearflow.catalogue.settings import Settings
from gearflow.data.matrices import Matrix
from gearflow.models.network import Inputs
from gearflow.tasks.seams import Task
from gearflow.tasks.whole_graph import WholeGraph, on_device


class Pieces(WholeGraph):
    """A step sees some of the nodes that training may see, and evaluation sees the whole graph.

    That is the model's own forward pass, which without gradients holds only the layers that later ones read.
    """

    fixed = False

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        super().__init__(task, settings, seed, device)
        view, (keys, self._truth) = task.views.get("train"), task.examples("train")
        self._adjacency = view["adjacency"] if view else task.adjacency
        self._features = view["features"] if view else task.features
        self._train = np.searchsorted(view["nodes"], keys) if view else keys
        self._example = np.full(self._adjacency.shape[0], -1, np.int32)
        self._example[self._train] = np.arange(len(keys))
        self._seed, self._evaluating_on = seed, device

    def evaluate_on_host(self) -> bool:
        self._evaluating_on = torch.device("cpu")
        return True

    def _all_of(self, adjacency: csr_array, x: Matrix, labelled: np.ndarray) -> Inputs:
        device = self._evaluating_on
        inputs = self._inputs(adjacency, on_device(x, device, streamed=True), labelled, device)
        return replace(inputs, graph=replace(inputs.graph, sparing=True))

    def _piece(self, nodes: np.ndarray, edges: csr_array, device: torch.device) -> Inputs:
        """These nodes, numbered in their order, with `edges` among them."""
        examples = self._example[nodes]
        labelled = np.flatnonzero(examples >= 0)
        inputs = self._inputs(edges, on_device(self._features[nodes], device), labelled, device)
        return replace(inputs, train_labels=self._truth[examples[labelled]])
