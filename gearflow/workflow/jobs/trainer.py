"""Training the runs of one job, and storing how each ended."""

import faulthandler
import json
import math
import os
import pickle
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock
from safetensors.numpy import save

from gearflow.common import host
from gearflow.common.files import read_json, remove_partial_files, write_bytes, write_json
from gearflow.errors import InputError
from gearflow.runs import cost, store
from gearflow.runs.identity import Edited, Identifier, PlannedRun
from gearflow.runs.prepared import Tasks, facts_of
from gearflow.runs.store import Record, draws_file, run_file
from gearflow.tasks.calibration import calibration_record
from gearflow.tasks.seams import Task
from gearflow.training.gpus import Gpu, claim, visible_gpus
from gearflow.training.loop import train
from gearflow.workflow.jobs.supervisor import current_run_file, kept_subject, new_record, store_outcome
from gearflow.workflow.planning.build import Build, Job
from gearflow.workflow.planning.bundles import needs
from gearflow.workflow.planning.obstacles import Problem, note_problem, read_problems
from gearflow.workflow.planning.plan import is_settled

_LONGEST_ERROR = 500


class Trainer:
    def __init__(self, build: Build, job: Job) -> None:
        self.build = build
        self.job = job
        self.identifier = Identifier()
        self.tasks = Tasks(build.folder / "tasks")
        self.size = cost.Size.from_statistics(facts_of(job.source)["statistics"])
        self._claims = ExitStack()
        self._problems = set(read_problems())

    def work(self) -> None:
        """Bring every run of the job to an end. What goes wrong in one run leaves the others alone."""
        with self._claims:
            for planned in self.job.runs:
                if planned.task_id in self._problems:
                    continue
                try:
                    if planned.run.ranges:
                        self._search(planned)
                    else:
                        self._settle(planned, planned.id in self.build.forced)
                except Edited as error:
                    note_problem(planned.code_hash, Problem(str(error), bad_input=False))

    def _search(self, planned: PlannedRun) -> None:
        from gearflow.runs.search import search

        draws = []
        earlier = read_json(draws_file(planned.id)) or []
        forced = planned.id in self.build.forced

        def score(drawn: dict[str, Any]) -> float | None:
            self._require_unedited(planned)
            draws.append(drawn)
            if not forced or len(draws) > len(earlier):  # a forced search that is cut off keeps its earlier trials
                write_json(draws_file(planned.id), draws)
            found = self._settle(self.identifier.trial(planned, drawn), forced).metrics.get("val_score", math.nan)
            return None if math.isnan(found) else found

        search(planned.run.ranges, cost.trial_count(planned.run), planned.run.seed, score)
        write_json(draws_file(planned.id), draws)

    def _settle(self, planned: PlannedRun, forced: bool) -> Record:
        run_file(planned.id).mkdir(parents=True, exist_ok=True)
        with FileLock(run_file(planned.id, store.LOCK)):
            record = store.read_record(planned.id)
            if record and (record.build == self.build.token or kept_subject(planned.id) in self._problems):
                return record
            if record and is_settled(record, self.job.timed) and not forced:
                return record
            if forced:
                run_file(planned.id, store.CHECKPOINT).unlink(missing_ok=True)
            task, gpu = self.tasks.of(planned), self._gpu  # waiting for these is not the run's time
            self._require_unedited(planned)
            with self._attempt(planned):
                record, files = self._train(planned, task, gpu)
            self._require_unedited(planned)
            standing = store_outcome(planned, self.build, record, files)
            if standing.final:
                run_file(planned.id, store.CHECKPOINT).unlink(missing_ok=True)
        outcome = f"validation {record.metrics['val_score']:.4f}" if record.status == "ok" else record.status
        print(f"{planned.description}: {outcome}", file=sys.stderr)
        return standing

    def _train(self, planned: PlannedRun, task: Task, gpu: Gpu | None) -> tuple[Record, dict[str, bytes]]:
        settings = planned.run.settings
        threads = cost.threads(settings, self.size, host.cores())
        try:
            self._require_room(planned)
            device = gpu.device if gpu else "cpu"
            checkpoint = None if self.job.timed else run_file(planned.id, store.CHECKPOINT)
            outcome = train(task, settings, planned.run.seed, device=device, threads=threads, checkpoint=checkpoint)
        except (Exception, SystemExit) as error:
            os.write(2, traceback.format_exc().encode(errors="replace"))  # the log, whatever sys.stderr has become
            return new_record(planned, self.build, "failed", _cause(error)), {}

        capacity = self.build.capacity
        alone = self.job.timed or (not capacity.cluster and capacity.cores <= threads)
        record = replace(
            new_record(planned, self.build, outcome.status),
            metrics=outcome.metrics,
            best_epoch=outcome.best_epoch if outcome.status == "ok" else None,
            epochs=outcome.epochs,
            parameters=outcome.parameters,
            train_seconds=outcome.train_seconds,
            resumed=outcome.resumed,
            timed_alone=alone and not outcome.resumed,
            device=gpu.name if gpu else "cpu",
            threads=threads,
            path=outcome.path,
            ignored_weights=outcome.ignored_weights,
            left_out=task.left_out or None,
        )
        calibration = calibration_record(task, outcome.outputs, settings.training.class_weight == "balanced")
        history = json.dumps({"curve": outcome.curve, "pairs": outcome.confusion, **calibration}).encode()
        return record, {store.HISTORY: history, store.WEIGHTS: save(outcome.weights)}

    @cached_property
    def _gpu(self) -> Gpu | None:
        """The job's GPU, claimed at first use and kept, since PyTorch does not hand its memory back."""
        wanted = self.job.runs[0].run.settings.running.device
        gpus = [] if wanted == "cpu" else visible_gpus()
        if wanted == "cuda" and not gpus:
            raise InputError("the spec asks for `device: cuda`, but this job was given no GPU")
        memory = needs(self.job.runs, self.size, self.build.capacity).memory
        if not gpus or (wanted == "auto" and memory > max(gpu.memory for gpu in gpus)):
            return None
        return self._claims.enter_context(claim(gpus, memory))

    def _require_room(self, planned: PlannedRun) -> None:
        needed, available = cost.least_memory(planned.run.settings, self.size), host.memory_bytes()
        if needed > available:
            raise InputError(
                f"not started: it needs at least {needed / 2**30:,.1f} GiB of memory, and this machine has "
                f"{available / 2**30:,.1f} GiB. Lower `width` or `layers`."
            )

    def _require_unedited(self, planned: PlannedRun) -> None:
        try:
            self.identifier.require_unedited(planned)
        except Edited:
            for name in (store.CHECKPOINT, store.STARTED):
                run_file(planned.id, name).unlink(missing_ok=True)
            raise

    @contextmanager
    def _attempt(self, planned: PlannedRun) -> Iterator[None]:
        """Leave word of the run for the supervisor and the next build, and send its output to its own log."""
        remove_partial_files(run_file(planned.id))
        run_file(planned.id, store.STARTED).touch()
        write_bytes(current_run_file(self.job), pickle.dumps(planned))
        with _output_to(run_file(planned.id, store.LOG)) as log:
            if self.build.timeout_minutes:
                faulthandler.dump_traceback_later(60 * self.build.timeout_minutes, exit=True, file=log)
            try:
                yield
            finally:
                if self.build.timeout_minutes:
                    faulthandler.cancel_dump_traceback_later()
        current_run_file(self.job).unlink()


@contextmanager
def _output_to(path: Path) -> Iterator[int]:
    """Redirect the descriptors themselves, which catches native code and a crash's traceback too."""
    saved = {number: os.dup(number) for number in (1, 2)}
    with path.open("wb") as log:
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


def _cause(error: BaseException) -> str:
    kind = "out of memory" if isinstance(error, MemoryError) else type(error).__name__
    text = " ".join(str(error).split())[:_LONGEST_ERROR]
    return text if isinstance(error, InputError) else f"{kind}: {text}".removesuffix(": ")
