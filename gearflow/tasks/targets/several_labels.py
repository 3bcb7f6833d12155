"""The target that gives each example any number of labels, and the thresholds that decide them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from scipy.special import expit, logit

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph
from gearflow.tasks.seams import Formula, Kept, Rule, Target, Task

if TYPE_CHECKING:
    import torch
    from torch import Tensor

FEWEST = 5
"""The validation examples that a label needs for its F1 to choose its threshold."""


@dataclass(frozen=True)
class SeveralLabels(Target):
    """An output is a label's logit, and the truth is a row of 0 and 1, or of -1 where it is unknown.

    A mean over labels leaves out those that none of the examples has.
    """

    name = "multi"
    shares: np.ndarray = field(compare=False)
    """Of the training examples, those that have each label."""
    thresholds: np.ndarray | None = field(default=None, compare=False)
    """The logit above which each label is given."""

    @classmethod
    def fitted(cls, graph: Graph, train: np.ndarray) -> Self:
        return cls(graph.classes, graph.labels[train].mean(0))

    def tuned(self, outputs: np.ndarray, truth: np.ndarray) -> Self:
        return replace(self, thresholds=np.array(list(map(_threshold, outputs.T, truth.T, self.shares))))

    def criterion(
        self, truth: np.ndarray, settings: Settings, device: "torch.device"
    ) -> "Callable[[Tensor, Tensor], Tensor]":
        """The binary cross-entropy, summed over the labels.

        `class_weight: balanced` gives a label's examples half of its weight, and the others the other half.
        """
        import torch

        shares = truth.mean(0).clip(1 / (len(truth) + 1), len(truth) / (len(truth) + 1))
        weights: dict[str, Any] = {}
        if settings.training.class_weight == "balanced":
            both = {"weight": 0.5 / (1 - shares), "pos_weight": (1 - shares) / shares}
            weights = {name: torch.tensor(each, dtype=torch.float32, device=device) for name, each in both.items()}
        entropy = torch.nn.BCEWithLogitsLoss(**weights)
        return lambda outputs, truth: self.outputs * entropy(outputs, truth.to(outputs.dtype))

    def metrics(self, truth: np.ndarray) -> dict[str, Formula]:
        """Without `thresholds`, the F1 scores choose them on the examples that they are given."""
        import torch

        from gearflow.tasks.targets.label_rankings import formulas

        def ranking(formula: "Callable[[Tensor, Tensor], Tensor]", outputs: np.ndarray, truth: np.ndarray) -> float:
            return float(formula(torch.tensor(truth), torch.tensor(outputs)))

        def micro_f1(outputs: np.ndarray, truth: np.ndarray) -> float:
            hits, given = self._counts(outputs, truth)
            return float(2 * hits.sum() / (given.sum() + truth.sum()))

        def macro_f1(outputs: np.ndarray, truth: np.ndarray) -> float:
            hits, given = self._counts(outputs, truth)
            occurs = truth.any(0)
            return float((2 * hits[occurs] / (given + truth.sum(0))[occurs]).mean())

        found: dict[str, Formula] = {name: partial(ranking, formula) for name, formula in formulas(truth).items()}
        return found | {"micro_f1": micro_f1, "macro_f1": macro_f1} if truth.any() else found

    def _counts(self, outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each label, the examples that are rightly given it, and all that are given it."""
        thresholds = self.tuned(outputs, truth).thresholds if self.thresholds is None else self.thresholds
        given = outputs > thresholds
        return (given & (truth == 1)).sum(0), given.sum(0)

    def device_metrics(self, truth: np.ndarray, device: "torch.device") -> "Mapping[str, Callable[[Tensor], Tensor]]":
        import torch

        from gearflow.tasks.targets.label_rankings import formulas

        flags = torch.tensor(truth, device=device)
        return {name: partial(formula, flags) for name, formula in formulas(truth).items()}

    def baseline(self, truth: np.ndarray) -> np.ndarray:
        """The labels' frequencies."""
        return logit((truth.sum(0) + 0.5) / (len(truth) + 1))

    def predictions(self, outputs: "Tensor") -> "Tensor":
        return outputs.double().sigmoid()

    def kept(self, task: Task, outputs: Mapping[str, np.ndarray], settings: Settings) -> Kept:
        import torch

        from gearflow.tasks.targets.label_rankings import average_precisions

        validation, test = (task.examples(part).truth for part in ("val", "test"))
        tuned = self.tuned(outputs["val"], validation)
        hits, given = tuned._counts(outputs["test"], test)
        by_label = {
            "validation_count": validation.sum(0),
            "count": test.sum(0),
            "predicted": given,
            "hits": hits,
            "average_precision": average_precisions(torch.tensor(test), torch.tensor(outputs["test"])).numpy(),
        }
        return {
            "calibration": {"thresholds": expit(tuned.thresholds).tolist()},
            "labels": {name: values.tolist() for name, values in by_label.items()},
        }

    def decision(self, seeds: Sequence[tuple[Target, Kept]], graph: Graph) -> Rule:
        thresholds = np.mean([calibration["thresholds"] for _, calibration in seeds], axis=0)
        words = (
            "each label whose probability is above its threshold, which the seeds chose on their validation examples"
        )
        return Rule(lambda probabilities: probabilities > thresholds, words)

    def columns(self, predictions: np.ndarray, predicted: np.ndarray, graph: Graph) -> dict[str, Any]:
        names = np.array(graph.class_names, object)

        def joined(flags: np.ndarray) -> np.ndarray:
            return np.array([";".join(names[row]) or "[]" for row in flags], object)

        return {
            "predicted": joined(predicted),
            "label": np.where(graph.labelled, joined(graph.labels == 1), np.array(None)),
            **{f"p_{name}": column for name, column in zip(names, predictions.T, strict=True)},
        }


def _threshold(scores: np.ndarray, flags: np.ndarray, share: float) -> float:
    """Midway between two scores: where F1 is best or, for a rare label, where it is given as often as it was seen."""
    descending, level = np.unique(-scores.astype(np.float64), return_inverse=True)
    hits, given = np.bincount(level, flags).cumsum(), np.bincount(level).cumsum()
    values = np.concatenate([[1 - descending[0]], -descending, [-descending[-1] - 1]])
    if hits[-1] >= FEWEST:
        levels = 1 + (hits / (given + hits[-1])).argmax()
    else:
        levels = np.abs(np.append(0, given) - share * len(scores)).argmin()
    return float(values[levels : levels + 2].mean())
