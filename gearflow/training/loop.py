"""Training one model on one task."""

import math
import time
from pathlib import Path

import numpy as np

from gearflow.errors import InputError
from gearflow.graphs.task import Task
from gearflow.ops.kernels.launch import Kernel
from gearflow.spec.study import Settings
from gearflow.training import metrics
from gearflow.training.checkpoint import Progress, load_checkpoint, save_checkpoint
from gearflow.training.learner import Learner
from gearflow.training.machine import running_on
from gearflow.training.outcome import Outcome

CHECKPOINT_SECONDS = 30.0


class Judge:
    """Ranks epochs by the validation nodes: by `select_by`, and between equals by the lower loss."""

    def __init__(self, task: Task, select_by: str) -> None:
        self.nodes, self.labels = task.validation, task.labels[task.validation]
        available = metrics.defined_metrics(self.labels, task.classes)
        if select_by not in available:
            raise InputError(
                f"`select_by: {select_by}` needs two classes, with validation nodes in both. This graph has "
                f"{task.classes}, and validation nodes in {len(np.unique(self.labels))}. Use `macro_f1` or `accuracy`."
            )
        self.metric, self.sign = available[select_by], -1 if select_by == "loss" else 1

    def rank(self, scores: np.ndarray) -> list[float]:
        scores = scores[self.nodes]
        if not np.isfinite(scores).all():
            return [math.nan]
        return [self.sign * self.metric(scores, self.labels), -metrics.loss(scores, self.labels)]


def train(
    task: Task,
    settings: Settings,
    seed: int,
    *,
    device: str = "cpu",
    threads: int = 1,
    checkpoint: Path | None = None,
    refit: bool = False,
) -> Outcome:
    """Train, and measure the epoch with the best validation score. Test labels are read once, after that choice.

    A run resumes from `checkpoint` and keeps it current. `refit` runs every epoch and keeps the last, so it needs no
    validation nodes.
    """
    with running_on(device, threads):
        judge = None if refit else Judge(task, settings["select_by"])
        learner = Learner(task, settings, seed, device)
        resumed = load_checkpoint(checkpoint, learner) if checkpoint else None
        progress = resumed or Progress()
        finite = not learner.optimiser or _run_epochs(learner, judge, progress, settings, checkpoint)
        if progress.best:
            learner.restore(progress.best)
        scores = _scores(learner)
    finite = finite and bool(np.isfinite(scores).all())
    return Outcome(
        status="ok" if finite else "diverged",
        metrics=_measure(task, scores, judge) if finite else {},
        best_epoch=progress.best_epoch if judge else progress.epochs,
        epochs=progress.epochs,
        parameters=len(learner.optimiser.values) if learner.optimiser else 0,
        train_seconds=progress.seconds,
        resumed=resumed is not None,
        curve={"train_loss": progress.train_loss, "val_score": progress.val_score},
        confusion=metrics.confusion(scores[task.test], task.labels[task.test]).tolist() if finite else [],
        weights=learner.weights() if finite else {},
    )


def _run_epochs(
    learner: Learner, judge: Judge | None, progress: Progress, settings: Settings, checkpoint: Path | None
) -> bool:
    """False if the loss or the scores stop being finite."""
    patience = (judge and settings["patience"]) or math.inf
    saved = time.perf_counter()
    while progress.epochs < settings["epochs"] and progress.epochs - progress.best_epoch < patience:
        start = _clock()
        loss = learner.step(progress.epochs + 1).item()
        rank = judge.rank(_scores(learner)) if judge else []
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


def _scores(learner: Learner) -> np.ndarray:
    return learner.evaluate().scores.cpu().numpy()


def _measure(task: Task, scores: np.ndarray, judge: Judge | None) -> dict[str, float]:
    measured = {"val_score": judge.rank(scores)[0]} if judge else {}
    for part, nodes in (("val", task.validation), ("test", task.test), ("holdout", task.holdout)):
        for name, metric in metrics.defined_metrics(task.labels[nodes], task.classes).items():
            measured[f"{part}_{name}"] = metric(scores[nodes], task.labels[nodes])
    return measured
