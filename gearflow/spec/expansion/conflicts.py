"""Combinations that make no sense, refused with the reason before anything is trained."""

import itertools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from gearflow.catalogue.datasets import BUILTIN, Builtin
from gearflow.catalogue.kinds import Split
from gearflow.catalogue.metrics import AUTO, METRICS, why_lacking
from gearflow.catalogue.report_keys import own_metrics
from gearflow.common.text import spell
from gearflow.spec.sections.axes import Draw


@dataclass(frozen=True)
class Conflict:
    options: tuple[str, ...]
    reason: Callable[..., str | None]
    """From the facts of a built-in graph, or None, and the options' values."""


def _divides(name: str) -> Conflict:
    def reason(graph: Builtin | None, parts: int, width: int) -> str | None:
        if width % parts == 0:
            return None
        return f"`{name}` must divide `width`. Change `{name}`, or make `width` {(width // parts + 1) * parts}."

    return Conflict((name, "width"), reason)


def _period(graph: Builtin | None, every: int, span: int) -> str | None:
    return "a skip on every second layer must span two. Set `skip_span: 2`." if every > span else None


def _heard(graph: Builtin | None, directed: bool, backbone: str, aggregation: str) -> str | None:
    if directed and backbone in ("sage", "set-pooling") and aggregation == "symmetric":
        return "no node would hear from one that no edge reaches. Use `aggregation: mean`."
    return None


def _reversible(graph: Builtin | None, groups: int) -> str | None:
    return "each group is rebuilt from the others, so RevGCN needs at least 2." if groups < 2 else None


def _energy(graph: Builtin | None, floor: float, initial: float) -> str | None:
    if floor >= initial:
        return None
    return "EGNN's residual weight, their difference, would be negative. Keep `initial_weight` the smaller."


def _scored(target: str | None, graph: Builtin | None, metric: str) -> str | None:
    if target and (reason := why_lacking(metric, target)):
        return reason
    if target == "class" and graph and graph.classes != 2 and metric in METRICS and METRICS[metric].two_classes:
        return f"this metric is for two classes, and the graph has {graph.classes}. Use `macro_f1`."
    return None


def _hops(graph: Builtin | None, fan_out: Any, layers: int) -> str | None:
    if not isinstance(fan_out, list) or len(fan_out) == layers:
        return None
    return f"each layer is one hop. Give `fan_out` a list of {layers}, or one number for all hops."


def _measured(graph: Builtin | None, metric: str, own: Any) -> str | None:
    if metric in (AUTO, *METRICS) or metric in own_metrics({"metrics": own}):
        return None
    return f"its `metrics` have no `{metric}`. Add that function to them."


def _split(graph: Builtin | None, split: Any) -> str | None:
    if graph is None:
        return None
    if split == "public" and not graph.public_split:
        return "this graph has no public split. Use `auto`, or give shares."
    if isinstance(split, dict) and split.keys() & Split.COLUMNS:
        return "a built-in graph has no columns. Use `by_dataset` to give it another split."
    if isinstance(split, dict) and split.get("per_class", 0) * graph.classes + split.get("validation", 0) > graph.nodes:
        return f"the graph has only {graph.nodes:,} nodes. Ask for fewer."
    if isinstance(split, dict) and "train" in split and min(split["train"], split["validation"]) * graph.nodes < 0.5:
        return f"of {graph.nodes:,} nodes, that leaves none to train or to validate on. Raise the share."
    return None


EVERYWHERE = (Conflict(("split",), _split),)
ABOUT_THE_GRAPH = {"select_by", *(name for conflict in EVERYWHERE for name in conflict.options)}
BY_ARCHITECTURE = {
    "stack": (
        _divides("heads"),
        Conflict(("skip_every", "skip_span"), _period),
        Conflict(("directed", "backbone", "aggregation"), _heard),
    ),
    "revgcn": (_divides("groups"), Conflict(("groups",), _reversible)),
    "egnn": (Conflict(("energy_floor", "initial_weight"), _energy),),
}


class ConflictFinder:
    """Checks the settings of one model on one dataset, and each combination of values only once."""

    def __init__(self, architecture: str, dataset: str | None, target: str | None) -> None:
        self.conflicts = (
            Conflict(("select_by",), partial(_scored, target)),
            *EVERYWHERE,
            Conflict(("select_by", "metrics"), _measured),
            Conflict(("fan_out", "layers"), _hops),
            *BY_ARCHITECTURE.get(architecture, ()),
        )
        self.graph = BUILTIN.get(dataset or "")
        self.seen: set[tuple[Any, ...]] = set()

    def find(self, settings: Mapping[str, Any]) -> Iterator[tuple[dict[str, str], str]]:
        """Each new conflict: the values that clash, spelled out, and the reason."""
        for conflict in self.conflicts:
            values = [settings.get(name) for name in conflict.options]
            key = (conflict.options, repr(values))
            if key in self.seen or None in values:
                continue
            self.seen.add(key)
            for combination in itertools.product(*map(_cases, values)):
                if reason := conflict.reason(self.graph, *combination):
                    yield dict(zip(conflict.options, map(spell, combination), strict=True)), reason
                    break


def _cases(value: Any) -> list[Any]:
    """The values to try for what a search draws. Two neighbours stand for a range of whole numbers."""
    if not isinstance(value, Draw):
        return [value]
    return [*value.extremes(), value.space["low"] + 1] if value.space.get("integer") else value.extremes()
