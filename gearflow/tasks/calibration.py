"""Calibrating a run's class probabilities on its validation examples, and measuring them on its test examples.

Probabilities and counts here are in the task's numbering of the classes. Calibration changes no score of a run.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

_BINS = 10
_MOST_ENTRIES = 1_000_000
"""Validation examples × classes. Beyond this a sample is enough."""
_LOG_SCALE, _LOG_FLOOR, _BIAS = (0.0, 1.0), (-7.0, 3.0), (0.0, 0.5)
"""The mean and deviation of each parameter's normal prior."""


@dataclass(frozen=True)
class Calibration:
    """q_c ∝ π_c · ((p_c + floor) / a_c)^scale · exp(bias_c).

    π has the classes' shares of the training examples. `a` has the shares that the model took them to have, which are
    equal under balanced weights. The floor keeps a class possible that the model rules out, as label propagation does.
    """

    scale: float
    floor: float
    bias: Sequence[float]
    balanced: bool
    trained: Sequence[int]
    """The training examples of each class."""
    validated: Sequence[int]

    @classmethod
    def fit(cls, predictions: np.ndarray, truth: np.ndarray, trained: np.ndarray, balanced: bool) -> "Calibration":
        """The most probable parameters, given the predictions for some validation examples and their truth.

        The priors keep the model as it is where the examples say little. As in Platt's scaling, the targets are
        softened by one example's worth, so that n examples without a mistake do not make for certainty.
        """
        from scipy.optimize import minimize

        classes = len(trained)
        validated = np.bincount(truth, minlength=classes)
        start = cls(1.0, 0.0, [0.0] * classes, balanced, trained.tolist(), validated.tolist())
        sample = np.random.default_rng(0).permutation(len(truth))[: _MOST_ENTRIES // classes]
        predictions, count = predictions[sample].astype(np.float64), len(sample)
        targets = np.tile(_shares(trained) / (count + 1), (count, 1))
        targets[np.arange(count), truth[sample]] += count / (count + 1)
        mean, deviation = np.array([_LOG_SCALE, _LOG_FLOOR, *[_BIAS] * classes]).T

        def having(values: np.ndarray) -> Calibration:
            scale, floor = np.exp(values[:2]).tolist()
            return replace(start, scale=scale, floor=floor, bias=values[2:].tolist())

        def objective(values: np.ndarray) -> tuple[float, np.ndarray]:
            tried, strain = having(values), (values - mean) / deviation
            evidence = tried._evidence(predictions, tried.trained)
            logs = tried._weighed(evidence)
            error = np.exp(logs) - targets
            by_scale = tried.scale * (error * evidence).sum()
            by_floor = tried.scale * tried.floor * (error / (predictions + tried.floor)).sum()
            gradient = np.array([by_scale, by_floor, *error.sum(0)]) + strain / deviation
            return ((strain**2).sum() / 2 - (targets * logs).sum()) / count, gradient / count

        bounds = [(-7, 7), (-30, 0), *[(None, None)] * classes]
        return having(minimize(objective, mean, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-9}).x)

    def logs(self, predictions: np.ndarray, trained: Sequence[int] | None = None) -> np.ndarray:
        """log q. `trained` has the examples of each class, where the model has since learned from others."""
        return self._weighed(self._evidence(predictions.astype(np.float64), trained or self.trained))

    def _evidence(self, predictions: np.ndarray, trained: Sequence[int]) -> np.ndarray:
        assumed = 1 / len(trained) if self.balanced else _shares(trained)
        return np.log((predictions + self.floor) / assumed)

    def _weighed(self, evidence: np.ndarray) -> np.ndarray:
        return log_probabilities(self.scale * evidence + np.log(_shares(self.trained)) + self.bias)


def _shares(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    """With half an example more of each class, so that none is 0."""
    softened = np.add(counts, 0.5)
    return softened / softened.sum()


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    shifted = scores.astype(np.float64) - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def reliability(logs: np.ndarray, truth: np.ndarray) -> list[list[float]]:
    """[from, to, examples, mean probability, share that came true, mean log loss] for each bin with examples.

    Examples are binned by the probability of class 1 where there are two classes, and else by that of the likeliest.
    """
    rows = np.arange(len(truth))
    stated = np.ones_like(truth) if logs.shape[1] == 2 else logs.argmax(1)
    probability = np.exp(logs[rows, stated])
    bins = np.minimum((_BINS * probability).astype(int), _BINS - 1)
    measures = np.column_stack([probability, stated == truth, -logs[rows, truth]])
    return [
        [number / _BINS, (number + 1) / _BINS, int(count), *measures[bins == number].mean(0).round(6).tolist()]
        for number, count in zip(*np.unique(bins, return_counts=True), strict=True)
    ]
