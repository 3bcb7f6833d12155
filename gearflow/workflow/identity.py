"""Ids for graphs and runs. They follow from content alone: no path, time, label or key order."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from gearflow.errors import InputError
from gearflow.graphs.catalogue import BUILTIN, reader_module
from gearflow.models.parts import modules_used
from gearflow.spec.options import DATA_OPTIONS, identity
from gearflow.spec.plugins import references, split_reference
from gearflow.spec.study import Dataset, Run, Settings
from gearflow.workflow.closure import module_closure, plugin_closure
from gearflow.workflow.digests import Digests, digest
from gearflow.workflow.layout import PREPARED

_IN_EVERY_RUN = ("gearflow.training.loop", "gearflow.graphs.tasks")


class Edited(InputError):
    """A file changed after the build was planned, so its ids no longer describe what would be computed."""


@dataclass(frozen=True)
class Source:
    """A dataset, with the id of the graph that it makes."""

    dataset: Dataset
    id: str
    statistics_code: str

    @property
    def graph_file(self) -> Path:
        return graph_file(self.id)

    @property
    def statistics_file(self) -> Path:
        return PREPARED / f"{self.id}.{self.statistics_code}.json"


@dataclass(frozen=True)
class PlannedRun:
    """A run, or a search that stands for its trials, with its id."""

    run: Run
    source: Source
    id: str
    code_hash: str

    @cached_property
    def task_id(self) -> str:
        """Names the split and masked graph that it learns from."""
        return digest([self.source.id, self.run.seed, [self.run.settings.get(option) for option in DATA_OPTIONS]])

    @property
    def description(self) -> str:
        run = self.run
        shown = {**run.swept, **{name: run.settings[name] for name in run.tuned if name in run.settings}}
        values = "".join(f", {name} {value}" for name, value in portable(shown).items())
        return f"{run.model} on {run.dataset}{values}, seed {run.seed}"


def graph_file(graph_id: str) -> Path:
    return PREPARED / f"{graph_id}.npz"


def portable(settings: Settings) -> Settings:
    """The settings as results show them: a plug-in without its folder."""
    named = {slot: split_reference(reference) for slot, reference in references(settings).items()}
    return {**settings, **{slot: f"{file.name}:{name}" for slot, (file, name) in named.items()}} if named else settings


class Identifier:
    """Gives ids. It hashes each piece of code once, so they all describe one moment."""

    def __init__(self) -> None:
        self.digests = Digests()
        self._modules: dict[tuple[str, ...], str] = {}
        self._code: dict[tuple[Any, ...], str] = {}
        self._last: tuple[Settings, str, str] | None = None

    def source(self, dataset: Dataset) -> Source:
        return Source(dataset, self.graph_id(dataset), self.modules_hash("gearflow.graphs.statistics")[:8])

    def graph_id(self, dataset: Dataset, hash_file: Callable[[Path], str] | None = None) -> str:
        code = self.modules_hash(reader_module(dataset))
        if dataset.builtin:
            return digest([dataset.name, [file.checksum for file in BUILTIN[dataset.name].files], dataset.hints, code])
        hash_file = hash_file or self.digests.of_data
        files = {role: [hash_file(path), _file_kind(path)] for role, path in dataset.files.items()}
        return digest([files, dataset.hints, code])

    def planned(self, run: Run, source: Source) -> PlannedRun:
        if self._last is None or self._last[0] is not run.settings:  # the seeds of one setting come in a row
            classes = {slot: split_reference(reference)[1] for slot, reference in references(run.settings).items()}
            self._last = run.settings, digest(identity({**run.settings, **classes})), self.code_hash(run.settings)
        _, settings, code = self._last
        parts: list[Any] = [settings, run.seed, source.id, code]
        if run.ranges:
            parts += [run.ranges, run.settings["trials"], self.modules_hash("gearflow.workflow.sampler")]
        return PlannedRun(run, source, digest(parts), code)

    def trial(self, search: PlannedRun, drawn: Mapping[str, Any]) -> PlannedRun:
        """A search's trial: an ordinary run, with the id that it would have in any spec."""
        return self.planned(replace(search.run, settings={**search.run.settings, **drawn}, ranges={}), search.source)

    def code_hash(self, settings: Settings) -> str:
        key = (*modules_used(settings), *references(settings).items())
        if key not in self._code:
            self._code[key] = digest(self.code(settings))
        return self._code[key]

    def code(self, settings: Settings) -> dict[str, str]:
        """The hash of every module that a run's numbers depend on, as the files stand now."""
        modules = module_closure([*_IN_EVERY_RUN, *modules_used(settings)], self.digests)
        for slot, reference in references(settings).items():
            found = plugin_closure(split_reference(reference)[0], slot, self.digests)
            # Two plug-ins of one run may each have a module of the same name.
            modules |= {f"{name} ({slot})" if name in modules else name: code for name, code in found.items()}
        return modules

    def require_unedited(self, planned: PlannedRun) -> None:
        """Refuse to go on with a run whose id was made from other code than the files now hold."""
        with suppress(FileNotFoundError):
            if digest(self.code(planned.run.settings)) == planned.code_hash:
                return
        raise Edited(f"the code of model {planned.run.model} changed during the build. Run again.")

    def modules_hash(self, *modules: str) -> str:
        if modules not in self._modules:
            self._modules[modules] = digest(module_closure(modules, self.digests))
        return self._modules[modules]


def _file_kind(path: Path) -> str:
    """The part of a file's name that says how to read it."""
    return "".join(path.suffixes[-2:] if path.suffix.lower() in (".gz", ".bz2", ".zst") else path.suffixes[-1:]).lower()
