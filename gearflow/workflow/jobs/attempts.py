"""What a job's worker is in the middle of, and what has gone wrong so far. Both outlast the worker's process."""

import faulthandler
import os
import pickle
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from gearflow.common.files import read_json, write_bytes, write_json
from gearflow.runs.identity import PlannedRun
from gearflow.runs.store import LOG, run_file
from gearflow.workflow.planning.build import Job


class Attempt(NamedTuple):
    planned: PlannedRun
    path: str | None = None
    """The path that it takes on a GPU."""
    subject: str = ""
    """What leaves that path if the attempt fails: the run, by its id, or all runs of its kind."""


def note_under_way(job: Job, attempts: Sequence[Attempt]) -> None:
    if attempts:
        write_bytes(_under_way_file(job), pickle.dumps(list(attempts)))
    else:
        _under_way_file(job).unlink(missing_ok=True)


def under_way(job: Job) -> list[Attempt]:
    file = _under_way_file(job)
    return pickle.loads(file.read_bytes()) if file.exists() else []


def _under_way_file(job: Job) -> Path:
    return job.receipt.with_suffix(".current")


class Setbacks:
    """The runs of a GPU job that must be tried with more care. Each setback can be had once, so the job ends."""

    def __init__(self, job: Job) -> None:
        self._file = job.receipt.with_suffix(".setbacks")
        kept = read_json(self._file) or {"alone": [], "slowed": {}}
        self.alone: set[str] = set(kept["alone"])
        """The ids of those that went wrong beside others, or were under way when another ended the process."""
        self.slowed: dict[str, tuple[str, str]] = kept["slowed"]
        """For an attempt's subject, the path that it takes now, and why."""

    def set_apart(self, attempts: Iterable[Attempt]) -> None:
        self.alone |= {attempt.planned.id for attempt in attempts}
        self._save()

    def slow_down(self, subject: str, path: str, reason: str) -> None:
        self.slowed[subject] = path, reason
        self._save()

    def _save(self) -> None:
        write_json(self._file, {"alone": sorted(self.alone), "slowed": self.slowed})


@contextmanager
def watched(planned: PlannedRun, seconds: float | None) -> Iterator[None]:
    """Add all output to the run's log, and end the process after `seconds`."""
    with _output_to(run_file(planned.id, LOG)) as log:
        if seconds:
            faulthandler.dump_traceback_later(seconds, exit=True, file=log)
        try:
            yield
        finally:
            if seconds:
                faulthandler.cancel_dump_traceback_later()


@contextmanager
def _output_to(path: Path) -> Iterator[int]:
    """Redirect the descriptors themselves, which catches native code and a crash's traceback too."""
    saved = {number: os.dup(number) for number in (1, 2)}
    with path.open("ab") as log:
        for number in saved:
            os.dup2(log.fileno(), number)
        try:
            yield log.fileno()
        finally:
            sys.stdout.flush()
            sys.stderr.flush()
            for number, original in saved.items():
                os.dup2(original, number)
                os.close(original)
    if not path.stat().st_size:
        path.unlink()
