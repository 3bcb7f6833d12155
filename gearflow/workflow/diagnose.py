"""Measuring the layers of chosen runs, from their stored weights."""

import traceback
from pathlib import Path

from gearflow.results.store import read_json, read_weights, run_file, write_json
from gearflow.workflow.identity import Identifier, PlannedRun
from gearflow.workflow.plan import Plan, cells_of
from gearflow.workflow.problems import Problem, note_problem


def diagnostics_file(run_id: str, identifier: Identifier) -> Path:
    """Named after the measuring code, so that a change to it measures again and trains nothing."""
    return run_file(run_id, f"diagnostics-{identifier.modules_hash('gearflow.training.diagnostics')[:8]}.json")


def lacking_diagnostics(plan: Plan, identifier: Identifier) -> list[PlannedRun]:
    """The chosen runs that ask for diagnostics and have none yet."""
    cells, runs = cells_of(plan, identifier)
    asking = (winner.run_id for cell in cells for winner in cell.winners if winner.settings.get("diagnostics"))
    return [runs[run_id] for run_id in asking if read_json(diagnostics_file(run_id, identifier)) is None]


def diagnose_runs(plan: Plan, graph_id: str, task_folder: Path) -> None:
    from gearflow.training.diagnostics import diagnose
    from gearflow.workflow.data import Tasks

    identifier = Identifier()
    tasks = Tasks(task_folder)
    lacking = [planned for planned in lacking_diagnostics(plan, identifier) if planned.source.id == graph_id]
    for planned in sorted(lacking, key=lambda planned: planned.task_id):
        task = tasks.of(planned)
        try:
            rows = diagnose(task, planned.run.settings, read_weights(planned.id), planned.run.seed)
        except Exception as error:  # a plug-in's, most likely; the other runs are still measured
            traceback.print_exc()
            message = f"The diagnostics of model {planned.run.model} failed: {type(error).__name__}: {error}"
            note_problem(planned.id, Problem(message, bad_input=False))
            continue
        identifier.require_unedited(planned)
        write_json(diagnostics_file(planned.id, identifier), rows)
