"""Time an epoch of a GCN encoder with a dot decoder on a graph's links, beside the same as a PyG user writes it."""

import argparse
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
import torch.nn.functional as F
from sklearn.metrics import average_precision_score
from torch import nn
from torch_geometric.nn import GCNConv
from torch_geometric.utils import negative_sampling

from gearflow.catalogue.datasets import Dataset
from gearflow.catalogue.settings import Settings
from gearflow.data.matrices import dense
from gearflow.data.prepare import prepare
from gearflow.tasks.links.task import LinkTask
from gearflow.training.loop import train

STEPS = 3
"""In an epoch, as under `batch_size: auto`."""


class Encoder(nn.Module):
    def __init__(self, features: int, width: int, dropout: float) -> None:
        super().__init__()
        self.first, self.second, self.dropout = GCNConv(features, width), GCNConv(width, width), dropout

    def forward(self, x: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        x = self.first(F.dropout(x, self.dropout, self.training), edge_index).relu()
        return self.second(F.dropout(x, self.dropout, self.training), edge_index)


def pyg_epoch(task: LinkTask, settings: Settings) -> Callable[[], float]:
    """Steps that hide their own links and draw as many non-links, and then the validation score."""
    x, links = torch.tensor(dense(task.features)), torch.tensor(task.train.T)
    pairs, truth = task.examples("val")
    model = Encoder(x.shape[1], settings.size.width, settings.size.dropout)
    optimiser = torch.optim.Adam(model.parameters(), lr=settings.training.lr)
    every_edge = torch.cat([links, links.flip(0)], 1)

    def scores(z: torch.Tensor, ends: torch.Tensor) -> torch.Tensor:
        return (z[ends[0]] * z[ends[1]]).sum(1)

    def epoch() -> float:
        model.train()
        for batch in torch.randperm(links.shape[1]).chunk(STEPS):
            shown = links[:, torch.ones(links.shape[1], dtype=torch.bool).index_fill(0, batch, False)]
            z = model(x, torch.cat([shown, shown.flip(0)], 1))
            negatives = negative_sampling(every_edge, len(x), len(batch))
            loss = -F.logsigmoid(scores(z, links[:, batch])).mean() - F.logsigmoid(-scores(z, negatives)).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        model.eval()
        with torch.no_grad():
            return average_precision_score(truth, scores(model(x, every_edge), torch.tensor(pairs.T)))

    return epoch


def compare(task: LinkTask, settings: Settings, turns: int) -> tuple[float, float]:
    """PyG's and gearflow's median CPU milliseconds an epoch. They take turns, after one to warm up.

    gearflow's time is that of a whole run, with its setting up and its final scores, over its epochs.
    """
    epoch, stock, own = pyg_epoch(task, settings), [], []
    for _ in range(1 + turns):
        start = time.process_time()
        for _ in range(4):
            epoch()
        middle = time.process_time()
        epochs = train(task, settings, 0).epochs
        stock.append(1e3 * (middle - start) / 4)
        own.append(1e3 * (time.process_time() - middle) / epochs)
    return statistics.median(stock[1:]), statistics.median(own[1:])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.links", description=__doc__)
    parser.add_argument("--graph", default="cora")
    parser.add_argument("--width", type=int, default=64)
    parser.add_argument("--dropouts", nargs="+", type=float, default=[0.5, 0])
    parser.add_argument("--turns", type=int, default=3)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    graph = prepare(Dataset(options.graph, builtin=True), Path("data/downloads"))
    print("| dropout | PyG ms | gearflow ms | ratio |\n|--:|--:|--:|--:|")
    for dropout in options.dropouts:
        model = {"decoder": "dot", "layers": 2, "width": options.width, "dropout": dropout, "weight_decay": 0}
        settings = Settings.of({"task": "links", "epochs": 30, "patience": None, **model})
        stock, own = compare(LinkTask.split(graph, settings, 0, 0), settings, options.turns)
        print(f"| {dropout:g} | {stock:.1f} | {own:.1f} | {stock / own:.1f} |", flush=True)


if __name__ == "__main__":
    main()
