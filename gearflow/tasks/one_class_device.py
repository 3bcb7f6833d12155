"""The metrics of `one_class`, for choosing an epoch without leaving the device.

No shape here depends on a value, so a CUDA graph can hold them. Each gives a float64 tensor.
"""

from functools import partial

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def formulas(truth: np.ndarray, classes: int, device: torch.device) -> dict[str, partial[Tensor]]:
    """Each takes the outputs of the examples with this truth."""
    labels = torch.tensor(truth, dtype=torch.int64, device=device)
    found = {metric.__name__: partial(metric, labels) for metric in (accuracy, loss, macro_f1)}
    if classes == 2:
        ones, zeros = (torch.tensor(np.flatnonzero(truth == label), device=device) for label in (1, 0))
        found |= {metric.__name__: partial(metric, ones, zeros) for metric in (roc_auc, average_precision)}
    return found


def accuracy(labels: Tensor, scores: Tensor) -> Tensor:
    return _share((scores.argmax(1) == labels).sum(), len(labels))


def loss(labels: Tensor, scores: Tensor) -> Tensor:
    return -F.log_softmax(scores, 1, dtype=torch.float64).gather(1, labels[:, None]).mean()


def macro_f1(labels: Tensor, scores: Tensor) -> Tensor:
    classes = torch.arange(scores.shape[1], device=scores.device)
    true, predicted = labels[:, None] == classes, scores.argmax(1, keepdim=True) == classes
    mentions = true.sum(0) + predicted.sum(0)
    return (2 * (true & predicted).sum(0).double() / mentions.clamp_min(1)).sum() / (mentions > 0).sum()


def roc_auc(ones: Tensor, zeros: Tensor, scores: Tensor) -> Tensor:
    """An example of class 1 wins against each of class 0 that it outscores, and half against each that it equals."""
    own, other = _sorted_margins(ones, scores), _sorted_margins(zeros, scores)
    halves = 2 * len(zeros) - torch.searchsorted(other, own) - torch.searchsorted(other, own, right=True)
    return _share(halves.sum(), 2 * len(ones) * len(zeros))


def average_precision(ones: Tensor, zeros: Tensor, scores: Tensor) -> Tensor:
    """The mean, over the examples of class 1, of the precision at the threshold that just lets each in."""
    own, other = _sorted_margins(ones, scores), _sorted_margins(zeros, scores)
    true, false = (torch.searchsorted(margins, own, right=True) for margins in (own, other))
    return (true.double() / (true + false)).mean()


def _sorted_margins(examples: Tensor, scores: Tensor) -> Tensor:
    """Class 0's lead, so the likeliest to be of class 1 come first."""
    picked = scores.index_select(0, examples).double()
    return (picked[:, 0] - picked[:, 1]).sort().values


def _share(count: Tensor, total: int) -> Tensor:
    """CUDA would multiply by the reciprocal of a plain number, which rounds differently from NumPy's division."""
    return count / torch.full_like(count, total, dtype=torch.float64)
