"""Whether two nodes are linked, and the metrics that rank links above non-links."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from gearflow.catalogue.settings import Settings
from gearflow.data.graph import Graph
from gearflow.tasks import one_class
from gearflow.tasks.seams import Formula, Target

if TYPE_CHECKING:
    import torch
    from torch import Tensor

HITS = 100


@dataclass(frozen=True)
class Link(Target):
    """The output is a score, which is a logit if it was trained. The truth is 1 for a link and 0 for a non-link."""

    name = "link"
    outputs: int = 1
    pooled: bool = True
    """Every link is ranked among all the non-links. Otherwise each is followed by its own."""

    def criterion(
        self, truth: np.ndarray, settings: Settings, device: "torch.device"
    ) -> "Callable[[Tensor, Tensor], Tensor]":
        """As `loss`."""
        from torch.nn.functional import binary_cross_entropy_with_logits

        def balanced(outputs: "Tensor", truth: "Tensor") -> "Tensor":
            weights = 1 / truth.sum().where(truth > 0, len(truth) - truth.sum())
            return binary_cross_entropy_with_logits(outputs.view(-1), truth, weights, reduction="sum")

        return balanced

    def metrics(self, truth: np.ndarray) -> dict[str, Formula]:
        found: dict[str, Formula] = {"loss": loss, "mrr": self.mrr}
        for of_classes in (one_class.roc_auc, one_class.average_precision):
            found[of_classes.__name__] = _of_one_score(of_classes)
        rivals = (truth == 0).sum() if self.pooled else np.median(np.bincount(truth.cumsum())[1:] - 1)
        return found | {"hits_100": self.hits_100} if rivals >= HITS else found

    def hits_100(self, scores: np.ndarray, truth: np.ndarray) -> float:
        """The share of links that score strictly above the 100th best non-link. A tie is no hit."""
        above, tied = self._rivals(scores[:, 0], truth == 1)
        return float((above + tied < HITS).mean())

    def mrr(self, scores: np.ndarray, truth: np.ndarray) -> float:
        """The mean of 1 / (1 + the non-links above a link + half of those that tie with it)."""
        above, tied = self._rivals(scores[:, 0], truth == 1)
        return float((1 / (1 + above + tied / 2)).mean())

    def _rivals(self, scores: np.ndarray, is_link: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each link, how many non-links score higher, and how many the same."""
        own, others = scores[is_link], scores[~is_link]
        if self.pooled:
            others = np.sort(others)
            below, not_above = (np.searchsorted(others, own, side) for side in ("left", "right"))
            return len(others) - not_above, not_above - below
        link = is_link.cumsum()[~is_link] - 1
        return np.bincount(link, others > own[link], len(own)), np.bincount(link, others == own[link], len(own))

    def baseline(self, truth: np.ndarray) -> np.ndarray:
        """One score for all pairs, whose average precision is the share of links among them."""
        return np.zeros(1)

    def predictions(self, outputs: "Tensor") -> "Tensor":
        """The scores themselves: a probability would hold only for the share of non-links that training drew."""
        return outputs[:, 0]

    def columns(self, predictions: np.ndarray, predicted: np.ndarray, graph: Graph) -> dict[str, Any]:
        return {"score": predictions}


def loss(scores: np.ndarray, truth: np.ndarray) -> float:
    """The mean of −log sigmoid(score) over the links, plus that of −log sigmoid(−score) over the non-links."""
    logits = scores[:, 0].astype(np.float64)
    return float(np.logaddexp(0, -logits[truth == 1]).mean() + np.logaddexp(0, logits[truth == 0]).mean())


def _of_one_score(of_classes: Formula) -> Formula:
    return lambda scores, truth: of_classes(np.column_stack([np.zeros(len(scores)), scores]), truth)
