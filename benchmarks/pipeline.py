"""Time what surrounds training: the commands, large builds, and how each stage grows with the graph."""

import argparse
import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.isolation import isolated
from gearflow.catalogue.datasets import Dataset
from gearflow.common.host import cores
from gearflow.data import storage
from gearflow.data.graph import Graph
from gearflow.data.prepare import prepare
from gearflow.data.statistics import statistics
from gearflow.spec.single_model import model_settings
from gearflow.tasks.nodes import NodeTask
from gearflow.training.loop import train

ROOT = Path(__file__).resolve().parents[1]
BUILD = ("snakemake", "--cores", "8", "all")


def seconds(command: str, *arguments: object, repeats: int = 1) -> float:
    """The median wall time of an installed command."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([Path(sys.executable).with_name(command), *map(str, arguments)], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def project_with(spec: str) -> None:
    seconds("gearflow", "init")
    (path,) = Path("specs").glob("*.yaml")
    path.write_text(spec)


def commands() -> None:
    print(f"gearflow --help: {seconds('gearflow', '--help', repeats=3):.2f} s")
    print(f"validate, all paper specs: {seconds('gearflow', 'validate', ROOT / 'specs/paper', repeats=3):.2f} s")
    project_with((ROOT / "specs/quickstart.yaml").read_text())
    print(f"quickstart: {seconds(*BUILD):.0f} s, and again: {seconds(*BUILD, repeats=3):.1f} s")


def many_runs() -> None:
    rates = np.linspace(0.001, 0.1, 1000).round(6).tolist()
    project_with(f"datasets: [circles]\nmodels: [sgc]\nepochs: 1\nseeds: 10\nlr: {{tune: {rates}}}\n")
    print(f"10,000 runs, dry run before any is stored: {seconds(*BUILD, '--dry-run', repeats=3):.1f} s")
    print(f"10,000 runs of one epoch: {seconds(*BUILD):.0f} s, and again: {seconds(*BUILD, repeats=3):.1f} s")


def short_runs() -> None:
    project_with("datasets: [digits]\nmodels: [gcn]\nlayers: 4\nepochs: 500\npatience: null\nseeds: 500\n")
    wall = seconds(*BUILD)
    training = pd.read_parquet(next(Path("results").glob("*/runs.parquet"))).train_seconds
    ratio = wall * min(cores(), 8) / training.sum()
    print(
        f"500 runs of {training.mean():.2f} s: {wall:.0f} s, which is {ratio:.2f} × their training time over the cores"
    )


def write_citation_graph(folder: Path, nodes: int) -> None:
    """Papers cite earlier ones, old papers most. The number cited is log-normal, with a mean of about seven."""
    random = np.random.default_rng(0)
    source = np.repeat(np.arange(1, nodes), np.ceil(random.lognormal(1.4, 1, nodes - 1)).astype(int))
    edges = {"source": source, "target": (source * random.random(len(source)) ** 2).astype(int)}
    table = pd.DataFrame(random.random((nodes, 32)).round(3)).add_prefix("x")
    folder.mkdir()
    pd.DataFrame(edges).to_csv(folder / "edges.csv", index=False)
    table.assign(label=random.integers(10, size=nodes)).to_csv(folder / "nodes.csv", index_label="id")


def stage_seconds(stage: str, folder: Path) -> float:
    settings = model_settings("geargnn", layers=8, epochs=5, missing=0.5, fill="propagation")
    graph, task, start = folder / "graph.npz", folder / "task.npz", time.perf_counter()
    if stage == "prepare":
        dataset = Dataset("papers", files={role: folder / f"{role}.csv" for role in ("edges", "nodes")})
        storage.save(prepare(dataset, folder), graph)
    elif stage == "statistics":
        facts = statistics(storage.load(Graph, graph))
        print(f"{facts['edges']:,} edges, diameter from {facts['diameter']} to {facts['diameter_upper']}", flush=True)
    elif stage == "split and mask":
        storage.save(NodeTask.split(storage.load(Graph, graph), settings, 0, 10), task)
    else:
        return train(storage.load(NodeTask, task), settings, 0).train_seconds
    return time.perf_counter() - start


def growth() -> None:
    idle = isolated(time.perf_counter)[1]
    for nodes in (17_000, 170_000, 1_700_000):
        folder = Path(str(nodes)).resolve()
        write_citation_graph(folder, nodes)
        for stage in ("prepare", "statistics", "split and mask", "train"):
            spent, peak = isolated(stage_seconds, stage, folder)
            print(f"{nodes:,} nodes, {stage}: {spent:.2f} s, {peak - idle:.0f} MB", flush=True)


def write_random_graph(folder: Path, nodes: int, edges: int) -> None:
    random = np.random.default_rng(0)
    pairs = pd.DataFrame(random.integers(nodes, size=(edges, 2)), columns=["source", "target"])
    pairs.to_csv(folder / "edges.csv", index=False)
    table = pd.DataFrame(random.normal(size=(nodes, 4)).round(3)).add_prefix("x")
    words = {name: random.choice(list(values), nodes) for name, values in (("kind", "pqrstuvw"), ("label", "abc"))}
    table.assign(**words).to_csv(folder / "nodes.csv", index_label="id")


def reading() -> None:
    isolated(write_random_graph, Path.cwd(), 10**6, 10**7)
    spent, peak = isolated(stage_seconds, "prepare", Path.cwd())
    print(f"reading a million nodes and ten million edges: {spent:.1f} s, {peak:.0f} MB with the imports", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (commands, many_runs, short_runs, growth, reading)}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.pipeline", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    isolated(time.perf_counter)  # starts the fork server here, where it can import this package
    for name in parser.parse_args().parts:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            parts[name]()
