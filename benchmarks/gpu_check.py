"""Check every kernel and built-in model on a GPU against the CPU, and time them beside PyTorch Geometric.

It needs a checkout with torch, triton, numpy, scipy, numba and torch_geometric, and no network or data.
"""

import argparse
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path

from benchmarks import gpu_timing
from benchmarks.cases import Case
from gearflow.common.files import write_json
from gearflow.training.devices.comparisons import model_checks, op_checks
from gearflow.training.devices.gpus import Unusable, versions, visible_gpus
from gearflow.training.devices.isolation import Failed, Isolated
from gearflow.training.devices.samples import MODELS
from gearflow.training.loop import PATHS

SHARES = {"kernels": 0.2, "models": 0.2, "epochs": 0.2, "study": 0.1, "memory": 0.05, "compiled": 0.25}
"""Of the time. What a section leaves passes to the next."""
STOCK_WAYS = ("edge_index", "csr")
_TIMED_MODELS = tuple(gpu_timing.TWINS)


@dataclass(frozen=True)
class Scale:
    timed: list[Case]
    """With the quickest to compile first."""
    seconds: float
    """Of timed epochs, for each case and way."""
    study: list[Case]
    epochs: int
    seeds: int


_SHAPES = ("cora-shaped", 16, 50), ("arxiv-shaped", 10, 100), ("cora-shaped", 64, 50)
FULL = Scale(
    timed=[Case(graph, model, layers, width) for graph, layers, width in _SHAPES for model in _TIMED_MODELS],
    seconds=1.5,
    study=[Case("cora-shaped", model, layers) for model, layers in product(_TIMED_MODELS, (2, 16))],
    epochs=200,
    seeds=8,
)
_TINY_CASES = [Case("tiny", model, 4, 8) for model in _TIMED_MODELS]
TINY = replace(FULL, timed=_TINY_CASES, seconds=0.02, study=_TINY_CASES, epochs=3, seeds=2)


class Session:
    """Each method that `SHARES` names is a section. Whatever fails or hangs in it costs only its own process."""

    def __init__(self, options: argparse.Namespace, processes: ExitStack) -> None:
        self.options, self.device, self.path = options, options.device, options.path
        self.scale = TINY if options.tiny else FULL
        self.report: dict = {"versions": versions(), "device": _name_of(self.device), "tiny": options.tiny}
        self.failed = self.skipped = 0
        self._ours, self._theirs = processes.enter_context(Isolated()), processes.enter_context(Isolated())
        on_cpu = self.device == "cpu"
        self._checking = processes.enter_context(Isolated(TRITON_INTERPRET="1")) if on_cpu else self._ours

    def run(self, began: float) -> None:
        print(self.report, flush=True)
        shares = {name: share for name, share in SHARES.items() if name in self.options.sections}
        self._deadline = began
        for self._section, share in shares.items():
            self._deadline += 60 * self.options.minutes * share / sum(shares.values())
            print(f"\n## {self._section}", flush=True)
            self.report[self._section] = {}
            getattr(self, self._section)()
        print(f"\nFailed: {self.failed}. Out of time: {self.skipped}. Written to {self.options.output}.")

    def kernels(self) -> None:
        for name, check in op_checks(self.device).items():
            self._do(name, self._checking, check)

    def models(self) -> None:
        """What fails is tried on the safer paths afterwards, which tells the kernels from the replay."""
        checks = model_checks(self.device, self.path, self.options.models)
        failed = [name for name, check in checks.items() if "failed" in self._do(name, self._checking, check)]
        for path in [path for path in ("kernels", "plain") if path != self.path]:
            for name, check in model_checks(self.device, path, [name for name in failed if name in MODELS]).items():
                self._do(f"{name}, on the path {path}", self._checking, check)

    def epochs(self) -> None:
        for case in self.scale.timed:
            own = self._own_epoch(case)
            for way in STOCK_WAYS:
                self._pyg_epoch(case, way, own)

    def study(self) -> None:
        cases, epochs = self.scale.study, self.scale.epochs
        work = partial(gpu_timing.gearflow_study, cases, epochs, self.scale.seeds, self.device, self.path)
        own = self._do("gearflow", self._ours, work).get("runs an hour")
        for way in STOCK_WAYS:
            work = partial(gpu_timing.pyg_study, cases, epochs, self.device, way)
            self._do(f"PyG {way}", self._theirs, work, own and (lambda theirs: own / theirs["runs an hour"]))

    def memory(self) -> None:
        for case in self.scale.timed:
            self._do(_label(case), self._ours, partial(gpu_timing.memory, case, self.device, self.path))

    def compiled(self) -> None:
        for case in self.scale.timed:
            own = self.report.get("epochs", {}).get(f"{_label(case)}, gearflow") or self._own_epoch(case)
            self._pyg_epoch(case, "reduce-overhead", own)

    def _own_epoch(self, case: Case) -> dict:
        work = partial(gpu_timing.gearflow_epoch, case, self.device, self.path, self.scale.seconds)
        return self._do(f"{_label(case)}, gearflow", self._ours, work)

    def _pyg_epoch(self, case: Case, way: str, own: dict) -> None:
        work = partial(gpu_timing.pyg_epoch, case, self.device, way, self.scale.seconds)
        ratio = (lambda theirs: theirs["ms"] / own["ms"]) if "ms" in own else None
        self._do(f"{_label(case)}, PyG {way}", self._theirs, work, ratio)

    def _do(self, name: str, process: Isolated, work: Callable, ratio: Callable[[dict], float] | None = None) -> dict:
        """A check gives nothing, and a measurement its figures. The file is current after each."""
        left = self._deadline - time.monotonic()
        try:
            found = (process.call(work, left) or {"passed": True}) if left > 0 else {"out of time": True}
        except Failed as failure:
            found = {"failed": str(failure)} if time.monotonic() < self._deadline else {"out of time": True}
        self.failed += "failed" in found
        self.skipped += "out of time" in found
        if ratio and not found.keys() & {"failed", "out of time"}:
            found["gearflow's speed-up"] = ratio(found)
        self.report[self._section][name] = found
        write_json(self.options.output, self.report)
        print(f"{name}: {', '.join(map(_figure, found.items()))}", flush=True)
        return found


def _label(case: Case) -> str:
    return f"{case.model}, {case.layers} layers, {case.graph}"


def _figure(entry: tuple[str, object]) -> str:
    name, value = entry
    if value is True:
        return name
    return f"{name} {value:,.2f}" if isinstance(value, float) else f"{name} {value}"


def _name_of(device: str) -> str:
    try:
        names = {"cpu": "cpu"} if device == "cpu" else {gpu.device: gpu.name for gpu in visible_gpus()}
    except Unusable as error:
        sys.exit(f"The GPU cannot be used: {error}")
    if device not in names:
        sys.exit(f"PyTorch sees no {device}. `--device cpu --tiny` tries this script without a GPU.")
    return names[device]


def main() -> None:
    began = time.monotonic()
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_check", description=__doc__)
    parser.add_argument("--device", default="cuda:0", help="cuda:N, or cpu with Triton's interpreter")
    parser.add_argument("--minutes", type=float, default=9, help="what is not done by then is left out")
    parser.add_argument("--output", type=Path, default=Path("gpu-check.json"))
    parser.add_argument(
        "--path", choices=PATHS, default="kernels+replay", help="to ask for; results give the one taken"
    )
    parser.add_argument("--sections", nargs="+", choices=SHARES, default=list(SHARES))
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS), help="for the section `models`")
    parser.add_argument("--tiny", action="store_true", help="time a graph of 24 nodes, to try this script")
    with ExitStack() as processes:
        session = Session(parser.parse_args(), processes)
        session.run(began)
    sys.exit(1 if session.failed else 3 if session.skipped else 0)


if __name__ == "__main__":
    main()
