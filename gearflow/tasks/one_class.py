"""The target that gives each example one of several classes, and its metrics.

Metrics run at every epoch, so they are plain NumPy.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gearflow.catalogue.metrics import metrics_of
from gearflow.catalogue.settings import Settings
from gearflow.common.text import printable
from gearflow.data.graph import Graph
from gearflow.data.on_disk import changed
from gearflow.tasks.calibration import Calibration, log_probabilities, reliability
from gearflow.tasks.seams import Formula, Kept, Rule, Target, Task

if TYPE_CHECKING:
    import torch
    from torch import Tensor


@dataclass(frozen=True)
class OneClass(Target):
    """An output is a class's logit, and the truth is the number of that output, or -1 where it is unknown."""

    name = "class"
    order: np.ndarray | None = field(default=None, compare=False)

    @classmethod
    def fitted(cls, graph: Graph, train: np.ndarray) -> Self:
        """A user's classes go by their training examples, the largest first, and between equals by the earliest.

        So no name counts. Of two classes the second is the positive one: the rarer, unless the dataset says which.
        """
        if not graph.fit_by_task:
            return cls(graph.classes)
        if (positive := graph.encoding["positive"]) is not None:
            return cls(2, np.array([1 - positive, positive]))
        in_turn = np.concatenate([graph.labels[train], graph.labels[graph.labelled], np.arange(graph.classes)])
        earliest = np.unique(in_turn, return_index=True)[1]
        return cls(graph.classes, np.lexsort((earliest, -np.bincount(graph.labels[train], minlength=graph.classes))))

    @property
    def classes(self) -> np.ndarray:
        """The graph's class of each output."""
        return np.arange(self.outputs) if self.order is None else self.order

    def truth_of(self, labels: np.ndarray) -> np.ndarray:
        return labels if self.order is None else np.append(np.argsort(self.order), -1)[labels]

    def in_graph_terms(self, by_output: Any) -> Any:
        return by_output[..., np.argsort(self.classes).tolist()]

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

    def kept(self, task: Task, outputs: Mapping[str, np.ndarray], settings: Settings) -> Kept:
        """The calibration, and the reliability on the test examples without and with it."""
        validation, test = (changed(outputs[part], log_probabilities) for part in ("val", "test"))
        trained = np.bincount(task.examples("train").truth, minlength=self.outputs)
        balanced = settings.training.class_weight == "balanced"
        calibration = Calibration.fit(np.exp(validation), task.examples("val").truth, trained, balanced)
        truth = task.examples("test").truth
        return {
            "calibration": asdict(calibration),
            "reliability": {
                "positive": int(self.classes[1]) if self.outputs == 2 else None,
                "raw": reliability(test, truth),
                "calibrated": reliability(changed(test, lambda logs: calibration.logs(np.exp(logs))), truth),
            },
        }

    def calibrated(self, predictions: np.ndarray, calibration: Kept, relearned: np.ndarray | None) -> np.ndarray:
        if calibration:
            trained = None if relearned is None else np.bincount(relearned, minlength=self.outputs).tolist()
            predictions = np.exp(Calibration(**calibration).logs(predictions, trained))
        return self.in_graph_terms(predictions).astype(np.float64)

    def decision(self, seeds: Sequence[tuple[Target, Kept]], graph: Graph) -> Rule:
        """Under balanced weights, argmax_c p_c / share_c. That has the best mean recall, which is what they aim at."""
        balanced = [(target, each) for target, each in seeds if each and each["balanced"]]
        if not balanced:
            return Rule(lambda probabilities: probabilities.argmax(1), "the likeliest class")
        counts = np.sum([own.in_graph_terms(np.add(each["trained"], each["validated"])) for own, each in balanced], 0)
        shares = counts / counts.sum()
        weights = np.divide(1, shares, out=np.zeros(len(shares)), where=shares > 0)
        words = "the class whose probability is the largest multiple of its share, as `class_weight: balanced` asks"
        if self.outputs == 2:
            words += f": {printable(graph.class_names[shares.argmin()])} above {shares.min():.3g}"
        return Rule(lambda probabilities: (probabilities * weights).argmax(1), words)

    def columns(self, predictions: np.ndarray, predicted: np.ndarray, graph: Graph) -> dict[str, Any]:
        names = np.array([*graph.class_names, None], object)
        return {
            "predicted": names[predicted],
            "confidence": predictions[np.arange(len(predicted)), predicted],
            "label": names[graph.labels],
            **{f"p_{name}": column for name, column in zip(graph.class_names, predictions.T, strict=True)},
        }

    def for_users(self, predictions: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.in_graph_terms(predictions), np.append(self.classes, -1)[truth]

    def confusion(self, outputs: np.ndarray, truth: np.ndarray) -> list[list[int]]:
        """In the graph's numbering."""
        pairs, counts = np.unique(
            self.classes[truth] * self.outputs + self.classes[outputs.argmax(1)], return_counts=True
        )
        return np.column_stack([*np.divmod(pairs, self.outputs), counts]).tolist()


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
