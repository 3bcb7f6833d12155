"""The target that gives each example one of several classes, and its metrics.

Metrics run at every epoch, so they are plain NumPy.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from gearflow.catalogue.metrics import metrics_of
from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph
from gearflow.tasks.seams import Formula, Target

if TYPE_CHECKING:
    import torch
    from torch import Tensor


@dataclass(frozen=True)
class OneClass(Target):
    """An output is a class's logit, and the truth is the number of that output, or -1 where it is unknown."""

    name = "class"
    order: np.ndarray | None = field(default=None, compare=False)

    @property
    def classes(self) -> np.ndarray:
        """The graph's class of each output."""
        return np.arange(self.outputs) if self.order is None else self.order

    def criterion(
        self, truth: np.ndarray, settings: Settings, device: "torch.device"
    ) -> "Callable[[Tensor, Tensor], Tensor]":
        """The cross-entropy. `class_weight: balanced` weighs each example by 1 / the size of its class."""
        import torch

        if settings.training.class_weight != "balanced":
            return torch.nn.functional.cross_entropy
        shares = 1 / np.maximum(np.bincount(truth, minlength=self.outputs), 1)
        weights = torch.tensor(shares, dtype=torch.float32, device=device)
        weighted = partial(torch.nn.functional.cross_entropy, weight=weights)
        if settings.batching == "full":
            return weighted
        # Dividing by a batch's own weights would undo them where it has mostly one class, as a cluster does.
        mean_weight = float(shares[truth].mean())
        return lambda outputs, classes: weighted(outputs, classes, reduction="sum") / (mean_weight * len(classes))

    def metrics(self, truth: np.ndarray) -> dict[str, Formula]:
        binary = self.outputs == 2 and len(np.unique(truth)) == 2
        own = metrics_of(self.name)
        return {metric.name: globals()[metric.name] for metric in own if binary or not metric.two_classes}

    def device_metrics(self, truth: np.ndarray, device: "torch.device") -> "Mapping[str, Callable[[Tensor], Tensor]]":
        from gearflow.tasks.one_class_device import formulas

        return formulas(truth, self.outputs, device)

    def predictions(self, outputs: "Tensor") -> "Tensor":
        return outputs.softmax(1)

    def columns(self, predictions: np.ndarray, truth: np.ndarray, graph: Graph) -> dict[str, Any]:
        names = np.array([*graph.class_names, None], object)
        return {
            "predicted": names[predictions.argmax(axis=1)],
            "confidence": predictions.max(axis=1),
            "label": names[truth],
            **{f"p_{name}": column for name, column in zip(graph.class_names, predictions.T, strict=True)},
        }

    def for_users(self, predictions: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return predictions[:, np.argsort(self.classes)], np.append(self.classes, -1)[truth]

    def confusion(self, outputs: np.ndarray, truth: np.ndarray) -> list[list[int]]:
        """In the graph's numbering."""
        pairs, counts = np.unique(
            self.classes[truth] * self.outputs + self.classes[outputs.argmax(1)], return_counts=True
        )
        return np.column_stack([*np.divmod(pairs, self.outputs), counts]).tolist()


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    shifted = scores.astype(np.float64) - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def accuracy(scores: np.ndarray, labels: np.ndarray) -> float:
    return float((scores.argmax(1) == labels).mean())


def loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean cross-entropy."""
    return float(-log_probabilities(scores)[np.arange(len(labels)), labels].mean())


def macro_f1(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean of 2 TP / (2 TP + FP + FN) over the classes that occur or are predicted."""
    classes, predicted = scores.shape[1], scores.argmax(1)
    hits = np.bincount(labels[labels == predicted], minlength=classes)
    mentions = np.bincount(labels, minlength=classes) + np.bincount(predicted, minlength=classes)
    return float((2 * hits[mentions > 0] / mentions[mentions > 0]).mean())


def _above_thresholds(scores: np.ndarray, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """True and false positives as the threshold on class 1's margin falls through its distinct values."""
    _, level = np.unique(scores[:, 0].astype(np.float64) - scores[:, 1], return_inverse=True)
    return np.bincount(level, positive).cumsum(), np.bincount(level, ~positive).cumsum()


def roc_auc(scores: np.ndarray, labels: np.ndarray) -> float:
    """The chance that a node of class 1 outscores one of class 0, with ties as a half."""
    true, false = _above_thresholds(scores, labels == 1)
    return float(np.trapezoid(np.append(0, true / true[-1]), np.append(0, false / false[-1])))


def average_precision(scores: np.ndarray, labels: np.ndarray) -> float:
    """Σ (recall step) × precision over the thresholds, with class 1 as the positive one."""
    true, false = _above_thresholds(scores, labels == 1)
    return float((np.diff(true, prepend=0) / true[-1] * true / (true + false)).sum())
