"""Time a step of GraphSAGE with sampled neighbours, beside the steps of a peer.

The model has 3 layers of width 256, the batch 1,024 nodes and the fan-out 15, 10, 5. The graph is `arxiv-shaped`, with
54% of its nodes training. A step includes its sampling, and runs on one thread.
"""

import argparse
import json
import shlex
import subprocess
import time
from dataclasses import replace

import numpy as np

from benchmarks import graphs
from benchmarks.isolation import isolated
from gearflow.spec.single_model import model_settings
from gearflow.training.learner import Learner
from gearflow.training.process import running_on

MODEL = {"layers": 3, "width": 256, "dropout": 0.5, "input_dropout": 0, "lr": 0.003, "weight_decay": 0}
BATCHES = {"batching": "neighbours", "batch_size": 1024, "fan_out": [15, 10, 5]}


def step_seconds(batches: int) -> tuple[float, float]:
    """The mean wall and CPU time of a step, after one that warms up."""
    task = graphs.task("arxiv-shaped")
    task = replace(task, train=np.arange(89 * 1024))  # whole batches, so that each is as large as the peer's
    with running_on("cpu", threads=1):
        learner = Learner(task, model_settings("sage", **MODEL, **BATCHES), seed=0)
        learner.step(1)
        wall, cpu = time.perf_counter(), time.process_time()
        for number in range(2, batches + 2):
            learner.step(number)
        return (time.perf_counter() - wall) / batches, (time.process_time() - cpu) / batches


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.sampled_sage", description=__doc__)
    parser.add_argument("--batches", type=int, default=10, help="the steps of gearflow's that are timed")
    parser.add_argument(
        "--peer",
        help="a command that prints a line of JSON for each of its ways, with `variant`, `batches`, the `seconds` that "
        "they took together, and `peak_mb`. It gets this environment, and so the same allocator settings.",
    )
    options = parser.parse_args()
    (wall, cpu), memory = isolated(step_seconds, options.batches)
    print("| way | seconds a step | ratio | MB |\n|---|--:|--:|--:|")
    print(f"| gearflow | {wall:.3f} ({cpu:.3f} of CPU) | | {memory:.0f} |", flush=True)
    if options.peer:
        printed = subprocess.run(shlex.split(options.peer), stdout=subprocess.PIPE, text=True, check=True).stdout
        for peer in map(json.loads, printed.splitlines()):
            seconds = peer["seconds"] / peer["batches"]
            print(f"| {peer['variant']} | {seconds:.3f} | {seconds / wall:.1f} | {peer['peak_mb']} |")


if __name__ == "__main__":
    main()
