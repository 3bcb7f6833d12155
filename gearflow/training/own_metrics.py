"""The user's own metrics."""

from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import torch

from gearflow.errors import InputError
from gearflow.plugins import loading
from gearflow.plugins.references import split_reference
from gearflow.tasks.seams import Formula, Target


def formulas(references: Sequence[str], target: Target) -> dict[str, Formula]:
    """Each is called as function(predictions, truth), with arrays of its own."""
    named = {split_reference(reference)[1]: loading.load_callable(reference) for reference in references}
    return {name: partial(_score, name, function, target) for name, function in named.items()}


def _score(name: str, function: Callable[..., Any], target: Target, outputs: np.ndarray, truth: np.ndarray) -> float:
    score = function(*target.for_users(target.predictions(torch.tensor(outputs, dtype=torch.float64)).numpy(), truth))
    if isinstance(score, np.ndarray | torch.Tensor) and score.ndim == 0:
        score = score.item()
    if not isinstance(score, Real):
        raise InputError(f"the metric `{name}` must return one number, but returned a {type(score).__name__}.")
    return float(score)
