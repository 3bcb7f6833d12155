"""Every metric, declared once. `select_by`, the result schemas, the report and the reference page all read this.

A metric's formula is the function of the same name in its target's module.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gearflow.common.text import either


@dataclass(frozen=True)
class TargetKind:
    """What is known of a target without its code."""

    words: str
    usual: str
    """The metric that runs select by, and reports show, unless the spec names another."""
    task: str | None = None
    """The task that always has this target. Any other target is a dataset's `label_type`."""


TARGETS = {
    "class": TargetKind("classes", "accuracy"),
    "multi": TargetKind("several labels", "average_precision"),
    "number": TargetKind("numbers", "rmse"),
    "link": TargetKind("links", "average_precision", task="links"),
}


@dataclass(frozen=True)
class Metric:
    name: str
    words: str
    targets: tuple[str, ...] = ("class",)
    higher_is_better: bool = True
    share: bool = True
    """It lies in [0, 1], and reports show it in percent."""
    two_classes: bool = False
    """Of classes, it exists only where there are just two, and both occur."""

    @property
    def sign(self) -> int:
        """The factor that makes a higher value a better one."""
        return 1 if self.higher_is_better else -1


METRICS = {
    metric.name: metric
    for metric in (
        Metric("loss", "loss", tuple(TARGETS), higher_is_better=False, share=False),
        Metric("accuracy", "accuracy"),
        Metric("micro_f1", "micro F1", ("multi",)),
        Metric("macro_f1", "macro F1", ("class", "multi")),
        Metric("roc_auc", "ROC AUC", ("class", "multi", "link"), two_classes=True),
        Metric("average_precision", "average precision", ("class", "multi", "link"), two_classes=True),
        Metric("mrr", "MRR", ("link",)),
        Metric("hits_100", "Hits@100", ("link",)),
        Metric("rmse", "RMSE", ("number",), higher_is_better=False, share=False),
        Metric("mae", "MAE", ("number",), higher_is_better=False, share=False),
        Metric("r2", "R²", ("number",), share=False),
    )
}
"""From the general to the particular. Where models select by different ones, the last of them ranks them all."""

AUTO = "auto"
"""As `select_by`, the usual metric of the run's target."""

PARTS = {"test": "test", "val": "validation", "holdout": "held-out"}
"""The parts of a split that are scored: the prefix of their columns, and their name in words."""

SCORES = {f"{part}_{metric.name}": metric for part in PARTS for metric in METRICS.values()}
"""The metric behind each column of scores."""


def target_name(known: Mapping[str, Any]) -> str | None:
    """From the `task` and the `label_type`. None while it hangs on a label type that is not known."""
    fixed = (name for name, target in TARGETS.items() if target.task == known["task"])
    return next(fixed, known.get("label_type"))


def metrics_of(target: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if target in metric.targets]


def usual_score(target: str) -> str:
    return f"test_{TARGETS[target].usual}"


def selecting(select_by: str, target: str) -> str:
    """The metric that `select_by` stands for."""
    return TARGETS[target].usual if select_by == AUTO else select_by


def settled(options: Mapping[str, Any], target: str) -> dict[str, Any]:
    """The options, with the metric that their `select_by` stands for."""
    return {name: selecting(value, target) if name == "select_by" else value for name, value in options.items()}


def why_lacking(name: str, target: str) -> str | None:
    """Why a target has no such metric, and what to use. None if it has, or the metric is the user's own."""
    if name not in METRICS or target in METRICS[name].targets:
        return None
    meant = either(TARGETS[other].words for other in METRICS[name].targets)
    own = either(f"`{metric.name}`" for metric in metrics_of(target))
    return f"this metric is for {meant}, and not for {TARGETS[target].words}. Use {own}."
