"""The metrics of several labels that need no threshold. Each takes the truth and the logits, and gives float64.

No shape here depends on a value, so a CUDA graph can hold them.
"""

from collections.abc import Callable

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor


def formulas(truth: np.ndarray) -> dict[str, Callable[[Tensor, Tensor], Tensor]]:
    """Those that examples with this truth can have."""
    found: dict[str, Callable[[Tensor, Tensor], Tensor]] = {"loss": loss}
    if (truth.any(0) & ~truth.all(0)).any():
        found["roc_auc"] = lambda flags, logits: roc_aucs(flags, logits).nanmean()
    if truth.any():
        found["average_precision"] = lambda flags, logits: average_precisions(flags, logits).nanmean()
    return found


def loss(flags: Tensor, logits: Tensor) -> Tensor:
    """The binary cross-entropy, summed over the labels."""
    return F.binary_cross_entropy_with_logits(logits.double(), flags.double()) * flags.shape[1]


def average_precisions(flags: Tensor, logits: Tensor) -> Tensor:
    """For each label, the mean over its examples of the precision at the threshold that just lets each in, or NaN."""
    scores, flags = _descending(flags, logits)
    given = torch.searchsorted(scores, scores, right=True)
    return (flags * flags.cumsum(1).gather(1, given - 1) / given).sum(1) / flags.sum(1)


def roc_aucs(flags: Tensor, logits: Tensor) -> Tensor:
    """For each label, the chance that an example with it outscores one without, with ties as a half, or NaN."""
    scores, flags = _descending(flags, logits)
    examples, having = flags.shape[1], flags.sum(1)
    outscored = examples - (torch.searchsorted(scores, scores) + torch.searchsorted(scores, scores, right=True)) / 2.0
    return ((flags * outscored).sum(1) - having**2 / 2) / (having * (examples - having))


def _descending(flags: Tensor, logits: Tensor) -> tuple[Tensor, Tensor]:
    """A row for each label, the likeliest example first: the negated logits, and the truth."""
    scores, order = (-logits.T).contiguous().sort(1)
    return scores, flags.T.double().gather(1, order)
