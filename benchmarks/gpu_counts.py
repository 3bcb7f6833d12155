"""Count a GPU epoch's kernel launches and peak memory on the meta device, which needs no GPU, beside stock PyG's."""

import argparse
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple
from unittest.mock import patch

import torch
from torch import Tensor
from torch_geometric.data import Data

from benchmarks import baseline, graphs
from benchmarks.__main__ import print_row
from benchmarks.cases import Case
from gearflow.ops.dispatch.paths import path_on, using_path
from gearflow.tasks.seams import Task
from gearflow.training.devices.footprint import Peak
from gearflow.training.devices.samples import cora_shaped
from gearflow.training.learner import Learner

WITH_CSR = ("gcn", "pairnorm", "gcnii", "geargnn")

_LAUNCH_NOTHING = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided", "_unsafe_view"}


class Counts(NamedTuple):
    launches: int
    peak_bytes: int


class Counter(Peak):
    """Also counts the ops that do work. Each counts as one launch, although a few of PyTorch's make several."""

    launches = 0

    def note(self, op, tensors: list[Tensor]) -> None:
        super().note(op, tensors)
        if tensors and not op.is_view and op.overloadpacket.__name__ not in _LAUNCH_NOTHING:
            self.launches += 1


def counted(counter: Counter, prepare: Callable[[], Callable[[], object]]) -> Counts:
    """The launches of the second epoch, and the peak from the upload of the graph on."""
    with counter:
        epoch = prepare()
        epoch()
        counter.launches = 0
        epoch()
    return Counts(counter.launches, counter.peak_bytes)


def gearflow_counts(case: Case, task: Task, path: str = "triton") -> Counts:
    """A training step and an evaluation, with all activations kept."""

    def prepare() -> Callable[[], object]:
        learner, validation = Learner(task, case.settings(), 0, "meta"), task.examples("val").keys
        learner.network.recompute = False
        return lambda: (learner.step(1), learner.outputs(validation))

    with using_path(path):
        return counted(Counter(), prepare)


def pyg_counts(case: Case, task: Task) -> Counts:
    """With a CSR adjacency, the leaner of the stock ways. The meta device needs two stand-ins, and both favour PyG.

    Dropout is the fused op that a GPU takes. The sparse product is one launch that takes only its result's memory.
    Its matrix, of which each `GCNConv` caches its own, stays on the host and counts as if it were on the device.
    """
    data = graphs.as_pyg(task)
    adjacency, counter = baseline.inputs(case, data, "csr")[1], Counter()

    def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
        return torch.native_dropout(x, rate, True)[0] if training else x

    def sparse_product(matrix: Tensor, x: Tensor, *_: str) -> Tensor:
        counter.hold(matrix.crow_indices(), matrix.col_indices(), matrix.values())
        return x * 1

    def prepare() -> Callable[[], object]:
        net, train = baseline.network(case, data, "csr").to("meta"), torch.tensor(task.train).to("meta")
        moved = Data(x=data.x.to("meta"), y=data.y.to("meta"), edge_index=data.edge_index.to("meta"))
        return baseline.epoch_with(net, moved, train, moved.x, adjacency)

    with patch("torch.nn.functional.dropout", dropout), patch("torch.sparse.mm", sparse_product):
        return counted(counter, prepare)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu_counts", description=__doc__)
    parser.add_argument("--models", nargs="+", default=["gcn", "geargnn"], choices=WITH_CSR)
    parser.add_argument("--layers", nargs="+", type=int, default=[2, 10, 20, 64], help="depths for the peak")
    options = parser.parse_args()
    with using_path("triton"):
        if path_on("meta") != "triton":
            parser.error("counting the kernels' launches needs Triton: pip install triton")
    warnings.filterwarnings("ignore", message=".*[Ss]parse.*")
    ways = {"triton": gearflow_counts, "plain": partial(gearflow_counts, path="plain"), "stock PyG": pyg_counts}

    small = cora_shaped()
    print("\n## Launches in an epoch at the size of Cora\n")
    print_head("model", "way", "2 layers", "16 layers", "64 layers", "each hidden layer")
    for model, (way, count) in product(options.models, ways.items()):
        found = [count(Case("cora-shaped", model, layers), small).launches for layers in (2, 16, 64)]
        print_row([model, way, *found, (found[2] - found[1]) / (64 - 16)])

    print("\n## Peak MiB at the size of ogbn-arxiv, width 100\n")
    print_head("model", "layers", *ways, "triton / PyG")
    for model, layers in product(options.models, options.layers):
        case = Case("arxiv-shaped", model, layers, width=100)
        peaks = [count(case, graphs.task(case.graph)).peak_bytes for count in ways.values()]
        print_row([model, layers, *(round(peak / 2**20) for peak in peaks), f"{peaks[0] / peaks[-1]:.2f}"])


def print_head(*columns: str) -> None:
    print_row(columns)
    print_row(["---"] * len(columns))


if __name__ == "__main__":
    main()
