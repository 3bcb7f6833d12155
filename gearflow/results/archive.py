"""One portable file of specs, their tables and their runs.

It is a zip file that holds data only. A member is read only if its name fits one of the patterns here, and each
pattern leads into `.gearflow/`. In a lean export the runs' files are the lines of one member, and so compress together.
"""

import io
import json
import lzma
import re
import shutil
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from gearflow.common.files import atomic, read_json, write_bytes
from gearflow.common.folders import IMPORTED, STATE
from gearflow.common.text import quoted
from gearflow.common.version import VERSION
from gearflow.errors import InputError
from gearflow.results.earlier import finished_runs
from gearflow.results.lean import LEAN, Shown, lean_diagnostics, lean_history
from gearflow.runs import store
from gearflow.runs.store import HISTORY, RECORD, WEIGHTS, Damaged, Record, read_history, read_record, run_file
from gearflow.spec.parsing.names import FILE_NAME

FORMAT = 2
"""That of a lean export. Any other is written in format 1, which earlier releases read."""
LARGEST_MEMBER = 2**32
_MANIFEST = "gearflow.json"
_PACKED = "runs.jsonl"
_ID = "[0-9a-f]{24}"
_STEP = r"(?!\.\.?/)[^/\\:\x00-\x1f]{1,200}"
_STUDY_NAME = rf"(?:paper\+)?{FILE_NAME}"
_RUN_FILES = rf"{RECORD}|{HISTORY}|{WEIGHTS}|diagnostics-[0-9a-f]{{8}}\.json"
_RUN = re.compile(rf"runs/({_ID})/({_RUN_FILES})")
_LISTED = re.compile(rf"(searches|code)/{_ID}\.json|imported/facts/{_ID}\.[0-9a-f]{{8}}\.json")
_STUDY = re.compile(
    rf"imported/studies/({_STUDY_NAME})/"
    rf"(tables/([a-z]+\.parquet|study\.json)|spec/({_STEP}/){{0,20}}{_STEP}\.(yaml|yml|csv))"
)
_UNPACKING_FAULTS = zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError

RunFiles = dict[str, Callable[[], bytes]]
"""A run's files by name. Weights are large, so each is read only when it is wanted."""


@dataclass
class Merged:
    new: int = 0
    known: int = 0
    lean: int = 0
    """Those of the new ones that are lean."""
    studies: list[str] = field(default_factory=list)


def run_members(run_id: str, weights: bool) -> dict[str, bytes | Path]:
    """Empty for a run that failed, or is not in the store."""
    record = read_record(run_id)
    if record is None or not record.final:
        return {}
    if not weights:
        record = replace(record, sizes=_without(record.sizes, WEIGHTS), checksums=_without(record.checksums, WEIGHTS))
    files = [*record.sizes, *(path.name for path in run_file(run_id).glob("diagnostics-*.json"))]
    members: dict[str, bytes | Path] = {f"runs/{run_id}/{name}": run_file(run_id, name) for name in files}
    return members | {f"runs/{run_id}/{RECORD}": json.dumps(asdict(record)).encode()}


def packed_runs(run_ids: Iterable[str], shown: Shown) -> dict[str, bytes | Path]:
    """The member of a lean export. Each of its lines is [name, value] for a JSON file of one of these finished runs."""
    lines: list[list[Any]] = []
    for run_id in run_ids:
        for name, content in run_members(run_id, weights=False).items():
            if isinstance(content, bytes):
                lines.append([name, {**json.loads(content), "sizes": {HISTORY: 0}, "checksums": {}}])
            elif content.name == HISTORY:
                lines.append([name, lean_history(read_history(run_id), run_id, shown)])
            elif (rows := read_json(content)) is not None:
                lines.append([name, lean_diagnostics(rows)])
    lines.sort(key=lambda line: line[0].rpartition("/")[2])  # like beside like
    return {_PACKED: "\n".join(json.dumps(line, separators=(",", ":")) for line in lines).encode()}


def write_archive(members: Mapping[str, bytes | Path], output: Path) -> None:
    layout, compression = (FORMAT, zipfile.ZIP_LZMA) if _PACKED in members else (1, zipfile.ZIP_DEFLATED)
    with atomic(output) as scratch, zipfile.ZipFile(scratch, "w", compression) as archive:
        archive.writestr(_MANIFEST, json.dumps({"format": layout, "gearflow": VERSION}))
        for name, content in members.items():
            if _is_known(name):
                archive.writestr(name, content if isinstance(content, bytes) else content.read_bytes())


def is_archive(file: Path) -> bool:
    with suppress(InputError), _opened(file) as archive:
        return _MANIFEST in archive.namelist()
    return False


def exported_ids(file: Path) -> set[str]:
    with _opened(file) as archive:
        return set(_runs_in(archive))


def merge(files: Iterable[Path]) -> Merged:
    """Add what the store lacks. All files are checked first, and a finished run gives way only to a fuller copy."""
    files, merged = list(files), Merged()
    for file in files:
        with _opened(file) as archive:
            _check(file, archive)
    for file in files:
        with _opened(file) as archive:
            _merge_runs(archive, merged)
            _merge_lists(archive)
            _merge_studies(archive, merged)
    return merged


@contextmanager
def _opened(file: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(file) as archive:
            yield archive
    except (*_UNPACKING_FAULTS, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{file} is damaged, or is no file of `gearflow export` ({error}). Nothing was imported. Export it again."
        ) from error


def _check(file: Path, archive: zipfile.ZipFile) -> None:
    sizes = [member.file_size for member in archive.infolist()]
    if max(sizes, default=0) > LARGEST_MEMBER or sum(sizes) > shutil.disk_usage(STATE).free:
        raise InputError(
            f"{file} unpacks to {sum(sizes) / 1e9:,.1f} GB, which is more than the disk has free, or has a member of "
            f"over {LARGEST_MEMBER / 1e9:.1f} GB. Make room, or export it without --weights."
        )
    if json.loads(archive.read(_MANIFEST))["format"] > FORMAT:
        raise InputError(f"{file} comes from a later gearflow. Upgrade gearflow.")
    for name in archive.namelist():
        if name != _MANIFEST and not _is_known(name):
            raise ValueError(f"it holds {quoted(name)}")
    if damaged := archive.testzip():
        raise ValueError(f"{quoted(damaged)} has the wrong checksum")
    for name in filter(_LISTED.fullmatch, archive.namelist()):
        if not isinstance(json.loads(archive.read(name)), list | dict):
            raise ValueError(f"{quoted(name)} lists nothing")
    for run_id, files in _runs_in(archive).items():
        record = _record(files)
        has_its_files = {HISTORY} <= set(record.sizes) <= {HISTORY, WEIGHTS} & files.keys()
        if record.status not in ("ok", "diverged") or not has_its_files or not _is_history(files[HISTORY]()):
            raise ValueError(f"run {run_id} is not whole")


def _merge_runs(archive: zipfile.ZipFile, merged: Merged) -> None:
    for run_id, files in _runs_in(archive).items():
        record, history = _record(files), json.loads(files[HISTORY]())
        present = _stored_fullness(run_id)
        is_fuller = present is None or _fullness(record, history) > present
        for name in files.keys() - {RECORD, HISTORY, WEIGHTS}:
            # A run that has no weights here cannot be diagnosed here.
            if is_fuller or not (run_file(run_id, name).exists() or run_file(run_id, WEIGHTS).exists()):
                write_bytes(run_file(run_id, name), files[name]())
        if not is_fuller:
            merged.known += 1
            continue
        store.write_record(run_id, record, {name: files[name]() for name in record.sizes})
        merged.new += 1
        if LEAN in history:
            merged.lean += 1


def _fullness(record: Record, history: Mapping[str, Any]) -> tuple[bool, ...]:
    return WEIGHTS in record.sizes, LEAN not in history, LEAN in history and any(history["curve"].values())


def _stored_fullness(run_id: str) -> tuple[bool, ...] | None:
    """None if the store has no such run that is finished and whole."""
    record = read_record(run_id)
    with suppress(Damaged):
        return _fullness(record, read_history(run_id)) if record and record.final else None
    return None


def _merge_lists(archive: zipfile.ZipFile) -> None:
    """Of two lists of a search's trials, the longer is the further."""
    for name in filter(_LISTED.fullmatch, archive.namelist()):
        content = archive.read(name)
        if len(json.loads(content)) > len(read_json(STATE / name) or ()):
            write_bytes(STATE / name, content)


def _merge_studies(archive: zipfile.ZipFile, merged: Merged) -> None:
    by_study: dict[str, list[str]] = {}
    for found in filter(None, map(_STUDY.fullmatch, archive.namelist())):
        by_study.setdefault(found[1], []).append(found[0])
    for study, names in by_study.items():
        if not _has_fuller_tables(archive, IMPORTED / "studies" / study / "tables"):
            shutil.rmtree(IMPORTED / "studies" / study, ignore_errors=True)
            for name in names:
                write_bytes(STATE / name, archive.read(name))
        merged.studies.append(study)


def _has_fuller_tables(archive: zipfile.ZipFile, tables: Path) -> bool:
    """Whether the archive is lean, and an earlier import that was not had all of this study's runs."""
    study = read_json(tables / "study.json")
    if _PACKED not in archive.namelist() or not study or LEAN in study:
        return False
    runs = pd.read_parquet(io.BytesIO(archive.read(f"{tables.relative_to(STATE).as_posix()}/runs.parquet")))
    return set(runs.run_id[runs.status != "failed"]) <= (finished_runs(tables) or set())


def _runs_in(archive: zipfile.ZipFile) -> dict[str, RunFiles]:
    files: RunFiles = {name: partial(archive.read, name) for name in archive.namelist() if _RUN.fullmatch(name)}
    if _PACKED in archive.namelist():
        for name, value in map(json.loads, archive.read(_PACKED).splitlines()):
            files[name] = json.dumps(value).encode
    runs: dict[str, RunFiles] = {}
    for name, read in files.items():
        if not (found := _RUN.fullmatch(name)):
            raise ValueError(f"it holds {quoted(name)}")
        runs.setdefault(found[1], {})[found[2]] = read
    return runs


def _record(files: RunFiles) -> Record:
    return Record(**json.loads(files[RECORD]()))


def _is_history(content: bytes) -> bool:
    return isinstance(json.loads(content)["curve"], dict)


def _is_known(name: str) -> bool:
    return name == _PACKED or any(pattern.fullmatch(name) for pattern in (_RUN, _LISTED, _STUDY))


def _without(mapping: Mapping[str, int], key: str) -> dict[str, int]:
    return {name: value for name, value in mapping.items() if name != key}
