"""One run in this very process, where prints, breakpoints and tracebacks work."""

import math
import time
from contextlib import ExitStack
from pathlib import Path

from gearflow.catalogue.datasets import Dataset
from gearflow.common import host
from gearflow.errors import InputError
from gearflow.results.tensorboard import curve_writer
from gearflow.runs import cost
from gearflow.runs.identity import Identifier
from gearflow.runs.prepared import Tasks, facts_of, graph_of, require_suited
from gearflow.runs.room import require_room
from gearflow.spec.study import Run
from gearflow.training.devices.gpus import Unusable, probe, visible_gpus
from gearflow.training.loop import train
from gearflow.workflow.planning.bundles import device_of

_FIRST_SHOWN = 5
_SECONDS_BETWEEN_LINES = 1.0


def debug(run: Run, dataset: Dataset, tensorboard: Path | None) -> bool:
    """Train and print the progress. No test score is shown, so that none steers the method. False if it diverged."""
    identifier = Identifier()
    planned = identifier.planned(run, identifier.source(dataset))
    require_suited([run], graph_of(planned.source))
    task, settings = Tasks().of(planned), run.settings
    device = _device(device_of(planned))
    size = cost.Size.from_statistics(facts_of(planned.source)["statistics"])
    require_room(settings, size, on_cpu=device == "cpu")
    threads = cost.threads(settings, size, host.cores())
    print(f"{planned.description}, on {device}. Nothing is stored.", flush=True)

    with ExitStack() as stack:
        write = stack.enter_context(curve_writer(tensorboard)) if tensorboard else None
        shown = -math.inf

        def on_epoch(epoch: int, loss: float, score: float | None) -> None:
            nonlocal shown
            if write:
                write(epoch, loss, score)
            if epoch <= _FIRST_SHOWN or time.monotonic() - shown > _SECONDS_BETWEEN_LINES:
                shown = time.monotonic()
                print(f"epoch {epoch}: training loss {loss:.4f}, validation score {score:.4f}", flush=True)

        outcome = train(task, settings, run.seed, device=device, threads=threads, on_epoch=on_epoch)

    if outcome.status != "ok":
        print(f"Diverged in epoch {outcome.epochs + 1}: the loss or the scores stopped being finite.")
        return False
    scores = {name[4:]: value for name, value in outcome.metrics.items() if name.startswith("val_")}
    listed = ", ".join(f"{name} {value:.4f}" for name, value in scores.items() if name != "score")
    print(f"Best epoch: {outcome.best_epoch} of {outcome.epochs}. Validation {listed}.")
    print(f"Parameters: {outcome.parameters:,}. Training took {outcome.train_seconds:.2f} s.")
    return True


def _device(wanted: str) -> str:
    """A GPU takes the plain path here, whose tracebacks lead to the line at fault."""
    try:
        if wanted == "cpu" or not visible_gpus():
            return "cuda" if wanted == "cuda" else "cpu"  # training refuses `cuda` without a GPU
        probe("cuda")
    except Unusable as error:
        if wanted == "cuda":
            raise InputError(f"`device: cuda`: the GPU cannot be used: {error}") from None
        print(f"The GPU cannot be used: {error}")
        return "cpu"
    return "cuda"
