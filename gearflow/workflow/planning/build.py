"""One build: the jobs that bring some specs up to date. Snakemake schedules them."""

import os
import pickle
import socket
import tempfile
import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from gearflow.catalogue.datasets import BUILTIN, reader_of
from gearflow.common.files import write_bytes
from gearflow.common.folders import BUILDS, OVERVIEW, STATE, python_path
from gearflow.common.suggestions import suggest
from gearflow.errors import InputError
from gearflow.results.stamp import is_current
from gearflow.runs.cost import size_of
from gearflow.runs.identity import Identifier, PlannedRun, Source
from gearflow.spec.sections.report import needs_timing
from gearflow.workflow.planning.bundles import Capacity, device_of, pack, was_interrupted
from gearflow.workflow.planning.plan import (
    Plan,
    Scope,
    is_done,
    joint_fingerprint,
    lacking_diagnostics,
    paper_plans,
    plan_specs,
)

TOKEN_VARIABLE = "GEARFLOW_BUILD"
"""Tells a job which build it belongs to."""
PYG_DOWNLOAD = "pyg-"
_LONGEST_LIMIT_MINUTES = 366 * 24 * 60


def time_limit(minutes: object) -> float | None:
    if minutes is None or (isinstance(minutes, int | float) and 0 < minutes <= _LONGEST_LIMIT_MINUTES):
        return minutes
    raise InputError(f"timeout is the minutes that one run may take, from above 0 to a year, not `{minutes}`.")


def download_name(source: Source) -> str | None:
    """Names the job that fetches a graph's files, if it has any to fetch."""
    dataset = source.dataset
    if reader_of(dataset) == "pyg":
        return f"{PYG_DOWNLOAD}{source.id}"
    return dataset.name if dataset.builtin and BUILTIN[dataset.name].files else None


@dataclass(frozen=True)
class Force:
    """The work that is done again although it is up to date. Whatever follows from it is too."""

    runs: bool = False
    models: frozenset[str] = frozenset()
    """If there are any, only their runs are."""
    diagnostics: bool = False
    results: bool = False

    @classmethod
    def parse(cls, force: bool | str | Iterable[str]) -> "Force":
        """Of every run, of none, or of those of the named models."""
        if isinstance(force, bool):
            return cls(runs=force)
        models = frozenset([force] if isinstance(force, str) else force)
        return cls(runs=bool(models), models=models)

    def retrains(self, planned: PlannedRun) -> bool:
        return self.runs and (not self.models or planned.run.model in self.models)


@dataclass(frozen=True)
class Job:
    """Work on the runs of one graph."""

    source: Source
    runs: Sequence[PlannedRun]
    receipt: Path
    after: Sequence[Path]
    plan: str | None = None
    timed: bool = False
    """Its running times will be reported, so it takes the whole machine."""
    interrupted: bool = False


@dataclass
class Build:
    capacity: Capacity
    scope: Scope = field(default_factory=Scope)
    timeout_minutes: float | None = None
    token: str = field(default_factory=lambda: uuid.uuid4().hex[:8])
    owner: tuple[str, int] = field(default_factory=lambda: (socket.gethostname(), os.getpid()))
    plans: dict[str, Plan] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)
    stale: dict[str, list[Path]] = field(default_factory=dict)
    """The plans whose results must be written again, each with the files that must exist first."""
    overview: list[Plan] = field(default_factory=list)
    """The plans on the paper's page, if this build has them all."""
    overview_stale: bool = False
    trained_by: dict[str, Path] = field(default_factory=dict)
    force: Force = field(default_factory=Force)
    forced: set[str] = field(default_factory=set)
    """The ids of the runs and searches that start afresh, whatever the store has of them."""

    @property
    def folder(self) -> Path:
        return BUILDS / self.token

    @property
    def file(self) -> Path:
        return self.folder / "build.pickle"

    @property
    def sources(self) -> dict[str, Source]:
        return {source.id: source for plan in self.plans.values() for source in plan.sources.values()}

    @property
    def training(self) -> list[Job]:
        return [job for job in self.jobs.values() if job.receipt.parent.name == "train"]

    @property
    def pending(self) -> list[PlannedRun]:
        return [run for job in self.training for run in job.runs]

    def receipt(self, rule: str, name: str) -> Path:
        """The file that a job leaves when it has run. No other build has the same one."""
        return self.folder / rule / f"{name}.done"

    def goals(self) -> list[Path]:
        """The receipts that end this build. There are none if everything is up to date."""
        goals = [self.receipt(rule, name) for name in self.stale for rule in ("collect", "report")]
        return [*goals, self.receipt("overview", "paper")] if self.overview_stale else goals

    def environment(self) -> dict[str, str]:
        """The variables that make a job part of this build, running this very copy of gearflow."""
        variables = {TOKEN_VARIABLE: self.token, "PYTHONPATH": python_path()}
        if not all(_is_writable(user_cache_path(program)) for program in ("snakemake", "gearflow")):
            variables["XDG_CACHE_HOME"] = str((STATE / "cache").absolute())
        return variables

    def save(self) -> None:
        write_bytes(self.file, pickle.dumps(self))

    @staticmethod
    def load(token: str) -> "Build":
        return pickle.loads((BUILDS / token / "build.pickle").read_bytes())

    def add(self, paths: Sequence[Path]) -> None:
        """Plan the jobs that these specs need. A run that two of them share is trained once."""
        identifier = Identifier()
        plans = [plan for plan in plan_specs(paths, self.scope, identifier) if plan.name not in self.plans]
        self.plans |= {plan.name: plan for plan in plans}
        timed = {plan.name: needs_timing(plan.study.report) and not self.capacity.cluster for plan in plans}
        self._require_forced_models()
        self.forced |= {run.id for plan in plans for run in plan.runs if self.force.retrains(run)}
        pending = {
            plan.name: [r for r in plan.runs if r.id in self.forced or not is_done(r, identifier, timed[plan.name])]
            for plan in plans
        }

        by_graph: dict[str, dict[str, PlannedRun]] = {}
        for run in (run for runs in pending.values() for run in runs if run.id not in self.trained_by):
            of_graph = by_graph.setdefault(run.source.id, {})
            if run.id not in of_graph or device_of(run) == "cuda":  # whichever spec comes first
                of_graph[run.id] = run
        alone = {run.id for name, runs in pending.items() if timed[name] for run in runs}
        for runs in by_graph.values():
            self._add_training(list(runs.values()), alone)
        for plan in plans:
            self._add_results(plan, pending[plan.name], identifier)
        self._add_overview(paths)
        self._require_gpu()
        identifier.digests.save()

    def _add_job(self, rule: str, runs: Sequence[PlannedRun], after: Sequence[Path], **details: Any) -> Path:
        source = runs[0].source
        name = f"{source.dataset.name}-{len(self.jobs) + 1}"
        self.jobs[name] = Job(source, runs, self.receipt(rule, name), after, **details)
        return self.jobs[name].receipt

    def _add_training(self, runs: list[PlannedRun], alone: set[str]) -> None:
        source = runs[0].source
        # A fault in any of the user's files is found before anything is trained.
        first = {source.id: source} | {other.id: other for other in self.sources.values() if other.dataset.files}
        split = self._add_job("split", runs, [path for each in first.values() for path in _ready(each)])
        size = size_of(source)
        for timed in (False, True):
            for bundle in pack([run for run in runs if (run.id in alone) == timed], size, self.capacity):
                receipt = self._add_job("train", bundle, [split], timed=timed, interrupted=was_interrupted(bundle[0]))
                self.trained_by |= {run.id: receipt for run in bundle}

    def _add_results(self, plan: Plan, pending: list[PlannedRun], identifier: Identifier) -> None:
        after = list(dict.fromkeys(self.trained_by[run.id] for run in pending))
        wanted = [run for run in plan.runs if run.run.settings.running.diagnostics]
        lacking = [*pending, *lacking_diagnostics(plan, identifier, self.force.diagnostics)] if wanted else []
        for name, source in plan.sources.items():
            runs = [run for run in wanted if run.run.dataset == name]
            if runs and any(run.source.id == source.id for run in lacking):
                trained = dict.fromkeys(self.trained_by[run.id] for run in runs if run.id in self.trained_by)
                after.append(self._add_job("diagnose", runs, [*_ready(source), *trained], plan=plan.name))
        if after or self.force.results or not is_current(plan.folder, plan.fingerprint):
            self.stale[plan.name] = [*after, *(path for source in plan.sources.values() for path in _ready(source))]

    def _add_overview(self, paths: Sequence[Path]) -> None:
        if paper := paper_plans(paths, self.plans.values()):
            self.overview = paper
            current = is_current(OVERVIEW.parent, joint_fingerprint(paper))
            self.overview_stale = not current or any(plan.name in self.stale for plan in paper)

    def _require_forced_models(self) -> None:
        known = {run.run.model: None for plan in self.plans.values() for run in plan.runs}
        for model in sorted(self.force.models - known.keys()):
            raise InputError(f"There is no model `{model}` to train again. {suggest(model, known)}")

    def _require_gpu(self) -> None:
        asking = next((run for run in self.pending if device_of(run) == "cuda"), None)
        if asking and not self.capacity.cluster:
            from gearflow.training.devices.gpus import Unusable
            from gearflow.training.devices.verdict import first_working_gpu

            try:
                first_working_gpu()
            except Unusable as error:
                raise InputError(
                    f"{asking.description} asks for `device: cuda`, but {error}. "
                    "Use `device: auto`, or check the driver, CUDA_VISIBLE_DEVICES and that PyTorch is a CUDA build."
                ) from None


def _is_writable(folder: Path) -> bool:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def _ready(source: Source) -> list[Path]:
    return [source.graph_file, source.statistics_file]
