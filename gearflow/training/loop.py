"""Training one model on one task."""

import math
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from gearflow.catalogue.metrics import METRICS
from gearflow.catalogue.parts import part
from gearflow.catalogue.settings import Settings
from gearflow.common.text import either
from gearflow.errors import InputError
from gearflow.models.external import ignoring_weights
from gearflow.ops.cpu.launch import Kernel
from gearflow.tasks.seams import Formula, SplitPart, Task
from gearflow.training.checkpoint import Progress, load_checkpoint, save_checkpoint
from gearflow.training.learner import Learner
from gearflow.training.outcome import Outcome
from gearflow.training.process import running_on
from gearflow.training.schedule import Schedule

CHECKPOINT_SECONDS = 30.0

OnEpoch = Callable[[int, float, float | None], None]
"""Is told each epoch's number, training loss and validation score, which is signed so that higher is better."""

_SCORED: tuple[SplitPart, ...] = ("val", "test", "holdout")


class Judge:
    """Ranks epochs by the validation examples: by `select_by`, and between equals by the lower loss."""

    def __init__(self, task: Task, select_by: str, own: dict[str, Formula]) -> None:
        self.keys, self.truth = task.examples("val")
        available = task.target.metrics(self.truth) | own
        if select_by not in available:
            two = select_by in METRICS and METRICS[select_by].two_classes
            need = "two classes, with validation examples in both" if two else "other labels"
            raise InputError(f"`select_by: {select_by}` needs {need}. Use {either(f'`{name}`' for name in available)}.")
        self.name, self.metric, self.loss = select_by, available[select_by], available["loss"]
        self.sign = METRICS[select_by].sign if select_by in METRICS else 1
        self._untried = list(own.values())

    def rank(self, outputs: np.ndarray) -> list[float]:
        if not np.isfinite(outputs).all():
            return [math.nan]
        while self._untried:  # a faulty metric should fail in the first epoch, and not after the last
            self._untried.pop()(outputs, self.truth)
        score = self.metric(outputs, self.truth)
        if self.name not in METRICS and not math.isfinite(score):
            raise InputError(f"the metric `{self.name}` returned {score}, which cannot choose an epoch.")
        return [self.sign * score, -self.loss(outputs, self.truth)]


def train(
    task: Task,
    settings: Settings,
    seed: int,
    *,
    device: str = "cpu",
    threads: int = 1,
    checkpoint: Path | None = None,
    refit: bool = False,
    replay: Sequence[float] = (),
    on_epoch: OnEpoch | None = None,
) -> Outcome:
    """Train, and measure the epoch with the best validation score. Test labels are read once, after that choice.

    A run resumes from `checkpoint` and keeps it current. `refit` runs every epoch and keeps the last, so it needs no
    validation examples. `replay` has an earlier run's validation scores: a refit then runs one epoch for each, with the
    learning rate that that run had.
    """
    with running_on(device, threads):
        named = settings.training.metrics
        own = part("training", "metrics")(named, task.target) if named else {}
        judge = None if refit else Judge(task, settings.training.select_by, own)
        learner = Learner(task, settings, seed, device)
        resumed = load_checkpoint(checkpoint, learner) if checkpoint else None
        progress = resumed or Progress()
        finite = not learner.learns or _run_epochs(learner, judge, progress, settings, checkpoint, replay, on_epoch)
        if progress.best:
            learner.restore(progress.best)
        outputs = _outputs_by_part(learner, task)
    finite = finite and bool(np.isfinite(outputs["all"]).all())
    return Outcome(
        status="ok" if finite else "diverged",
        metrics=_measure(task, outputs, judge, own) if finite else {},
        best_epoch=progress.best_epoch if judge else progress.epochs,
        epochs=progress.epochs,
        parameters=learner.size,
        train_seconds=progress.seconds,
        resumed=resumed is not None,
        curve={"train_loss": progress.train_loss, "val_score": progress.val_score},
        confusion=task.target.confusion(outputs["test"], task.examples("test").truth) if finite else [],
        weights=learner.weights() if finite else {},
        ignored_weights=learner.inputs.graph.weighted and bool(ignoring_weights(learner.network)),
        outputs=dict(outputs.items()) if finite else {},
    )


def _run_epochs(
    learner: Learner,
    judge: Judge | None,
    progress: Progress,
    settings: Settings,
    checkpoint: Path | None,
    replay: Sequence[float],
    on_epoch: OnEpoch | None,
) -> bool:
    """False if the loss or the scores stop being finite."""
    patience = (judge and settings.training.patience) or math.inf
    epochs, schedule = len(replay) or settings.training.epochs, Schedule(settings.training)
    saved = time.perf_counter()
    while progress.epochs < epochs and progress.epochs - progress.best_epoch < patience:
        start = _clock()
        loss = learner.epoch(progress.epochs + 1, schedule.factor(progress.epochs + 1, replay or progress.val_score))
        rank = judge.rank(learner.outputs(judge.keys).cpu().numpy()) if judge else []
        if on_epoch:
            on_epoch(progress.epochs + 1, loss, rank[0] if rank else None)
        if not all(map(math.isfinite, [loss, *rank])):
            return False
        progress.train_loss.append(loss)
        progress.val_score += rank[:1]
        if rank > progress.best_rank:
            progress.best_epoch, progress.best_rank, progress.best = progress.epochs, rank, learner.snapshot()
        progress.seconds += _clock() - start
        if checkpoint and time.perf_counter() - saved >= CHECKPOINT_SECONDS:
            save_checkpoint(checkpoint, learner, progress)
            saved = time.perf_counter()
    return True


def _clock() -> float:
    """Seconds, less those spent compiling or loading kernels, which only a process's first run would pay."""
    return time.perf_counter() - Kernel.seconds_compiling


def _outputs_by_part(learner: Learner, task: Task) -> dict[SplitPart, np.ndarray]:
    """The validation examples go alone, since a task may show them less of the graph."""
    parts: tuple[SplitPart, ...] = ("test", "holdout", "all")
    keys = [task.examples(part).keys for part in parts]
    outputs = learner.outputs(np.concatenate(keys)).cpu().numpy()
    by_part = dict(zip(parts, np.split(outputs, np.cumsum([len(each) for each in keys[:-1]])), strict=True))
    return by_part | {"val": learner.outputs(task.examples("val").keys).cpu().numpy()}


def _measure(
    task: Task, outputs: dict[SplitPart, np.ndarray], judge: Judge | None, own: dict[str, Formula]
) -> dict[str, float]:
    measured = {"val_score": judge.rank(outputs["val"])[0]} if judge else {}
    for scored in _SCORED:
        truth = task.examples(scored).truth
        if len(truth):
            for name, metric in (task.target.metrics(truth) | own).items():
                measured[f"{scored}_{name}"] = metric(outputs[scored], truth)
    return {name: score for name, score in measured.items() if math.isfinite(score)}
