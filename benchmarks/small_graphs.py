"""Time an epoch of `gin` on a TU collection, such as NCI1, beside the same model as a PyG user writes it."""

import argparse
import statistics
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.data import Data
from torch_geometric.loader import DataLoader
from torch_geometric.nn import GINConv, global_add_pool

from gearflow.catalogue.datasets import Dataset
from gearflow.catalogue.settings import Settings
from gearflow.common.folders import DOWNLOADS
from gearflow.data.matrices import dense
from gearflow.data.prepare import prepare
from gearflow.tasks.graphs.task import GraphTask
from gearflow.training.judge import Judge
from gearflow.training.learner import Learner
from gearflow.training.process import running_on

DROPOUT = 0.5


class GIN(nn.Module):
    """PyG's example of GIN: Linear, BatchNorm and ReLU twice in each layer, a sum, and an MLP with dropout."""

    def __init__(self, features: int, width: int, layers: int, classes: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            GINConv(nn.Sequential(*_block(inputs, width), *_block(width, width)))
            for inputs in [features] + [width] * (layers - 1)
        )
        self.head = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(width, width), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(width, classes)
        )

    def forward(self, x: Tensor, edge_index: Tensor, batch: Tensor) -> Tensor:
        for layer in self.layers:
            x = layer(x, edge_index)
        return self.head(global_add_pool(x, batch))


def _block(inputs: int, outputs: int) -> list[nn.Module]:
    return [nn.Linear(inputs, outputs), nn.BatchNorm1d(outputs), nn.ReLU()]


def settings_for(width: int, layers: int, batch_size: int) -> Settings:
    """The same model."""
    model = {"backbone": "gin", "norm": "batch", "width": width, "layers": layers, "post_layers": 2}
    training = {"dropout": DROPOUT, "input_dropout": 0.0, "inner_dropout": 0.0, "weight_decay": 0.0, "lr": 0.01}
    split = {"train": 0.81, "validation": 0.09}
    return Settings.of({"task": "graphs", "split": split, "batch_size": batch_size} | model | training)


def as_pyg(task: GraphTask, graphs: np.ndarray) -> list[Data]:
    bounds, found = np.append(0, task.sizes.cumsum()), []
    for graph in graphs:
        nodes = slice(bounds[graph], bounds[graph + 1])
        edges = torch.tensor(np.stack(task.adjacency[nodes, nodes].nonzero()), dtype=torch.int64)
        found.append(Data(torch.tensor(dense(task.features[nodes])), edges, y=torch.tensor(task.labels[[graph]])))
    return found


def pyg_epoch(task: GraphTask, settings: Settings) -> Callable[[], object]:
    """A pass over the training graphs, and the accuracy on the validation graphs."""
    size = settings.training.batch_size
    train = DataLoader(as_pyg(task, task.train), size, shuffle=True)
    validation = DataLoader(as_pyg(task, task.validation), size)
    model = GIN(task.features.shape[1], settings.size.width, settings.size.layers, task.classes)
    optimiser = torch.optim.Adam(model.parameters(), lr=settings.training.lr)

    def epoch() -> int:
        model.train()
        for data in train:
            optimiser.zero_grad()
            F.cross_entropy(model(data.x, data.edge_index, data.batch), data.y).backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            return sum(int((model(d.x, d.edge_index, d.batch).argmax(1) == d.y).sum()) for d in validation)

    return epoch


def gearflow_epoch(task: GraphTask, settings: Settings) -> Callable[[], object]:
    learner, judge, numbers = Learner(task, settings, 0), Judge(task, "accuracy", {}), iter(range(1, 10**6))

    def epoch() -> list[float]:
        learner.epoch(next(numbers))
        return judge.rank(learner.outputs(judge.keys).numpy())

    return epoch


def compare(task: GraphTask, settings: Settings, turns: int) -> list[float]:
    """PyG's and gearflow's median CPU milliseconds an epoch. They take turns, and the first turn only warms up."""
    ways = [(pyg_epoch(task, settings), nullcontext), (gearflow_epoch(task, settings), lambda: running_on("cpu", 1))]
    times: list[list[float]] = [[], []]
    for _ in range(1 + turns):
        for (epoch, context), found in zip(ways, times, strict=True):
            with context():
                start = time.process_time()
                epoch()
                found.append(1e3 * (time.process_time() - start))
    return [statistics.median(found[1:]) for found in times]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.small_graphs", description=__doc__)
    parser.add_argument("folder", type=Path, help="in the TU format")
    parser.add_argument("--batch-sizes", nargs="+", type=int, default=[32, 128])
    parser.add_argument("--layers", type=int, default=4)
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--turns", type=int, default=5)
    options = parser.parse_args()
    torch.set_num_threads(1)
    graph = prepare(Dataset(options.folder.name, files={"tu": options.folder}), DOWNLOADS)
    print("| batch | PyG ms | gearflow ms | ratio |\n|--:|--:|--:|--:|")
    for size in options.batch_sizes:
        settings = settings_for(options.width, options.layers, size)
        stock, own = compare(GraphTask.split(graph, settings, 0, 1), settings, options.turns)
        print(f"| {size} | {stock:.0f} | {own:.0f} | {stock / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
