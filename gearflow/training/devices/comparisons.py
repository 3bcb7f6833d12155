"""Checks of a device and a path against the CPU. The self-check, `gearflow doctor` and the benchmarks share them."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np

from gearflow.catalogue.settings import Settings
from gearflow.tasks.seams import Task
from gearflow.training.devices import op_cases
from gearflow.training.devices.samples import sample_settings, tiny_task
from gearflow.training.interleaving import interleave
from gearflow.training.learner import Learner
from gearflow.training.loop import Run, train
from gearflow.training.outcome import Outcome
from gearflow.training.process import running_on

Checks = dict[str, Callable[[], object]]
"""By name. Each raises if it finds a fault, and can be sent to another process."""

_OP_WIDTH = 50
_SCORE_TOLERANCE = 2e-3
_UPDATE_TOLERANCE = 0.02


class Mismatch(Exception):
    """A result is wrong by more than rounding."""


def op_checks(device: str, widths: Iterable[int] = (_OP_WIDTH,)) -> Checks:
    """Between them, these launch every Triton kernel."""
    return {
        f"{name}, width {width}": partial(op_cases.check_op, device, name, width)
        for width in widths
        for name in op_cases.ops(width)
    }


def model_checks(device: str, path: str, models: Iterable[str]) -> Checks:
    checks: Checks = {model: partial(_check_model, device, path, model) for model in models}
    if path.endswith("+replay"):
        checks["runs at once"] = partial(_check_runs_at_once, device, path)
    return checks


def compare_run(
    task: Task, settings: Settings, device: str, path: str, *, reference: str | None, recompute: bool | None = None
) -> Outcome:
    """Train as on the CPU's `reference` path, and compare each epoch's losses and what each weight has learned.

    The optimiser is SGD, since Adam would make a full step of a gradient's rounding.
    """
    if settings.is_trained:
        steady = {"optimizer": "sgd", "lr": 0.05, "clip": 1, "weight_decay": 0, "select_by": "loss", "metrics": []}
        settings = settings.changed(**steady)
    with running_on("cpu", threads=1):
        start = Learner(task, settings, 0).weights()
    expected = train(task, settings, 0, path=reference)
    with refusing_to_slow_down():
        found = train(task, settings, 0, device=device, path=path, recompute=recompute)
    if found.status != expected.status:
        raise Mismatch(f"the run's status is {found.status}, and on the CPU {expected.status}")
    if expected.status == "ok":
        _compare_curves(found, expected)
        if found.best_epoch == expected.best_epoch:  # rounding may part two epochs of one score
            _require_close("the validation loss", found.metrics["val_loss"], expected.metrics["val_loss"])
            _compare_updates(found.weights, expected.weights, start)
    return found


@contextmanager
def refusing_to_slow_down() -> Iterator[None]:
    """A step that cannot be recorded raises its UserWarning, and does not go on eagerly."""
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "This run is slower")
        yield


def _check_model(device: str, path: str, model: str) -> None:
    settings = sample_settings(model)
    taken = compare_run(tiny_task(), settings, device, path, reference="plain").path
    if taken != (path if settings.is_trained else path.removesuffix("+replay")):
        raise Mismatch(f"the run took the path {taken}")


def _check_runs_at_once(device: str, path: str) -> None:
    """Replayed Adam follows eager Adam. Neither a neighbour on another stream nor recomputation changes a bit."""
    task, settings = tiny_task(), sample_settings("geargnn", select_by="loss", epochs=3)
    with refusing_to_slow_down():
        alone = train(task, settings, 0, device=device, path=path)
        runs = [Run(task, settings, seed, device=device, path=path, recompute=not seed) for seed in (0, 1)]
        ends = dict(interleave(runs, len(runs)))
    for end in ends.values():
        if isinstance(end, BaseException):
            raise end
    together = ends[runs[0]]
    if isinstance(together, Outcome) and together.curve != alone.curve:
        raise Mismatch("a run's losses change beside another run")
    _compare_curves(alone, train(task, settings, 0, device=device, path=path.removesuffix("+replay")))


def _compare_curves(found: Outcome, expected: Outcome) -> None:
    if found.epochs != expected.epochs:
        raise Mismatch(f"the run took {found.epochs} epochs, and should take {expected.epochs}")
    for name, values in expected.curve.items():
        for epoch, pair in enumerate(zip(found.curve[name], values, strict=True), 1):
            _require_close(f"{name} in epoch {epoch}", *pair)


def _require_close(what: str, found: float, expected: float) -> None:
    if not abs(found - expected) <= _SCORE_TOLERANCE * abs(expected) + 1e-6:
        raise Mismatch(f"{what} is {found:.6g}, and should be {expected:.6g}")


def _compare_updates(
    found: dict[str, np.ndarray], expected: dict[str, np.ndarray], start: dict[str, np.ndarray]
) -> None:
    """A few steps move a weight so little that the weights themselves would agree under a wrong gradient."""
    moved = {name: np.linalg.norm(expected[name] - start[name]) for name in expected}
    for name, distance in moved.items():
        # Some gradients are only rounding, such as that of a bias before a norm.
        floor = 0.1 * np.median(list(moved.values())) + 1e-4 * np.linalg.norm(expected[name])
        if not (error := np.linalg.norm(found[name] - expected[name])) <= _UPDATE_TOLERANCE * (distance + floor):
            raise Mismatch(f"{name} is off by {error:.3g}, where training moved it by {distance:.3g}")
