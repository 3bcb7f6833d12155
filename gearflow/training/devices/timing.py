"""Timing gearflow's epochs on a device."""

from gearflow.catalogue.settings import Settings
from gearflow.tasks.seams import Task
from gearflow.training.loop import train
from gearflow.training.outcome import Outcome

_GROWTH = 4


def epoch_ms(task: Task, settings: Settings, seconds: float, **options: object) -> tuple[float, str]:
    """What each further epoch adds to a run's `train_seconds`, and the path that it took.

    On a GPU, recording a deep step may take as long as a hundred replays. So a run of one epoch is taken off, and runs
    grow until the rest outweighs both that run and half of `seconds`.
    """

    def run(epochs: int) -> Outcome:
        outcome = train(task, settings.changed(epochs=epochs, patience=None), 0, **options)
        if outcome.status != "ok":
            raise ArithmeticError(f"the timed run diverged in epoch {outcome.epochs + 1}")
        return outcome

    run(1)  # compiles the kernels
    first, epochs = run(1).train_seconds, _GROWTH
    while True:
        outcome = run(epochs)
        if (further := outcome.train_seconds - first) > max(seconds / 2, first):
            return 1e3 * further / (epochs - 1), outcome.path
        epochs *= _GROWTH
