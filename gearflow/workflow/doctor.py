"""Checking the installation and each device, and timing it."""

import os
import shutil
import tempfile
from collections.abc import Callable
from functools import partial

from platformdirs import user_cache_path

from gearflow.runs.provenance import environment
from gearflow.training.devices.comparisons import model_checks
from gearflow.training.devices.gpus import Gpu, Unusable, versions, visible_gpus
from gearflow.training.devices.isolation import Failed, Isolated
from gearflow.training.devices.samples import cora_shaped, sample_settings
from gearflow.training.devices.timing import epoch_ms
from gearflow.training.devices.verdict import CHECKED_MODELS, PLAIN_VARIABLE, SECONDS_EACH, verdict_on

_TIMED = sample_settings("geargnn", layers=16, width=64)
_TIMED_SECONDS = 1.0


class Doctor:
    """Prints each finding as it is made."""

    def __init__(self) -> None:
        self.faults = 0

    def examine(self) -> None:
        self._installation()
        self._cpu()
        try:
            gpus = visible_gpus()
        except Unusable as error:
            self._heading("GPU")
            self._fault(f"there is one, but it cannot be used, so `device: auto` trains on the CPU: {error}")
        else:
            for gpu in gpus:
                self._gpu(gpu)
            if not gpus:
                self._heading("GPU")
                self._note(f"none: {_why_no_gpu()}")
        print(f"\nFaults: {self.faults}." if self.faults else "\nNo faults.")

    def _installation(self) -> None:
        known = environment()["versions"] | versions()
        print("Installation", flush=True)
        self._note(", ".join(f"{name} {version}" for name, version in known.items() if version))
        cache = user_cache_path("gearflow")
        try:
            cache.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=cache).close()
        except OSError as error:
            self._fault(f"{cache} cannot be written ({error.strerror}). Set XDG_CACHE_HOME to a folder that can.")
        else:
            self._ok(f"compiled kernels are kept in {cache}")

    def _cpu(self) -> None:
        hardware = environment()["hardware"]
        self._heading(f"CPU: {hardware['cpu']}, {hardware['cores']} cores, {hardware['memory_gb']} GiB")
        with Isolated() as process:
            for model, check in model_checks("cpu", "kernels", CHECKED_MODELS).items():
                self._try(process, check, f"{model} trains with the kernels as with the plain definitions")
            self._time(process, "cpu", "kernels")

    def _gpu(self, gpu: Gpu) -> None:
        self._heading(f"{gpu.device}: {gpu.name}, {gpu.memory / 2**30:.0f} GiB")
        if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
            self._note("there is no C compiler, which Triton needs")
        self._note("checking it against the CPU, which takes minutes while the kernels compile")
        try:
            verdict = verdict_on(gpu, again=True)
        except (Unusable, OSError) as error:
            self._fault(f"it cannot be used: {error}")
            return
        for fault in verdict.faults:
            self._fault(fault)
        if not verdict.path:
            return
        if verdict.path == "plain" and not verdict.faults:
            self._note(f"not checked: {PLAIN_VARIABLE} keeps it on the plain path")
        else:
            self._ok(f"it agrees with the CPU on the path {verdict.path}, which builds will take")
        with Isolated() as process:
            for path in dict.fromkeys([verdict.path, "plain"]):
                self._time(process, gpu.device, path)

    def _try(self, process: Isolated, check: Callable[[], object], claim: str) -> None:
        try:
            process.call(check, SECONDS_EACH)
        except Failed as failure:
            self._fault(f"could not confirm that {claim}: {failure}")
        else:
            self._ok(claim)

    def _time(self, process: Isolated, device: str, path: str) -> None:
        try:
            ms, taken = process.call(partial(_timed, device, path), SECONDS_EACH)
        except Failed as failure:
            self._fault(f"timing the path {path} failed: {failure}")
        else:
            self._note(f"{ms:.1f} ms an epoch on the path {taken} (geargnn, 16 layers of 64, a graph of Cora's size)")

    def _heading(self, text: str) -> None:
        print(f"\n{text}", flush=True)

    def _ok(self, text: str) -> None:
        print(f"  ok     {text}", flush=True)

    def _note(self, text: str) -> None:
        print(f"         {text}", flush=True)

    def _fault(self, text: str) -> None:
        self.faults += 1
        print(f"  FAULT  {text}", flush=True)


def _timed(device: str, path: str) -> tuple[float, str]:
    return epoch_ms(cora_shaped(), _TIMED, _TIMED_SECONDS, device=device, path=path)


def _why_no_gpu() -> str:
    if not versions()["CUDA"]:
        return "this PyTorch is built without CUDA"
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return f"PyTorch sees none under CUDA_VISIBLE_DEVICES={visible}"
    return "SLURM gave this job none" if "SLURM_JOB_ID" in os.environ else "PyTorch sees none"
