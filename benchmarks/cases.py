"""What is timed."""

from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

from benchmarks.counterparts import PARTS
from gearflow.catalogue.settings import Settings


@dataclass(frozen=True)
class Case:
    graph: str
    model: str
    layers: int
    width: int = 50
    threads: int = 1

    def settings(self) -> Settings:
        from gearflow.spec.single_model import model_settings  # needs YAML, which gpu_check does without

        if self.model in PARTS:
            model, options, _ = PARTS[self.model]
            common = model_settings(model, dataset="cora", recipe="geargnn-paper", **options)
        else:
            common = twins().get((self.model, self.graph)) or twins()[self.model, "cora"]
        return common.changed(layers=self.layers, width=self.width)


@cache
def twins() -> dict:
    from gearflow.spec.load import load_spec

    return {(run.model, run.dataset): run.settings for run in load_spec(Path(__file__).with_name("twins.yaml")).runs}


DEPTHS = (2, 16, 64)
GRID_MODELS = ("gcn", "pairnorm", "dropedge", "gcnii", "geargnn", "geargnn-gat", "geargnn-sage")
SUITES = {
    "grid": [Case(*cell) for cell in product(("cora", "citeseer", "pubmed"), GRID_MODELS, DEPTHS)],
    "large": [Case("arxiv-shaped", "geargnn", 10, width=100, threads=2)],
    "shapes": [Case("cora", "geargnn", 16, width) for width in (16, 64, 100, 256)]
    + [Case(graph, "geargnn", 16) for graph in ("cora-dense", "cora-propagated", "cora-degree-80")],
    "parts": [Case("cora", name, 16) for name in PARTS],
}
