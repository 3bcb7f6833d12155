"""The end of a build: tables despite failures, what went wrong, where the results are and what to try next."""

from collections.abc import Sequence
from dataclasses import dataclass

from rich.console import Console

from gearflow.common.files import read_json
from gearflow.common.folders import OVERVIEW
from gearflow.results.earlier import kept_versions
from gearflow.runs.identity import Identifier, PlannedRun
from gearflow.runs.store import LOG, Record, read_record, run_file
from gearflow.spec.discover import command_for
from gearflow.workflow.jobs import lifetime
from gearflow.workflow.planning.build import Build
from gearflow.workflow.planning.obstacles import Problem, read_problems
from gearflow.workflow.planning.plan import Plan, is_done, trials

INTERRUPTED = 130
STOPPED = "Stopped. Finished runs are kept, and the same command goes on from here."
_MOST_FAILURES_SHOWN = 5


@dataclass(frozen=True)
class Ending:
    """How a build went."""

    finished: int = 0
    failed: Sequence[tuple[PlannedRun, Record]] = ()
    problems: Sequence[Problem] = ()
    unexplained: bool = False
    """A job died without saying why."""
    held_back: Sequence[Plan] = ()
    """Their folders keep the results of an earlier build, since this one would have made them emptier."""

    @property
    def exit_status(self) -> int:
        if any(problem.bad_input for problem in self.problems):
            return 2
        return 1 if self.failed or self.problems or self.unexplained or self.held_back else 0

    def complaints(self) -> list[str]:
        lines = list(dict.fromkeys(problem.message for problem in self.problems))
        by_cause: dict[str | None, list[PlannedRun]] = {}
        for planned, record in self.failed:
            by_cause.setdefault(record.error, []).append(planned)
        for cause, (first, *others) in list(by_cause.items())[:_MOST_FAILURES_SHOWN]:
            more = f" (and {len(others)} more)" if others else ""
            lines.append(f"{first.description}{more} failed: {cause}\n  log: {run_file(first.id, LOG)}")
        if self.failed:
            lines.append(
                f"Failed runs: {len(self.failed)}. The next build tries them again; `gearflow status` lists them."
            )
        if self.unexplained:
            lines.append("A job ended before its work was done. The same command goes on from here.")
        lines += [f"{plan.folder}/ is left as it was, with the results of an earlier build." for plan in self.held_back]
        return lines


def finish(build: Build, jobs_succeeded: bool) -> Ending:
    """Write the results that a failed job held up, and take stock."""
    problems = list(read_problems().values())
    identifier = Identifier()
    records = {t.id: (t, read_record(t.id)) for planned in build.pending for t in trials(planned, identifier)}
    ended = [(planned, record) for planned, record in records.values() if record and record.build == build.token]
    try:
        if ended or not any(problem.bad_input for problem in problems):  # a refused build writes nothing
            _publish_held_up(build)
    except OSError as error:
        problems.append(Problem(f"The results could not be written: {error}", bad_input=False))
    finally:
        lifetime.end(build)
    failed = [(planned, record) for planned, record in ended if not record.final]
    whole = jobs_succeeded and (bool(failed) or all(is_done(planned, identifier) for planned in build.pending))
    held_back = [build.plans[name] for name in build.stale if _was_held_back(build.plans[name])]
    return Ending(len(ended) - len(failed), failed, problems, not whole and not problems, held_back)


def _was_held_back(plan: Plan) -> bool:
    study = read_json(plan.folder / "study.json")
    return bool(study) and study["fingerprint"] != plan.fingerprint


def _publish_held_up(build: Build) -> None:
    unreported = [name for name in build.stale if not build.receipt("report", name).exists()]
    overview = build.overview_stale and not build.receipt("overview", "paper").exists()
    if not (unreported or overview):
        return
    from gearflow.workflow.jobs import publish

    for name in unreported:
        if build.receipt("collect", name).exists() or publish.collect(build.plans[name]):
            publish.report(build.plans[name])
    if overview:
        publish.overview(build.overview)


def print_ending(build: Build, ending: Ending) -> None:
    console = _plain_console()
    if ending.exit_status != 2:
        _print_results(build, ending, console)
    if ending.exit_status:
        _plain_console(stderr=True).print("\n".join(ending.complaints()), style="red")
    else:
        console.print(f"Next: {_next_step(build, list(build.plans.values())[-1])}")


def _print_results(build: Build, ending: Ending, console: Console) -> None:
    on_overview = {plan.name for plan in build.overview}
    plans = [plan for plan in build.plans.values() if plan.name not in on_overview and plan not in ending.held_back]
    for plan in plans:
        if plan.name in build.stale and (plan.folder / "report.html").exists():
            from gearflow.report.render.terminal import summary_table
            from gearflow.results.folder import read_results

            console.print()
            console.print(summary_table(read_results(plan.folder)), soft_wrap=False)
    console.print()
    console.print(f"Runs trained: {ending.finished}." if build.goals() else "Nothing has changed for these results.")
    pages = [plan.folder / "report.html" for plan in plans]
    for page in [*pages, OVERVIEW] if on_overview else pages:
        if page.exists():
            console.print(f"Results: {page.parent}/ (open {page})")
    for plan in (build.plans[name] for name in build.stale):
        if (kept := kept_versions(plan.folder)) and kept[-1].replaced_by == plan.fingerprint:
            console.print(restore_hint(plan))


def restore_hint(plan: Plan) -> str:
    command = command_for("restore", plan.study.path)
    return f"{plan.folder}/ had runs that it no longer shows. `{command}` brings that version back."


def _plain_console(stderr: bool = False) -> Console:
    """One that takes nothing in the user's text for markup."""
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)


def _next_step(build: Build, plan: Plan) -> str:
    if build.scope.scale != "full":
        return f"this was the {build.scope.scale} scale. Leave `scale` out for the whole study."
    if not all(source.dataset.builtin for source in plan.sources.values()):
        command = command_for("predict", plan.study.path, "--output", "predictions.csv")
        return f"`{command}` writes the best model's predictions."
    return (
        "add a model or a depth to the spec and build again; only the new runs are trained.\n"
        "      For your own graph: `gearflow new-spec NAME --edges edges.csv --nodes nodes.csv`."
    )
