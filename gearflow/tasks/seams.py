"""Task, Target and Batch: all that the training loop knows of what is being learned.

Nothing here imports torch, so a job that only splits and masks a graph starts quickly.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, Self, TypedDict

import numpy as np
from scipy.sparse import csr_array

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph
from gearflow.data.matrices import Matrix

if TYPE_CHECKING:
    import torch
    from torch import Tensor

    from gearflow.models.network import Inputs
    from gearflow.tasks.heads import Head

Formula = Callable[[np.ndarray, np.ndarray], float]
"""A metric, from the outputs and the truth of some examples."""

Kept = Mapping[str, Any]
"""JSON values that a run keeps beside its weights."""

SplitPart = Literal["train", "val", "test", "holdout", "all"]


class Examples(NamedTuple):
    keys: np.ndarray
    """A row for each example, which the task's head understands: a node's number, or the two ends of a link."""
    truth: np.ndarray


class View(TypedDict):
    """Some of a task's nodes, in ascending order, with the edges among them and their features."""

    nodes: np.ndarray
    adjacency: csr_array
    features: Matrix


class Rule(NamedTuple):
    """How the mean prediction of several seeds becomes the answer."""

    decide: Callable[[np.ndarray], np.ndarray]
    words: str


@dataclass(frozen=True)
class Target(ABC):
    """What is predicted of each example."""

    name: ClassVar[str]
    """Its key in `catalogue.metrics.TARGETS`."""
    outputs: int
    """The numbers that a model gives for one example."""

    @classmethod
    def fitted(cls, graph: Graph, train: np.ndarray) -> Self:
        """The target for a graph's labels. Those of the training examples alone decide it."""
        return cls(graph.classes)

    def truth_of(self, labels: np.ndarray) -> np.ndarray:
        """A graph's labels, in the terms of the outputs."""
        return labels

    def in_graph_terms(self, by_output: Any) -> Any:
        """An array or tensor of outputs or predictions, with classes in the graph's order and numbers in its unit."""
        return by_output

    @abstractmethod
    def criterion(
        self, truth: np.ndarray, settings: Settings, device: "torch.device"
    ) -> "Callable[[Tensor, Tensor], Tensor]":
        """The training loss of outputs and their truth. It may be fitted to `truth`, that of all training examples."""

    @abstractmethod
    def metrics(self, truth: np.ndarray) -> dict[str, Formula]:
        """The metrics that examples with this truth can have. `loss` is always among them."""

    @abstractmethod
    def predictions(self, outputs: "Tensor") -> "Tensor":
        """The outputs on a scale on which those of several seeds can be averaged."""

    @abstractmethod
    def columns(self, predictions: np.ndarray, predicted: np.ndarray, graph: Graph) -> dict[str, Any]:
        """The columns of a prediction file, from `calibrated` predictions and the answers that a rule made of them."""

    def tuned(self, outputs: np.ndarray, truth: np.ndarray) -> Self:
        """With what the best epoch's validation outputs choose for its scores, such as thresholds."""
        return self

    def baseline(self, truth: np.ndarray) -> np.ndarray | None:
        """The outputs of a model that gives one answer to all, from the truth of the training examples."""
        return None

    def kept(self, task: "Task", outputs: Mapping[str, np.ndarray], settings: Settings) -> Kept:
        """Entries for a run's history, from its outputs by part: for reports, and under `calibration` for `predict`."""
        return {}

    def calibrated(self, predictions: np.ndarray, calibration: Kept, relearned: np.ndarray | None) -> np.ndarray:
        """In the graph's terms, in which seeds can be averaged.

        `relearned` is the truth that the model has learned from, if that is not what its run trained on.
        """
        return self.in_graph_terms(predictions)

    def decision(self, seeds: "Sequence[tuple[Target, Kept]]", graph: Graph) -> Rule:
        """For the mean of these seeds, each with its target and its calibration."""
        return Rule(lambda predictions: predictions, "the mean over the seeds")

    def for_users(self, predictions: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Copies of both in the graph's own terms, as a user's metric takes them."""
        return self.in_graph_terms(predictions).copy(), truth.copy()

    def device_metrics(self, truth: np.ndarray, device: "torch.device") -> "Mapping[str, Callable[[Tensor], Tensor]]":
        """The metrics that can score these examples' outputs with no read by the host, each as a float64 tensor.

        A run is replayed only if `loss` and its `select_by` are among them.
        """
        return {}

    def confusion(self, outputs: np.ndarray, truth: np.ndarray) -> list[list[int]]:
        """[true, predicted, count] for each pair of classes that occurs, where the target has classes."""
        return []


class Task(ABC):
    """What an example is, how the examples are split, and what the model may see of the graph.

    A kind of task is a dataclass of arrays and plain values, so that jobs can hand it on in a file.
    """

    adjacency: csr_array
    features: Matrix
    diameter: int
    views: Mapping[str, View] = MappingProxyType({})
    """What the `train` and the `val` examples see, where that is not the whole graph."""
    left_out: str = ""
    """The user's columns that the training labels showed to give the answer away."""
    sizes: np.ndarray | None = None
    """Where `adjacency` is several graphs side by side, the nodes of each."""

    @property
    def edge_width(self) -> int:
        """How many features an edge has."""
        return 0

    @classmethod
    @abstractmethod
    def split(cls, graph: Graph, settings: Settings, seed: int, diameter: int) -> Self:
        """The task under the data options. One seed gives every model the same split and mask."""

    @classmethod
    @abstractmethod
    def unsplit(cls, graph: Graph, settings: Settings, seed: int, diameter: int) -> Self:
        """The same with every known answer among the training examples."""

    @property
    @abstractmethod
    def target(self) -> Target: ...

    @abstractmethod
    def examples(self, part: SplitPart) -> Examples:
        """`all` is every example that gets a prediction, whether or not its truth is known."""

    @abstractmethod
    def names(self, graph: Graph) -> dict[str, Any]:
        """The columns that say, in a prediction file, which example each row is."""

    @abstractmethod
    def head(self, settings: Settings) -> "Head":
        """What turns the model's node vectors into the examples' outputs."""

    def labelled_nodes(self) -> Examples:
        """The nodes whose classes the model itself may read, as label propagation does."""
        return Examples(np.empty(0, np.int64), np.empty(0, np.int64))


def with_each_graph(task: Any, change: Callable[[csr_array, Matrix], Any]) -> Any:
    """The task with the `adjacency` and `features` that `change` makes of its own, and of each view's."""

    def changed(adjacency: csr_array, features: Matrix) -> dict[str, Any]:
        result = change(adjacency, features)
        return {"adjacency": result.adjacency, "features": result.features}

    views = {name: view | changed(view["adjacency"], view["features"]) for name, view in task.views.items()}
    return replace(task, **changed(task.adjacency, task.features), **({"views": views} if views else {}))


class Batch(NamedTuple):
    """The piece of a task that one pass sees, on the device."""

    inputs: "Inputs"
    keys: "Tensor"
    """Its examples, in the numbering of the nodes in `inputs`."""


class Batching(ABC):
    """Cuts a task into batches."""

    whole: "Inputs"
    """The whole graph, for what is measured of all nodes at once."""
    steps: int
    """In one epoch."""
    fixed = False
    """Every epoch is one step on the same tensors, so it can be recorded and replayed."""

    @abstractmethod
    def __init__(self, task: Task, settings: Settings, seed: int, device: "torch.device") -> None: ...

    @property
    def seen(self) -> "Inputs":
        """As much of the graph as training may see."""
        return self.whole

    @property
    def rate_factor(self) -> float:
        """On the learning rate."""
        return 1.0

    @property
    def nodes_in_step(self) -> int:
        """About how many nodes a step sees."""
        return self.whole.graph.nodes

    def evaluate_on_host(self) -> bool:
        """Put the batches of `covering` on the host, if that leaves less on the device. Says whether it does."""
        return False

    @abstractmethod
    def training(self, step: int) -> "tuple[Batch, Tensor]":
        """The batch of a step, counted from 1 across epochs, and the truth of its examples.

        It follows from the seed and `step` alone, so that a resumed run goes on as it would have.
        """

    @abstractmethod
    def covering(self, keys: np.ndarray) -> Iterator[Batch]:
        """Batches that hold just these examples, in their order."""
