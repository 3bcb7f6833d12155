"""How far a build is, and how long the rest will take."""

import sys
import time
from types import TracebackType

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from gearflow.common.files import read_json
from gearflow.common.text import in_words
from gearflow.runs import cost
from gearflow.runs.identity import Identifier, PlannedRun
from gearflow.runs.store import STARTED, draws_file, read_record, run_file
from gearflow.workflow.jobs.supervisor import kept_subject
from gearflow.workflow.planning.build import Build
from gearflow.workflow.planning.obstacles import Problem, read_problems, read_remarks
from gearflow.workflow.planning.plan import trials

_SECONDS_BETWEEN_LINES = 15
_MOST_SECONDS_ASSUMED = 600
_MOST_OF_A_RUN_UNDER_WAY = 0.95


class LiveProgress:
    """A bar on a terminal, and elsewhere a line now and then. It looks only at the runs that each job has reached."""

    def __init__(self, build: Build, shown: bool) -> None:
        self._build = build
        self._shown = shown
        self._queues = [list(reversed(job.runs)) for job in build.training]
        sizes = {source.id: cost.size_of(source) for source in build.sources.values()}
        self._seconds = {run.id: cost.seconds(run.run, sizes[run.source.id]) for run in build.pending}
        self._total = sum(cost.trial_count(run.run) for run in build.pending)
        self._ended: list[PlannedRun] = []
        self._identifier = Identifier()
        self._problems: dict[str, Problem] = {}
        self._told: set[str] = set()
        self._started = self._last_line = time.monotonic()
        self._opened = time.time()
        console = Console(stderr=True)
        self._live = shown and console.is_terminal
        columns = BarColumn(), TextColumn("{task.description}"), TimeElapsedColumn()
        self._bar = Progress(*columns, console=console, transient=True, disable=not self._live)
        self._task = self._bar.add_task("starting", total=sum(self._seconds.values()) or None)

    def __enter__(self) -> "LiveProgress":
        if self._shown:
            # Which trials a search will draw, and so how many of them are stored, is not known yet.
            most = "at most " if any(planned.run.has_trials for planned in self._build.pending) else ""
            print(f"Runs to train: {most}{self._total}. Cores: {self._build.capacity.cores}.", file=sys.stderr)
        if self._live:
            self._bar.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._live:
            self._bar.stop()
        self._tell(read_remarks())

    def update(self) -> None:
        if not self._shown:
            return
        self._problems = read_problems()
        # Bad input ends the build, and is told then.
        self._tell([*(each.message for each in self._problems.values() if not each.bad_input), *read_remarks()])
        text, done = self.measure()
        self._bar.update(self._task, description=text, completed=done)
        if not self._live and time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(text, file=sys.stderr)

    def _tell(self, messages: list[str]) -> None:
        for message in messages:
            if message not in self._told:
                self._told.add(message)
                self._bar.console.print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)

    def measure(self) -> tuple[str, float]:
        """The state in words, and the estimated seconds of the work that is done."""
        for queue in self._queues:
            while queue and self._trials_ended(queue[-1]) == cost.trial_count(queue[-1].run):
                self._ended.append(queue.pop())
        counts = [(run, cost.trial_count(run.run)) for run in self._ended]
        counts += [(queue[-1], self._trials_ended(queue[-1])) for queue in self._queues if queue]
        ended = sum(count for _, count in counts)
        done = sum(self._seconds[run.id] * count / cost.trial_count(run.run) for run, count in counts)
        if ended == self._total:
            return "writing tables and figures", done
        if not any((self._build.folder / "split").glob("*.done")):
            self._started = time.monotonic()
            return "preparing the data", done
        done += sum(self._seconds_under_way(queue[-1]) for queue in self._queues if queue)
        total = sum(self._seconds.values())
        # Start-up and compiling make the first runs slow, so the estimate counts as if some work had kept to it.
        assumed = min(total / 2, _MOST_SECONDS_ASSUMED)
        pace = (time.monotonic() - self._started + assumed / self._build.capacity.cores) / (done + assumed)
        return f"{ended} of {self._total} runs, about {in_words((total - done) * pace)} left", done

    def _seconds_under_way(self, planned: PlannedRun) -> float:
        """Without these, a long run would look like a stalled build until it ends."""
        try:
            began = run_file(planned.id, STARTED).stat().st_mtime
        except FileNotFoundError:
            return 0
        if began < self._opened or planned.run.has_trials:  # an earlier build's mark, or counted by its trials
            return 0
        return min(max(time.time() - began, 0), _MOST_OF_A_RUN_UNDER_WAY * self._seconds[planned.id])

    def _trials_ended(self, planned: PlannedRun) -> int:
        if planned.run.candidates and self._has_ended(planned):  # it may have needed fewer trials
            return cost.trial_count(planned.run)
        if planned.run.has_trials and planned.id not in self._build.forced:  # a trial is listed as it starts
            return len(read_json(draws_file(planned.id)) or [])
        return sum(1 for trial in trials(planned, self._identifier) if self._has_ended(trial))

    def _has_ended(self, planned: PlannedRun) -> bool:
        record = read_record(planned.id)
        return record is not None and (record.build == self._build.token or kept_subject(planned.id) in self._problems)
