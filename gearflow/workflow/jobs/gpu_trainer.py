"""Training a job's runs on a GPU: several at once, and with more care after each thing that goes wrong."""

import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from filelock import Timeout

from gearflow.catalogue.options import DATA_OPTIONS, Options
from gearflow.common import host
from gearflow.common.hashing import digest
from gearflow.errors import InputError
from gearflow.runs import cost
from gearflow.runs.identity import Edited, PlannedRun
from gearflow.runs.room import lack_of_room
from gearflow.runs.store import CHECKPOINT, run_file
from gearflow.tasks.seams import Task
from gearflow.training.devices import ledger
from gearflow.training.devices.comparisons import compare_run, refusing_to_slow_down
from gearflow.training.devices.footprint import LANE_BYTES, tensor_bytes
from gearflow.training.devices.gpus import Gpu, Unusable, probe, release_memory
from gearflow.training.interleaving import MOST_AT_ONCE, interleave
from gearflow.training.loop import Run
from gearflow.training.outcome import Outcome
from gearflow.workflow.jobs.attempts import Attempt, Setbacks, note_under_way, watched
from gearflow.workflow.jobs.supervisor import NEW_PROCESS, over_time
from gearflow.workflow.jobs.trainer import Ended, Trainer, cause_of, log_error
from gearflow.workflow.planning.build import Build, Job
from gearflow.workflow.planning.bundles import can_train_together, device_of
from gearflow.workflow.planning.check import has_foreign_model
from gearflow.workflow.planning.obstacles import note_remark

_TRIAL = {"layers": 4, "epochs": 2}  # further layers have the same shapes, and would only magnify the rounding
_LONGEST_TRIAL_ON_CPU_SECONDS = 10  # for an epoch
_TRIAL_HANGS_SECONDS = 900
_GRACE_SECONDS = 60


class Need(NamedTuple):
    memory: int
    recompute: bool | None
    """None if the memory is only a guess, so that the run decides."""


class OverTime(InputError):
    """The run has had its time, and another path would be no faster."""


class WatchedRun(Run):
    """Its turns write to its own log, and only they count towards its time limit."""

    def __init__(self, build: Build, attempt: Attempt, task: Task, **options: Any) -> None:
        run = attempt.planned.run
        super().__init__(task, run.settings, run.seed, path=attempt.path, on_epoch=self._keep_time, **options)
        self.attempt, self._build = attempt, build
        self._left = 60 * build.timeout_minutes if build.timeout_minutes else None
        self._turn_began = 0.0

    def advance(self, lane: int = 0) -> Outcome | None:
        """Only a run that hangs within an epoch ends the process."""
        self._turn_began = time.monotonic()
        hangs_after = None if self._left is None else max(self._left, 0) + _GRACE_SECONDS
        try:
            with watched(self.attempt.planned, hangs_after), refusing_to_slow_down():
                return super().advance(lane)
        finally:
            if self._left is not None:
                self._left -= time.monotonic() - self._turn_began

    def _keep_time(self, *_: object) -> None:
        if self._left is not None and time.monotonic() - self._turn_began > self._left:
            raise OverTime(over_time(self._build))


class GpuTrainer(Trainer):
    """Built-in models train together. A run that goes wrong there is tried alone, and then on the plain path."""

    def __init__(self, build: Build, job: Job, gpu: Gpu, path: str) -> None:
        super().__init__(build, job)
        self._gpu, self._checked_path = gpu, path
        self._setbacks = Setbacks(job)
        self._needs: dict[tuple[str, str], Need] = {}
        self._tried: set[tuple[str, str]] = set()

    def work(self) -> None:
        with suppress(Edited):  # each run that the edit concerns says so below
            if self._checked_path.endswith("+replay") and not self.job.timed:  # eager runs take no turns
                self._train_together(list(filter(self._may_share, self.job.runs)))
        note_under_way(self.job, [])
        super().work()

    def _may_share(self, planned: PlannedRun) -> bool:
        if not can_train_together(planned) or planned.id in self._setbacks.alone:
            return False
        if planned.task_id in self._problems or self._standing(planned, planned.id in self.build.forced):
            return False
        return self._prepare(planned)

    def _train_together(self, waiting: Sequence[PlannedRun]) -> None:
        if len(waiting) < 2:
            return
        locks: dict[WatchedRun, ExitStack] = {}

        def runs() -> Iterator[Run]:
            for planned in waiting:
                forced = planned.id in self.build.forced
                with ExitStack() as lock:
                    # Another job's search may have drawn this run, and be waiting for the memory that is booked here.
                    try:
                        lock.enter_context(self._lock(planned).acquire(blocking=False))
                    except Timeout:
                        continue
                    if self._standing(planned, forced):
                        continue
                    task = self.tasks.of(planned)
                    self._begin(planned, forced)
                    run = self._run(planned, task, self._need(planned).recompute)
                    locks[run] = held.enter_context(lock.pop_all())
                note_under_way(self.job, [each.attempt for each in locks])
                yield run

        largest = max(self._need(planned).memory for planned in waiting)
        with (
            ExitStack() as held,
            self._claim(largest, min(len(waiting), MOST_AT_ONCE)) as at_once,
            closing(interleave(runs(), at_once)) as ends,
        ):
            for run, end in ends:
                assert isinstance(run, WatchedRun)
                self._end_together(run, end, [each.attempt for each in locks], alone=at_once == 1)
                locks.pop(run).close()
                note_under_way(self.job, [each.attempt for each in locks])

    def _end_together(
        self, run: WatchedRun, end: Outcome | BaseException, under_way: list[Attempt], alone: bool
    ) -> None:
        planned = run.attempt.planned
        if isinstance(end, OverTime) or (isinstance(end, Outcome) and not _is_suspect(end, run.path)):
            self._store(planned, *self._result(run, end, alone))
            return
        if isinstance(end, BaseException):
            log_error(planned, end)
        if not self._can_go_on_after(end):  # any of them may be at fault
            self._setbacks.set_apart(under_way)
            _start_afresh()
        self._setbacks.set_apart([run.attempt])

    def _train(self, planned: PlannedRun, task: Task) -> Ended:
        """Alone. After running out of memory it has the whole GPU, and recomputes its activations."""
        setbacks, short_of_memory = self._setbacks, False
        if planned.id in setbacks.alone and planned.id not in setbacks.slowed and (setback := self._setback(planned)):
            setbacks.slow_down(planned.id, *setback)  # it began on a path that has since failed another of its kind
            run_file(planned.id, CHECKPOINT).unlink(missing_ok=True)
        while self._prepare(planned):
            need = Need(ledger.room(self._gpu), True) if short_of_memory else self._need(planned)
            with self._claim(need.memory):
                run = self._run(planned, task, need.recompute)
                note_under_way(self.job, [run.attempt])
                [(_, end)] = interleave([run], 1)
                usable = self._can_go_on_after(end)
                if isinstance(end, MemoryError) and usable:
                    retry, short_of_memory = not short_of_memory, True
                elif retry := _is_suspect(end, run.path):
                    self._slow_down(run.attempt, end)
                if not usable:
                    if not retry:
                        self._store(planned, *self._result(run, end, alone=True))
                    _start_afresh()
            note_under_way(self.job, [])
            if retry:
                continue
            if isinstance(end, MemoryError) and device_of(planned) == "auto":
                self._leave_to_cpu(planned)
                break
            return self._result(run, end, alone=True)
        return super()._train(planned, task)

    def _prepare(self, planned: PlannedRun) -> bool:
        """Settle the run's path and memory. False if it is left to the CPU."""
        if device_of(planned) == "cpu":
            return False
        if lack_of_room(planned.run.settings, self.size, host.memory_bytes(), on_cpu=False):
            return False  # where it is refused
        while True:
            if self._need(planned).memory > ledger.room(self._gpu) and device_of(planned) == "auto":
                self._leave_to_cpu(planned)
                return False
            if self._passes_trial(planned):
                return True

    def _passes_trial(self, planned: PlannedRun) -> bool:
        """Compare two epochs with the CPU's, once for each kind of run. The self-check met other shapes and models."""
        path, options = self._path(planned), planned.run.options
        if path == "plain" or has_foreign_model(planned.run):
            return True
        shortened = {name: min(most, options[name]) for name, most in _TRIAL.items() if name in options}
        settings = planned.run.settings.changed(**shortened)
        key = _kind(settings.options), path
        if key in self._tried or cost.epoch_seconds(settings, self.size) > _LONGEST_TRIAL_ON_CPU_SECONDS:
            return True
        attempt, need, task = Attempt(planned, path, _kind(options)), self._need(planned), self.tasks.of(planned)
        run_file(planned.id).mkdir(parents=True, exist_ok=True)
        with self._claim(need.memory):
            note_under_way(self.job, [attempt])
            try:
                with watched(planned, _TRIAL_HANGS_SECONDS), suppress(MemoryError):
                    compare_run(task, settings, self._gpu.device, path, reference=None, recompute=need.recompute)
            except Exception as error:
                self._slow_down(attempt, error)
                if not self._can_go_on_after(error):
                    _start_afresh()
            else:
                self._tried.add(key)
        note_under_way(self.job, [])
        return key in self._tried

    def _need(self, planned: PlannedRun) -> Need:
        key = _kind(planned.run.options), self._path(planned)
        if key not in self._needs:
            self._needs[key] = self._counted_need(planned) or self._guessed_need(planned)
        return self._needs[key]

    def _counted_need(self, planned: PlannedRun) -> Need | None:
        """None for a plug-in, which might notice the count, and for shapes that depend on values."""
        if has_foreign_model(planned.run):
            return None
        count = partial(tensor_bytes, self.tasks.of(planned), planned.run.settings, self._path(planned))
        with suppress(Exception):  # if the model itself is at fault, training says so
            keeping = count(recompute=False) + LANE_BYTES
            if keeping <= ledger.room(self._gpu):
                return Need(keeping, False)
            return Need(count(recompute=True) + LANE_BYTES, True)
        return None

    def _guessed_need(self, planned: PlannedRun) -> Need:
        guess = cost.memory(planned.run.settings, self.size) - cost.PROCESS_BYTES + LANE_BYTES
        return Need(min(guess, ledger.room(self._gpu)), None)

    def _setback(self, planned: PlannedRun) -> tuple[str, str] | None:
        slowed = self._setbacks.slowed
        found = filter(None, (slowed.get(subject) for subject in (planned.id, _kind(planned.run.options))))
        return min(found, key=lambda setback: setback[0] != "plain", default=None)

    def _path(self, planned: PlannedRun) -> str:
        return setback[0] if (setback := self._setback(planned)) else self._checked_path

    def _is_second_try(self, planned: PlannedRun) -> bool:
        return planned.id in self._setbacks.alone or self._setback(planned) is not None

    def _slow_down(self, attempt: Attempt, end: Outcome | BaseException) -> None:
        """A step that cannot be recorded runs eagerly. Any other fault may be a kernel's."""
        planned, path = attempt.planned, str(attempt.path)
        safer = path.removesuffix("+replay") if isinstance(end, UserWarning) and "+" in path else "plain"
        self._setbacks.slow_down(attempt.subject, safer, "it diverged" if isinstance(end, Outcome) else cause_of(end))
        run_file(planned.id, CHECKPOINT).unlink(missing_ok=True)
        if isinstance(end, BaseException):
            log_error(planned, end)

    def _run(self, planned: PlannedRun, task: Task, recompute: bool | None) -> WatchedRun:
        attempt, options = Attempt(planned, self._path(planned), planned.id), self._run_options(planned)
        return WatchedRun(self.build, attempt, task, device=self._gpu.device, recompute=recompute, **options)

    def _result(self, run: WatchedRun, end: Outcome | BaseException, alone: bool) -> Ended:
        planned = run.attempt.planned
        if isinstance(end, BaseException):
            return self._failed(planned, end)
        # Only a run that does well on the safer path shows that the faster one was at fault.
        if end.status == "ok" and (setback := self._setback(planned)):
            path, reason = setback
            self._setbacks.slow_down(_kind(planned.run.options), path, reason)
            remark = f"Some runs of {planned.run.model} take the path {path}, since a faster one failed: {reason}"
            note_remark(remark, subject=f"slowed {planned.run.model}")
        return self._ended(planned, run.task, end, self._gpu.name, alone and self._has_machine(planned))

    def _leave_to_cpu(self, planned: PlannedRun) -> None:
        note_remark(f"Some runs of {planned.run.model} train on the CPU, since they do not fit into {self._gpu.name}.")

    @contextmanager
    def _claim(self, each: int, most: int = 1) -> Iterator[int]:
        with ledger.claim(self._gpu, each, most) as runs:
            yield runs
            release_memory(self._gpu.device)

    def _can_go_on_after(self, end: Outcome | BaseException) -> bool:
        """In this process. A failed capture may keep its memory for good, although the GPU still answers."""
        if isinstance(end, UserWarning):
            return False
        try:
            probe(self._gpu.device)
        except Unusable as error:
            return "out of memory" in str(error)
        return True


def _is_suspect(end: Outcome | BaseException, path: str | None) -> bool:
    """Whether the run might have ended better on a safer path."""
    went_wrong = end.status != "ok" if isinstance(end, Outcome) else not isinstance(end, InputError)
    return went_wrong and path != "plain"


def _kind(options: Options) -> str:
    """The same for runs that launch the same kernels at the same shapes, whatever their rates and seeds."""
    shaping = {
        name: bool(value) if isinstance(value, float) and name not in DATA_OPTIONS else value
        for name, value in options.items()
    }
    return digest(shaping)


def _start_afresh() -> None:
    """Have the supervisor start another worker. Tidying up would only meet the same CUDA error."""
    sys.stderr.flush()
    os._exit(NEW_PROCESS)
