"""How good a set of scores is. These run at every epoch, so they are plain NumPy."""

from collections.abc import Callable

import numpy as np


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    shifted = scores.astype(np.float64) - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def confusion(scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
    classes = scores.shape[1]
    return np.bincount(labels * classes + scores.argmax(1), minlength=classes**2).reshape(classes, classes)


def accuracy(scores: np.ndarray, labels: np.ndarray) -> float:
    return float((scores.argmax(1) == labels).mean())


def loss(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean cross-entropy."""
    return float(-log_probabilities(scores)[np.arange(len(labels)), labels].mean())


def macro_f1(scores: np.ndarray, labels: np.ndarray) -> float:
    """The mean of 2 TP / (2 TP + FP + FN) over the classes that occur or are predicted."""
    counts = confusion(scores, labels)
    mentions = counts.sum(0) + counts.sum(1)
    return float((2 * counts.diagonal()[mentions > 0] / mentions[mentions > 0]).mean())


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


Metric = Callable[[np.ndarray, np.ndarray], float]


def defined_metrics(labels: np.ndarray, classes: int) -> dict[str, Metric]:
    """The metrics that nodes with these labels can have."""
    ranking = [roc_auc, average_precision] if classes == 2 and len(np.unique(labels)) == 2 else []
    return {metric.__name__: metric for metric in [accuracy, loss, macro_f1, *ranking] if len(labels)}
