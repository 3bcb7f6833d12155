"""The target that gives each example a number, and its metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import LABEL_SCALES, Graph
from gearflow.tasks.seams import Formula, Kept, Rule, Target, Task

if TYPE_CHECKING:
    import torch
    from torch import Tensor

MOST_KEPT = 300
"""The test examples of a run whose predictions are kept for the report's figure."""


@dataclass(frozen=True)
class Number(Target):
    """The output and the truth are (y − offset) / scale. Scores are in the unit of y."""

    name = "number"
    offset: float = 0.0
    scale: float = 1.0

    @classmethod
    def fitted(cls, graph: Graph, train: np.ndarray) -> Self:
        """The training examples get mean 0 and deviation 1."""
        values = graph.labels[train]
        return cls(1, float(values.mean()), float(values.std()) if np.ptp(values) else 1.0)

    def truth_of(self, labels: np.ndarray) -> np.ndarray:
        return (labels - self.offset) / self.scale

    def in_graph_terms(self, by_output: Any) -> Any:
        return by_output * self.scale + self.offset

    def for_users(self, predictions: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.in_graph_terms(predictions), self.in_graph_terms(truth)

    def criterion(
        self, truth: np.ndarray, settings: Settings, device: "torch.device"
    ) -> "Callable[[Tensor, Tensor], Tensor]":
        """The mean squared error."""
        return lambda outputs, truth: (outputs[:, 0] - truth.to(outputs.dtype)).square().mean()

    def metrics(self, truth: np.ndarray) -> dict[str, Formula]:
        def on_host(formula: Callable[[Any, Any], Any], outputs: np.ndarray, truth: np.ndarray) -> float:
            return float(formula(truth.astype(np.float64), outputs))

        return {name: partial(on_host, formula) for name, formula in self._formulas(truth).items()}

    def device_metrics(self, truth: np.ndarray, device: "torch.device") -> "Mapping[str, Callable[[Tensor], Tensor]]":
        import torch

        values = torch.tensor(truth, dtype=torch.float64, device=device)
        return {name: partial(formula, values) for name, formula in self._formulas(truth).items()}

    def _formulas(self, truth: np.ndarray) -> dict[str, Callable[[Any, Any], Any]]:
        """For arrays and tensors alike. R² is 1 − squared error / variance, so equal examples have none."""

        def loss(truth: Any, outputs: Any) -> Any:
            return ((outputs[:, 0] - truth) ** 2).mean()

        formulas = {
            "loss": loss,
            "rmse": lambda truth, outputs: self.scale * loss(truth, outputs) ** 0.5,
            "mae": lambda truth, outputs: self.scale * abs(outputs[:, 0] - truth).mean(),
        }
        if np.ptp(truth):
            formulas["r2"] = lambda truth, outputs: 1 - loss(truth, outputs) / ((truth - truth.mean()) ** 2).mean()
        return formulas

    def baseline(self, truth: np.ndarray) -> np.ndarray:
        """The training mean."""
        return truth.mean(keepdims=True)

    def predictions(self, outputs: "Tensor") -> "Tensor":
        return outputs[:, 0].double()

    def kept(self, task: Task, outputs: Mapping[str, np.ndarray], settings: Settings) -> Kept:
        truth = task.examples("test").truth
        sample = np.random.default_rng(0).permutation(len(truth))[:MOST_KEPT]
        predicted, true = self.for_users(outputs["test"][sample, 0].astype(np.float64), truth[sample])
        return {"numbers": {"true": _short(true), "predicted": _short(predicted)}}

    def decision(self, seeds: Sequence[tuple[Target, Kept]], graph: Graph) -> Rule:
        rule = super().decision(seeds, graph)
        if scale := graph.encoding.get("label_scale"):
            return Rule(rule.decide, f"{rule.words} on the {scale} scale, turned back into the label's unit")
        return rule

    def columns(self, predictions: np.ndarray, predicted: np.ndarray, graph: Graph) -> dict[str, Any]:
        """In the unit of the user's column, even where its logarithm was learned."""
        if scale := graph.encoding.get("label_scale"):
            undo = LABEL_SCALES[scale].undo
            return {"predicted": undo(predicted), "label": undo(graph.labels), f"predicted_{scale}": predicted}
        return {"predicted": predicted, "label": graph.labels}


def _short(values: np.ndarray) -> list[float]:
    return [float(f"{value:.7g}") for value in values]
