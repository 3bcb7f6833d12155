"""What `gpu_check` measures. Each function runs in another process, and needs no YAML and no data file."""

import time
import warnings
from collections.abc import Callable, Sequence

import torch

from benchmarks import baseline, graphs
from benchmarks.cases import Case
from gearflow.catalogue.settings import Settings
from gearflow.tasks.seams import Task
from gearflow.training.devices import samples
from gearflow.training.devices.comparisons import refusing_to_slow_down
from gearflow.training.devices.footprint import LANE_BYTES, tensor_bytes
from gearflow.training.devices.gpus import release_memory
from gearflow.training.devices.timing import epoch_ms
from gearflow.training.interleaving import MOST_AT_ONCE, interleave
from gearflow.training.loop import Run, train

_GCN = {"optimizer": "rmsprop", "lr": 0.001, "patience": None, "select_by": "accuracy", "init": "glorot", "epochs": 20}
_GEAR = {"skip": "gear", "skip_span": 2, "decay": 20.0, "contrast_weight": 0.03, "contrast_from": "all"}
TWINS = {"gcn": _GCN, "geargnn": _GCN | _GEAR}
"""As twins.yaml has them on Cora, which a test confirms."""

_WARM_UPS = 4  # torch.compile records its CUDA graphs in the first calls


def settings_of(case: Case) -> Settings:
    return Settings.of(TWINS[case.model] | {"layers": case.layers, "width": case.width})


def task_of(case: Case) -> Task:
    made = {"tiny": samples.tiny_task, "cora-shaped": samples.cora_shaped}
    return made[case.graph]() if case.graph in made else graphs.task(case.graph)


def gearflow_epoch(case: Case, device: str, path: str, seconds: float) -> dict:
    with refusing_to_slow_down():
        ms, taken = epoch_ms(task_of(case), settings_of(case), seconds, device=device, path=path, recompute=False)
    return {"ms": ms, "path": taken}


def pyg_epoch(case: Case, device: str, way: str, seconds: float) -> dict:
    epoch = _pyg_epoch_of(case, task_of(case), device, way)
    for _ in range(_WARM_UPS):
        epoch()
    start, epochs = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds or not epochs:
        epoch()
        epochs += 1
    return {"ms": 1e3 * elapsed / epochs}


def gearflow_study(cases: Sequence[Case], epochs: int, seeds: int, device: str, path: str) -> dict:
    """From each model's first weights to its last evaluation, with as many runs at once as a job takes."""
    task = task_of(cases[0])

    def seconds(epochs: int, seeds: int) -> float:
        settings = [settings_of(case).changed(epochs=epochs) for case in cases]
        runs = [
            Run(task, each, seed, device=device, path=path, recompute=False)
            for seed in range(seeds)
            for each in settings
        ]
        start = time.perf_counter()
        with refusing_to_slow_down():
            for _, end in interleave(runs, MOST_AT_ONCE):
                if isinstance(end, BaseException):
                    raise end
                if end.epochs != epochs:
                    raise ArithmeticError("a timed run diverged")
        return time.perf_counter() - start

    seconds(2, 1)
    return {"runs an hour": 3600 * len(cases) * seeds / seconds(epochs, seeds)}


def pyg_study(cases: Sequence[Case], epochs: int, device: str, way: str) -> dict:
    """One seed of each case, one after another."""
    task = task_of(cases[0])

    def seconds(epochs: int) -> float:
        start = time.perf_counter()
        for case in cases:
            epoch = _pyg_epoch_of(case, task, device, way)
            for _ in range(epochs):
                epoch()
        return time.perf_counter() - start

    seconds(2)
    return {"runs an hour": 3600 * len(cases) / seconds(epochs)}


def memory(case: Case, device: str, path: str) -> dict:
    """What a build would book for the run, beside what PyTorch takes from the GPU for it."""
    task, settings = task_of(case), settings_of(case).changed(epochs=3)
    found = {"MiB booked": (tensor_bytes(task, settings, path, recompute=False) + LANE_BYTES) / 2**20}
    if device != "cpu":
        torch.cuda.init()  # in a new process, the allocator has no statistics before this
        release_memory(device)
        torch.cuda.reset_peak_memory_stats(device)
        train(task, settings, 0, device=device, path=path, recompute=False)
        found["MiB taken"] = torch.cuda.max_memory_reserved(device) / 2**20
    return found


def _pyg_epoch_of(case: Case, task: Task, device: str, way: str) -> Callable[[], object]:
    """It reads the score back, as a loop with early stopping must."""
    warnings.filterwarnings("ignore", message=".*[Ss]parse.*")
    if way != "reduce-overhead":
        return baseline.epoch_of(case, task, way, device)
    data, train_nodes = graphs.as_pyg(task).to(device), torch.tensor(task.train, device=device)
    net, (x, edges) = baseline.network(case, data, "edge_index").to(device), baseline.inputs(case, data, "edge_index")
    net(x, edges)  # the layers cache their normalised edges, which would otherwise compile twice
    torch.compiler.reset()  # or the earlier cases would count towards the limit on recompiling
    net.compile(mode=way, dynamic=False)
    epoch = baseline.epoch_with(net, data, train_nodes, x, edges)

    def marked_epoch() -> float:
        torch.compiler.cudagraph_mark_step_begin()
        return epoch().item()

    return marked_epoch
