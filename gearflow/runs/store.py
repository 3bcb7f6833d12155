"""The run store: one folder per run, named by its id and shared by every spec of the working folder."""

import json
import os
import zlib
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from gearflow.common.files import atomic, read_json
from gearflow.common.folders import SEARCHES

STORE = Path(".gearflow/runs")
FORMAT = 2

RECORD = "run.json"
WEIGHTS = "weights.safetensors"
HISTORY = "history.json"
CHECKPOINT = "checkpoint"
LOG = "log.txt"
LOCK = "lock"
STARTED = "started"
"""Present from a run's start until its record is written, so it outlasts a kill."""


class Damaged(Exception):
    """A run's file is not what was written. It has been set aside, so the next build trains the run again."""


@dataclass(frozen=True)
class Record:
    """How a run ended."""

    status: str
    settings: Mapping[str, Any]
    seed: int
    code_hash: str
    data_hash: str
    environment: Mapping[str, Any]
    build: str
    description: str
    """The run in words, as the spec that first asked for it named it."""
    error: str | None = None
    metrics: Mapping[str, float] = field(default_factory=dict)
    best_epoch: int | None = None
    epochs: int | None = None
    parameters: int | None = None
    train_seconds: float | None = None
    resumed: bool = False
    timed_alone: bool = False
    device: str | None = None
    threads: int | None = None
    path: str | None = None
    ignored_weights: bool = False
    left_out: str | None = None
    sizes: Mapping[str, int] = field(default_factory=dict)
    """The bytes of each file that belongs to the record, by which a truncated one is noticed."""
    checksums: Mapping[str, int] = field(default_factory=dict)
    """The CRC-32 of each. Empty in format 1."""
    code: Mapping[str, int | str] = field(default_factory=dict)
    """What `code_hash` is the hash of. Empty in format 1."""
    format: int = FORMAT

    @property
    def final(self) -> bool:
        """A failure may pass. A divergence would only happen again."""
        return self.status != "failed"


def run_file(run_id: str, name: str = "") -> Path:
    return Path(f"{STORE}/{run_id[:2]}/{run_id}/{name}")


def draws_file(search_id: str) -> Path:
    """Lists the values that a search has drawn so far."""
    return SEARCHES / f"{search_id}.json"


def stored_ids() -> list[str]:
    return sorted(folder.name for folder in STORE.glob("*/*") if folder.is_dir())


def read_record(run_id: str) -> Record | None:
    """The run's record, or None if the run has not ended or its files are damaged."""
    folder = str(run_file(run_id))
    try:
        record = Record(**read_json(Path(f"{folder}/{RECORD}")))
        vouched = os.stat(f"{folder}/{RECORD}").st_mtime_ns  # noqa: PTH116
        whole = all(_looks_whole(f"{folder}/{name}", name, record, vouched) for name in record.sizes)
    except (FileNotFoundError, TypeError):
        return None
    return record if whole else None


def _looks_whole(path: str, name: str, record: Record, vouched: int) -> bool:
    """Reading every run's weights would take seconds, so a file is read only if it was written after its record."""
    with open(path, "rb", buffering=0) as file:  # noqa: PTH123
        status, start = os.fstat(file.fileno()), file.read(8)
        if status.st_size != record.sizes[name] or not any(start):  # a power cut can leave zeros
            return False
        return status.st_mtime_ns <= vouched or _matches(start + file.readall(), record.checksums.get(name))


def _matches(content: bytes, checksum: int | None) -> bool:
    return checksum in (None, zlib.crc32(content))


def write_record(run_id: str, record: Record, files: Mapping[str, bytes] | None = None) -> Record:
    """Write the files, and then the record that vouches for them."""
    files = files or {}
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    record = replace(record, sizes={name: len(content) for name, content in files.items()}, checksums=checksums)
    # All are written before any is renamed, the record last, so that a full disk leaves an earlier run whole.
    with ExitStack() as staged:
        scratch = {name: staged.enter_context(atomic(run_file(run_id, name))) for name in (RECORD, *files)}
        for name, content in {**files, RECORD: json.dumps(asdict(record)).encode()}.items():
            scratch[name].write_bytes(content)
    run_file(run_id, STARTED).unlink(missing_ok=True)
    return record


def read_history(run_id: str) -> dict[str, Any]:
    """The run's `curve`, and in `pairs` its [true, predicted, count] on the test examples.

    Since 0.4 a run that ended well also has the entries of `Target.kept`.
    """
    history = _parse(run_id, HISTORY, json.loads, ValueError)
    if "pairs" not in history:  # format 1 has the whole matrix
        rows = enumerate(history.pop("confusion"))
        history["pairs"] = [[true, said, count] for true, row in rows for said, count in enumerate(row) if count]
    return history


def read_weights(run_id: str, name: str = WEIGHTS) -> dict[str, Any]:
    from safetensors import SafetensorError
    from safetensors.numpy import load

    return _parse(run_id, name, load, SafetensorError)


def _parse(run_id: str, name: str, parse: Callable[[bytes], Any], fault: type[Exception]) -> Any:
    path = run_file(run_id, name)
    content, record = path.read_bytes(), read_json(run_file(run_id, RECORD)) or {}
    if _matches(content, record.get("checksums", {}).get(name)):
        with suppress(fault):
            return parse(content)
    with suppress(OSError):
        path.replace(f"{path}.damaged")
    raise Damaged(f"{path} is damaged. The next build trains its run again.")
