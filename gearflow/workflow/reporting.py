"""`gearflow report` and `gearflow restore`: writing result folders outside any build."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from gearflow.catalogue.settings import Settings
from gearflow.common.folders import OVERVIEW, PAPER, RESULTS, SPECS
from gearflow.errors import InputError
from gearflow.report.wording import completeness
from gearflow.results import earlier
from gearflow.results.folder import Results, read_results
from gearflow.results.owner import own_folder
from gearflow.runs.identity import Identifier
from gearflow.runs.store import read_record
from gearflow.spec.discover import command_for, find_specs, result_name
from gearflow.spec.presentation import read_presentation
from gearflow.spec.study import Run
from gearflow.workflow.ending import restore_hint
from gearflow.workflow.jobs import publish
from gearflow.workflow.jobs.publish import Emptying
from gearflow.workflow.lookup import differences, real_faults
from gearflow.workflow.planning.plan import Scope, paper_plans, plan_spec, plan_specs, spec_paths
from gearflow.workflow.sharing import imported_tables


def report(names: Sequence[str], scope: Scope, partial: bool) -> Iterator[str]:
    """Write the pages of the specs and imported studies with these names, or of all, and yield what there is to say."""
    imported = imported_tables()
    if not names:
        paths = find_specs(SPECS) if imported else spec_paths(None)
        taken = {RESULTS / result_name(path) for path in [*paths, *find_specs(PAPER)]}
        alone = [folder for folder in imported if folder not in taken]
    else:
        paths, alone = [], []
        for name in names:
            try:
                paths += spec_paths([name])
            except InputError:
                if not (matching := [folder for folder in imported if RESULTS / name in (folder, folder.parent)]):
                    raise
                alone += matching
    for folder in alone:
        publish.redraw(folder, _adopt(imported[folder], folder))
        yield _wrote(folder)
    if paper := [folder for folder in alone if folder.parent == OVERVIEW.parent]:
        publish.draw_overview(paper)
        yield f"Wrote {OVERVIEW}"
    for path in paths:
        folder = own_folder(path)
        if folder in imported and not (folder / "study.json").exists():
            _adopt(imported[folder], folder)
    yield from _report_specs(list({path.resolve(): path for path in paths}.values()), scope, partial)


def _wrote(folder: Path) -> str:
    summary = pd.read_parquet(folder / "summary.parquet", columns=["note"])
    state = f" ({completeness(summary)})" if summary.note.notna().any() else ""
    return f"Wrote {folder / 'report.html'}{state}"


def _adopt(tables: Path, folder: Path) -> Mapping[str, Any]:
    """Put imported tables in their result folder, and return their `study.json`."""
    results = read_results(tables)
    study = {key: value for key, value in results.study.items() if key != "spec"}
    with publish.writing(folder):
        publish.replace_tables(folder, replace(results, study=study))
    return study


def _report_specs(paths: Sequence[Path], scope: Scope, partial: bool) -> Iterator[str]:
    """From the store, unless that would make the tables emptier. Then from the tables as they are."""
    identifier = Identifier()
    unplannable = {path: error for path in paths if (error := _why_unplannable(path, scope, identifier))}
    others = [path for path in paths if path not in unplannable]
    plans = plan_specs(others, scope, identifier) if others else []
    for plan in plans:
        kept = earlier.kept_versions(plan.folder)
        if publish.collect(plan, Emptying.ALWAYS if partial else Emptying.NEVER):
            publish.report(plan)
            if earlier.kept_versions(plan.folder) != kept:
                yield restore_hint(plan)
        else:
            yield from _restyle(plan.study.path)
            if any(read_record(planned.id) for planned in plan.runs):
                yield f"  `{command_for('report', plan.study.path, '--partial')}` shows only the current runs."
        yield _wrote(plan.folder)
    for path in unplannable:
        yield from _restyle(path)
        yield _wrote(own_folder(path))
    if paper := paper_plans(others, plans):
        publish.overview(paper)
        yield f"Wrote {OVERVIEW}"
    elif (specs := find_specs(PAPER)) and {*map(Path.resolve, specs)} <= {*map(Path.resolve, paths)}:
        publish.draw_overview([own_folder(path) for path in specs])
        yield f"Wrote {OVERVIEW}"
    if faults := [fault for error in unplannable.values() for fault in real_faults(error)]:
        raise InputError("\n".join(faults))


def restore(spec: Path, number: int | None) -> Iterator[str]:
    folder = own_folder(spec)
    with publish.writing(folder):
        kept = earlier.restore(folder, number)
    yield f"Restored {folder}/ from version {kept.number}: {kept.description}."
    if reasons := differences(spec, results := read_results(folder)):
        yield "The next build or report may replace it again, unless the spec asks for these runs."
    publish.redraw(folder, {**results.study, "out_of_date": reasons})


def _why_unplannable(spec: Path, scope: Scope, identifier: Identifier) -> InputError | None:
    """For a spec that has results all the same, as a co-author's has who lacks its data or plug-ins."""
    if (own_folder(spec) / "study.json").is_file():
        try:
            plan_spec(spec, scope, identifier)
        except InputError as error:
            return error
    return None


def _restyle(spec: Path) -> Iterator[str]:
    folder = own_folder(spec)
    results = read_results(folder)
    study = results.study
    title, declared = read_presentation(spec, study["scale"], _runs_in(results), study["swept"], study["report"])
    reasons = differences(spec, results)
    publish.redraw(folder, {**study, "title": title, "report": declared, "out_of_date": reasons})
    yield f"{folder}/ keeps its runs, since the store cannot replace them all. Its pages follow the spec."
    yield from (f"  Out of date: {reason}" for reason in reasons)


def _runs_in(results: Results) -> list[Run]:
    """One for each cell."""
    runs = []
    for cell in results.summary.to_dict("records"):
        tuned = tuple(name for name in results.study["tuned"] if hasattr(cell.get(f"{name}_chosen"), "__len__"))
        runs.append(Run(cell["dataset"], cell["model"], 0, Settings.of(json.loads(cell["config"])), tuned))
    return runs
