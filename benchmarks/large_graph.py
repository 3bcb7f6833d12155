"""Take a large graph through every stage, and print each one's time and peak memory as a Markdown table. Linux only."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.isolation import isolated
from gearflow.data.on_disk import stretches
from gearflow.runs.store import CHECKPOINT

SPEC = """
datasets: [{{name: large, edges: ../edges.csv, nodes: ../nodes.csv, features: ../features.npy}}]
models: [geargnn]
split: {{train: 0.03, validation: 0.1}}
layers: 32
width: 64
batching: clusters
epochs: {epochs}
seeds: 1
threads: 1
device: cpu
"""
FEATURES, CLASSES, EDGES_A_NODE = 128, 40, 1_166_243 / 169_343
_STAGES = "gearflow.workflow.jobs.stages"


def write_graph(folder: Path, nodes: int) -> None:
    """As `arxiv-shaped`: random, with a skewed degree distribution."""
    random, edges = np.random.default_rng(0), round(EDGES_A_NODE * nodes)
    popular = random.permutation(nodes)[(random.random(edges) ** 2.5 * nodes).astype(int)]
    ends = pd.DataFrame({"source": random.integers(nodes, size=edges), "target": popular})
    ends.to_csv(folder / "edges.csv", index=False)
    pd.DataFrame({"label": random.integers(CLASSES, size=nodes)}).to_csv(folder / "nodes.csv", index_label="id")
    features = np.lib.format.open_memmap(folder / "features.npy", "w+", np.float32, (nodes, FEATURES))
    for rows in stretches(features.shape):
        features[rows] = random.standard_normal(features[rows].shape, np.float32)


@dataclass
class Use:
    """Of one process, in gigabytes."""

    seconds: float = 0
    peak: float = 0
    """The kernel's own record of the largest resident set."""
    sampled: float = 0
    from_files: float = 0
    """The part of the largest sample that the system can drop and read again: libraries and mapped features."""
    own: float = 0
    """The most that it could not drop."""
    at_checkpoints: dict[int, float] = field(default_factory=dict)
    """Its seconds when each was first seen. An epoch that takes half a minute ends in one."""

    def sample(self, process: psutil.Process) -> None:
        lines = (line.split() for line in Path(f"/proc/{process.pid}/status").read_text().splitlines())
        size = {words[0].rstrip(":"): int(words[1]) * 1024 / 1e9 for words in lines if words[-1] == "kB"}
        self.seconds, self.peak = sum(process.cpu_times()[:2]), size["VmHWM"]
        self.own = max(self.own, size["VmRSS"] - size["RssFile"])
        if size["VmRSS"] > self.sampled:
            self.sampled, self.from_files = size["VmRSS"], size["RssFile"]
        for checkpoint in Path().rglob(CHECKPOINT):
            self.at_checkpoints.setdefault(checkpoint.stat().st_mtime_ns, self.seconds)


def watch(*arguments: str) -> dict[str, Use]:
    """Run a command of gearflow, and sample it and each of its jobs."""
    command = psutil.Popen([sys.executable, Path(sys.executable).with_name("gearflow"), *arguments], stdout=sys.stderr)
    uses: dict[str, Use] = {}
    while command.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, KeyError):  # it has just ended
            uses.setdefault(f"`gearflow {arguments[0]}`", Use()).sample(command)
            for job in command.children(recursive=True):
                if _STAGES in (words := job.cmdline()):
                    uses.setdefault(words[words.index(_STAGES) + 1], Use()).sample(job)
        time.sleep(0.5)
    if command.returncode:
        raise subprocess.CalledProcessError(command.returncode, arguments)
    return uses


def measure(nodes: int, epochs: int) -> None:
    isolated(write_graph, Path.cwd(), nodes)
    watch("init")
    (spec,) = Path("specs").glob("*.yaml")
    spec.write_text(SPEC.format(epochs=epochs))
    uses = watch("run", str(spec)) | watch("predict", str(spec), "--output", "predictions.parquet")
    print("| process | CPU seconds | peak GB | of it from files | most GB that cannot be dropped |")
    print("|---|--:|--:|--:|--:|")
    for name, use in uses.items():
        print(f"| {name} | {use.seconds:.0f} | {use.peak:.2f} | {use.from_files:.2f} | {use.own:.2f} |")
    spans = np.diff([0, *uses["work"].at_checkpoints.values()]).round().tolist()
    print(f"\nCPU seconds up to each checkpoint, the first of them with METIS: {spans}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.large_graph", description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_700_000)
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    isolated(time.perf_counter)  # starts the fork server here, where it can import this package
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        measure(options.nodes, options.epochs)
