"""Telling which of two epochs is the better."""

import math
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from gearflow.catalogue.metrics import METRICS, selecting, why_lacking
from gearflow.common.text import either
from gearflow.errors import InputError
from gearflow.tasks.seams import Formula, Task


class Judge:
    """Ranks epochs by the validation examples: by `select_by`, and between equals by the lower loss."""

    def __init__(self, task: Task, select_by: str, own: dict[str, Formula]) -> None:
        self.keys, self.truth = task.examples("val")
        self.target = task.target
        select_by = selecting(select_by, self.target.name)
        available = self.target.metrics(self.truth) | own
        if select_by not in available:
            if reason := why_lacking(select_by, self.target.name):
                raise InputError(f"`select_by: {select_by}` cannot work: {reason}")
            two = select_by in METRICS and METRICS[select_by].two_classes and self.target.name == "class"
            need = (
                "two classes, with validation examples in both" if two else "more, or more varied, validation examples"
            )
            raise InputError(f"`select_by: {select_by}` needs {need}. Use {either(f'`{name}`' for name in available)}.")
        self.name, self.metric, self.loss = select_by, available[select_by], available["loss"]
        self.sign = METRICS[select_by].sign if select_by in METRICS else 1
        self.untried = list(own.values())

    def rank(self, outputs: np.ndarray) -> list[float]:
        if not np.isfinite(outputs).all():
            return [math.nan]
        while self.untried:  # a faulty metric should fail in the first epoch, and not after the last
            self.untried.pop()(outputs, self.truth)
        score = self.metric(outputs, self.truth)
        if self.name not in METRICS and not math.isfinite(score):
            raise InputError(f"the metric `{self.name}` returned {score}, which cannot choose an epoch.")
        return [self.sign * score, -self.loss(outputs, self.truth)]

    def on_device(self, device: torch.device) -> Callable[[Tensor], Tensor] | None:
        """`rank` for outputs that stay on the device, or None if it needs the host."""
        formulas = self.target.device_metrics(self.truth, device)
        if not {self.name, "loss"} <= formulas.keys():
            return None

        def rank(outputs: Tensor) -> Tensor:
            both = torch.stack([self.sign * formulas[self.name](outputs), -formulas["loss"](outputs)])
            return both.where(outputs.isfinite().all(), math.nan)

        return rank
