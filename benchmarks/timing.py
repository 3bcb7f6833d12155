"""Milliseconds per epoch, which is one optimiser step and one evaluation. Each function runs in a fresh process."""

import argparse
import importlib.util
import statistics
import time
import warnings
from pathlib import Path

import torch

from benchmarks import baseline, graphs
from benchmarks.cases import Case
from gearflow.training.learner import Learner
from gearflow.training.loop import train
from gearflow.training.process import running_on


def gearflow_ms(case: Case, device: str) -> float:
    """`train_seconds / epochs`, as `runs.parquet` would have it, for a run of about a second or twenty epochs."""
    task, settings = graphs.task(case.graph), case.settings()
    if not settings.is_trained:
        with running_on(device, case.threads):
            return _median_ms(Learner(task, settings, 0, device).evaluate)

    def mean_ms(epochs: int) -> float:
        outcome = train(task, settings.changed(epochs=epochs), 0, device=device, threads=case.threads)
        return 1e3 * outcome.train_seconds / outcome.epochs

    return mean_ms(max(20, round(1500 / mean_ms(2))))


def pyg_ms(case: Case, device: str, way: str) -> float:
    _set_up_for_pyg(case)
    return _median_ms(baseline.epoch_of(case, graphs.task(case.graph), way, device))


def outside_ms(case: Case, device: str, way: str, script: Path) -> float:
    """What another baseline script measures on the same graph. docs/performance.md says what it must define."""
    _set_up_for_pyg(case)
    data = graphs.as_pyg(graphs.task(case.graph)).to(device)
    options = argparse.Namespace(width=case.width, device=device, epochs=3 if data.num_nodes > 10_000 else 5)
    spec = importlib.util.spec_from_file_location("outside_baseline", script)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.epoch_ms(data, case.model, case.layers, way, options)


def dense_products_ms(case: Case) -> float:
    """The floor: each width × width matrix meets four BLAS products an epoch."""
    torch.set_num_threads(case.threads)
    x = torch.randn(len(graphs.task(case.graph).labels), case.width)
    weight, out = torch.randn(case.width, case.width), torch.empty_like(x)
    each = 3 * _median_ms(lambda: torch.mm(x, weight, out=out)) + _median_ms(lambda: x.T @ out)
    matrices = case.layers if case.model == "gcnii" else (case.layers - 2) * (1 + case.model.endswith("sage"))
    return matrices * each


def _set_up_for_pyg(case: Case) -> None:
    warnings.filterwarnings("ignore", message=".*[Ss]parse.*")
    torch.set_num_threads(case.threads)
    torch.set_flush_denormal(True)  # as gearflow does, or underflow in deep stacks would slow PyG alone


def _median_ms(work) -> float:
    """The median of five calls, or of three where they take seconds, after one that may compile or fill caches."""
    work()
    times = []
    while len(times) < 3 or (len(times) < 5 and sum(times) < 5e3):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)
