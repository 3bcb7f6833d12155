"""The self-check: the fastest path on which a GPU agrees with the CPU, found once for each card and version."""

import os
from dataclasses import asdict, dataclass
from functools import partial
from importlib.util import find_spec

from filelock import FileLock
from platformdirs import user_cache_path

from gearflow.common.files import read_json, write_json
from gearflow.common.folders import PACKAGE
from gearflow.common.hashing import digest, file_digest
from gearflow.training.devices.comparisons import Checks, model_checks, op_checks
from gearflow.training.devices.gpus import Gpu, Unusable, probe, versions, visible_gpus
from gearflow.training.devices.isolation import Failed, Isolated, RanOutOfMemory

PLAIN_VARIABLE = "GEARFLOW_PLAIN_GPU"
SECONDS_EACH = 180
"""For a check, with the compiling that it needs."""

CHECKED_MODELS = ("geargnn", "gat", "sage")  # a loss that samples on the host, attention, and sampled neighbours


@dataclass(frozen=True)
class Verdict:
    path: str | None
    """None if even the plain path is wrong."""
    faults: list[str]
    """Why it is no faster one."""


def verdict_on(gpu: Gpu, again: bool = False) -> Verdict:
    """The kept verdict, or else a new one. Raises `Unusable`, and keeps nothing, if the GPU cannot be checked now."""
    if os.environ.get(PLAIN_VARIABLE, "0") not in ("", "0"):
        return Verdict("plain", [])
    file = user_cache_path("gearflow") / "verdicts" / f"{digest([gpu.name, versions(), _code()])}.json"
    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.with_suffix(".lock")):  # the other jobs wait for the first one's verdict
        if not again and (kept := read_json(file)):
            return Verdict(**kept)
        verdict = self_check(gpu.device)
        write_json(file, asdict(verdict))
    return verdict


def self_check(device: str) -> Verdict:
    """On a CPU, the kernels are Triton's under its interpreter, which is slow."""
    faults = []
    variables, seconds = ({"TRITON_INTERPRET": "1"}, 10 * SECONDS_EACH) if device == "cpu" else ({}, SECONDS_EACH)
    with Isolated(**variables) as process:

        def passes(path: str) -> bool:
            for name, check in _checks(device, path).items():
                try:
                    process.call(check, seconds)
                except RanOutOfMemory as failure:
                    raise Unusable(str(failure)) from None
                except Failed as failure:
                    faults.append(f"{path} failed the check `{name}`: {failure}")
                    return False
            return True

        _probe_in(process, device)
        if not (has_triton := find_spec("triton")):
            faults.append("the kernels need Triton, which is not installed")
        ops = next(filter(passes, ("kernels", "plain") if has_triton else ("plain",)), None)
        return Verdict(f"{ops}+replay" if ops and passes(f"{ops}+replay") else ops, faults)


def first_working_gpu() -> Gpu:
    """Raises `Unusable` with the reason if there is none. This process takes no memory on it."""
    reason = Unusable("PyTorch sees no GPU on this machine")
    with Isolated() as process:
        for gpu in visible_gpus():
            try:
                _probe_in(process, gpu.device)
            except Unusable as error:
                reason = Unusable(f"{gpu.name} cannot be used: {error}")
            else:
                return gpu
    raise reason


def _checks(device: str, path: str) -> Checks:
    return (op_checks(device) if path == "kernels" else {}) | model_checks(device, path, CHECKED_MODELS)


def _probe_in(process: Isolated, device: str) -> None:
    try:
        process.call(partial(probe, device), SECONDS_EACH)
    except Failed as failure:
        raise Unusable(str(failure).removeprefix("Unusable: ")) from None


def _code() -> list[str]:
    folders = (PACKAGE / name for name in ("ops", "models", "tasks", "training"))
    return [file_digest(file) for folder in folders for file in sorted(folder.rglob("*.py"))]
