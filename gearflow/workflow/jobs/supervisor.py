"""Running a job's training in a process of its own, so that a run that crashes Python takes no other with it."""

import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence

from gearflow.plugins.references import portable
from gearflow.results.stamp import STAMP
from gearflow.runs.identity import PlannedRun
from gearflow.runs.provenance import environment
from gearflow.runs.store import CHECKPOINT, LOG, STARTED, Record, read_record, run_file, write_record
from gearflow.workflow.jobs.attempts import Attempt, Setbacks, note_under_way, under_way
from gearflow.workflow.jobs.lifetime import is_running
from gearflow.workflow.planning.build import Build, Job
from gearflow.workflow.planning.obstacles import Problem, note_problem

JOB_COMMAND = (sys.executable, "-P", "-m", "gearflow.workflow.jobs.stages")
"""With -P, a `random.py` in the user's folder cannot stand in for the library's."""

NEW_PROCESS = 75
"""The exit status of a worker whose GPU no longer answers it. It has noted what follows for its runs."""


def supervise(build: Build, name: str) -> int:
    """Start the job's worker, and again after each run that it dies in. Returns the worker's last exit status."""
    job = build.jobs[name]
    while status := subprocess.call([*JOB_COMMAND, "work", name]):
        attempts = under_way(job)
        # A worker also stops when its build ends, and that is no fault of its runs.
        if not (attempts and is_running(build)):
            return status
        note_under_way(job, [])
        if status != NEW_PROCESS:
            _blame(attempts, status, build, job)
    return 0


def _blame(attempts: Sequence[Attempt], status: int, build: Build, job: Job) -> None:
    """A run fails only if it ends the process alone, and by no fault of a GPU's fast path."""
    (planned, path, subject), *others = attempts
    cause = _cause_of_death(status, planned, build)
    if others:
        Setbacks(job).set_apart(attempts)
    elif path not in (None, "plain") and status != -signal.SIGKILL:
        Setbacks(job).slow_down(subject, "plain", cause)
        run_file(planned.id, CHECKPOINT).unlink(missing_ok=True)
    else:
        store_outcome(planned, build, new_record(planned, build, "failed", cause))
        print(f"{planned.description}: failed", file=sys.stderr)


def store_outcome(
    planned: PlannedRun, build: Build, record: Record, files: Mapping[str, bytes] | None = None
) -> Record:
    """Store how a run ended, unless an earlier attempt ended better. Returns the record that stands."""
    earlier = read_record(planned.id)
    if earlier and earlier.final:
        if record.status not in ("ok", earlier.status):
            run_file(planned.id, STARTED).unlink(missing_ok=True)
            outcome = f"failed: {record.error}\n  log: {run_file(planned.id, LOG)}" if record.error else record.status
            message = f"{planned.description} keeps its earlier result, since training it again {outcome}"
            note_problem(kept_subject(planned.id), Problem(message, bad_input=False))
            return earlier
        # What was made from the earlier attempt must not pass for current, even if the build stops here.
        for name in build.stale:
            (build.plans[name].folder / STAMP).unlink(missing_ok=True)
        for diagnostics in run_file(planned.id).glob("diagnostics-*.json"):
            diagnostics.unlink()
    return write_record(planned.id, record, files)


def kept_subject(run_id: str) -> str:
    """Under this name the build notes that it has tried a run again, and kept the earlier result."""
    return f"{run_id}-kept"


def new_record(planned: PlannedRun, build: Build, status: str, error: str | None = None) -> Record:
    return Record(
        status=status,
        settings=portable(planned.run.options),
        seed=planned.run.seed,
        code=planned.code,
        code_hash=planned.code_hash,
        data_hash=planned.source.id,
        environment=environment(),
        build=build.token,
        description=planned.description,
        error=error,
    )


def over_time(build: Build) -> str:
    return f"stopped at the time limit of {build.timeout_minutes:g} minutes"


def _cause_of_death(status: int, planned: PlannedRun, build: Build) -> str:
    log = run_file(planned.id, LOG)
    if status == -signal.SIGKILL:
        return "killed (SIGKILL), which is most often the system running out of memory"
    if status < 0:
        return f"crashed the interpreter ({signal.Signals(-status).name})"
    if log.exists() and b"Timeout (" in log.read_bytes():  # as faulthandler writes it
        return over_time(build) if build.timeout_minutes else "it hung"
    return f"ended the interpreter with exit status {status}"
