"""Timing gearflow's epochs on a device."""

from gearflow.catalogue.settings import Settings
from gearflow.tasks.seams import Task
from gearflow.training.loop import train

_FEW_EPOCHS = 3


def epoch_ms(task: Task, settings: Settings, seconds: float, **options: object) -> tuple[float, str]:
    """`train_seconds / epochs` of a run of about `seconds`, as `runs.parquet` would have it, and the path it took.

    This includes recording the step. Shorter runs before it compile the kernels and find its length.
    """
    epochs = _FEW_EPOCHS
    train(task, settings.changed(epochs=1), 0, **options)
    while True:
        outcome = train(task, settings.changed(epochs=epochs, patience=None), 0, **options)
        if outcome.status != "ok":
            raise ArithmeticError(f"the timed run diverged in epoch {outcome.epochs + 1}")
        if outcome.train_seconds > seconds / 2:
            return 1e3 * outcome.train_seconds / outcome.epochs, outcome.path
        epochs = round(epochs * seconds / outcome.train_seconds)
