"""What the batchings of one graph's nodes share."""

from dataclasses import replace

import numpy as np
import torch
from scipy.sparse import csr_array

from gearflow.catalogue.settings import Settings
from gearflow.models.network import Inputs
from gearflow.tasks.seams import Task
from gearflow.tasks.whole_graph import WholeGraph


class Pieces(WholeGraph):
    """A step sees some of the nodes that training may see, and evaluation sees the whole graph."""

    fixed = False

    def __init__(self, task: Task, settings: Settings, seed: int, device: torch.device) -> None:
        super().__init__(task, settings, seed, device)
        view, (keys, self._truth) = task.views.get("train"), task.examples("train")
        self._adjacency = view["adjacency"] if view else task.adjacency
        self._features = view["features"] if view else task.features
        self._train = np.searchsorted(view["nodes"], keys) if view else keys
        self._example = np.full(self._adjacency.shape[0], -1, np.int32)
        self._example[self._train] = np.arange(len(keys))
        self._seed = seed

    def _piece(self, nodes: np.ndarray, edges: csr_array) -> Inputs:
        """These nodes, numbered in their order, with `edges` among them."""
        examples = self._example[nodes]
        labelled = np.flatnonzero(examples >= 0)
        inputs = self._inputs(edges, self._features[nodes], labelled)
        return replace(inputs, train_labels=self._truth[examples[labelled]])
