"""The text of a new spec: a template, fitted to the user's answers and to their graph."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from gearflow.catalogue.models import builtin_models
from gearflow.common.text import printable
from gearflow.spec.parsing.document import WORDS
from gearflow.spec.single_model import model_settings

if TYPE_CHECKING:
    from gearflow.authoring.guess import Description

SCHEMA_NAME = ".schema.json"
FLOORS = {"mlp": "a floor: the features alone", "label-propagation": "a floor: the edges alone"}
LARGE_GRAPH = 500_000
"""Nodes plus edges, from which a first study has fewer seeds and depths."""
FEW_LABELS = 500
SPARSE_LABELS = 0.1
UNEVEN_CLASSES = 3
"""The largest class over the smallest."""

Options = dict[str, tuple[Any, str]]
"""Each option's value, and the comment beside it."""


@dataclass(frozen=True)
class Template:
    title: str
    models: Sequence[str]
    options: Options


SWEEPS = "a list sweeps: every value is run and reported"
TEMPLATES = {
    "depth": Template("Does depth help?", ["gcn", "geargnn"], {"layers": ([2, 8, 16], SWEEPS)}),
    "missing-features": Template(
        "What helps when features are missing?",
        ["gcn", "geargnn"],
        {
            "missing": ([0, 0.5, 0.9], "the share of features to hide; " + SWEEPS),
            "fill": (["zero", "propagation"], "what goes in their place"),
        },
    ),
    "ablation": Template(
        "Which parts of GearGNN matter?",
        ["geargnn", "geargnn-d", "geargnn-s", "geargnn-t", "geargnn-jk"],
        {"layers": (16, "deep enough for the parts to matter")},
    ),
    "compare": Template("Which model suits this graph?", ["gcn", "sage", "appnp", "geargnn"], {}),
}


@dataclass(frozen=True)
class OwnGraph:
    entry: Mapping[str, Any]
    """Its name, its files as the spec should write them, and the hints."""
    facts: "Description"


@dataclass(frozen=True)
class Draft:
    """What the user chose. Whatever is empty comes from the template."""

    template: str
    title: str | None = None
    datasets: Sequence[str] = ()
    own: OwnGraph | None = None
    models: Sequence[str] = ()
    options: Mapping[str, Any] = field(default_factory=dict)


def spec_text(draft: Draft) -> str:
    template = TEMPLATES[draft.template]
    options: Options = {
        "seeds": (3, "each seed has its own split, mask and initial weights"),
        "epochs": (300, "short, for a first look; remove this line and the next for the recipes' own"),
        "patience": (100, "stop after this many epochs without a better validation score"),
    }
    if draft.own:
        options |= _suited_options(draft.own, alone=not draft.datasets)
    if list(draft.models) == ["label-propagation"]:
        options = {name: options[name] for name in ("seeds", "split") if name in options}  # it is not trained
    options = template.options | {name: value for name, value in options.items() if name not in template.options}
    if list(draft.models) == ["boosting"]:
        options.pop("layers", None)  # it has no depth
    for name, value in draft.options.items():
        options[name] = value, SWEEPS if isinstance(value, list) else ""
    lines = [
        f"# yaml-language-server: $schema={SCHEMA_NAME}",
        "# `gearflow validate --explain` shows every value in force, and `gearflow list` what else there is.",
        f"title: {_flow(draft.title or template.title)}",
        "",
        "datasets:",
        *(f"  - {_flow(name)}" for name in draft.datasets),
        *(_own_graph(draft.own) if draft.own else []),
        "",
        "models:",
        *_models(draft, options),
        "",
        *(_line(f"{name}: {_flow(value)}", comment) for name, (value, comment) in options.items()),
        "",
        "# More to try:",
        "# lr: {tune: [1e-3, 1e-2]}                # each seed chooses by its own validation score",
        *([] if "split" in options else ["# split: {train: 0.03, validation: 0.10}  # few labels"]),
    ]
    return "\n".join(lines) + "\n"


def _own_graph(own: OwnGraph) -> list[str]:
    facts = own.facts
    summary = (
        f"{facts.nodes:,} nodes, {facts.edges:,} edges, {facts.features:,} features, {facts.classes} classes; "
        f"{facts.labelled_share:.0%} of the nodes have a label."
    )
    comments = [summary, *facts.notes, "The columns below were guessed from the files. Correct any that are wrong."]
    keys = [f"{key}: {_flow(value)}" for key, value in own.entry.items()]
    return [*(f"  # {printable(note)}" for note in comments), f"  - {keys[0]}", *(f"    {key}" for key in keys[1:])]


def _models(draft: Draft, options: Options) -> list[str]:
    depths = _depths(draft.own.facts if draft.own else None) if "layers" not in options else {}
    lines = []
    for name in draft.models or TEMPLATES[draft.template].models:
        if draft.template == "compare" and name in depths:
            entry = {"use": name, "layers": {"tune": depths[name]}}
            lines.append(_line(f"  - {_flow(entry)}", "each seed chooses by its own validation score"))
        elif name == "boosting":
            lines.append(_boosting(options))
        else:
            lines.append(_line(f"  - {_flow(name)}", builtin_models()[name].about if name in builtin_models() else ""))
    if draft.own or draft.template == "compare":
        for name in [name for name in FLOORS if name not in draft.models]:
            # A floor keeps its own depth while the others are swept.
            fixed = {"use": name, "layers": model_settings(name).size.layers}
            lines.append(_line(f"  - {_flow(fixed if 'layers' in options else name)}", FLOORS[name]))
    if draft.own and "boosting" not in draft.models:
        lines.append(_boosting(options))
    return lines


def _boosting(options: Options) -> str:
    """It keeps out of a choice of fills, since those from the neighbours would show it the edges."""
    entry = {"use": "boosting", "fill": "mean"} if "fill" in options else "boosting"
    return _line(f"  - {_flow(entry)}", "trees on the features alone; the report says if the graph models beat them")


def _depths(facts: "Description | None") -> dict[str, list[int]]:
    """Where labels are sparse they lie far apart, so deeper models are worth their time."""
    if facts and facts.nodes + facts.edges >= LARGE_GRAPH:
        return {"gcn": [2, 3], "geargnn": [4, 8]}
    sparse = facts and facts.labelled_share < SPARSE_LABELS
    return {"gcn": [2, 4], "sage": [2, 4], "geargnn": [8, 32] if sparse else [4, 16]}


def _suited_options(own: OwnGraph, alone: bool) -> Options:
    facts = own.facts
    options: Options = {}
    if facts.split:
        split, reason = facts.split
        options["split"] = split if alone else {"by_dataset": {own.entry["name"]: split}}, printable(reason)
    counts = facts.class_counts.values()
    if facts.nodes + facts.edges >= LARGE_GRAPH:
        options["seeds"] = 2, "few, because the graph is large"
    elif sum(counts) < FEW_LABELS:
        options["seeds"] = 10, f"with {sum(counts)} labels, one split says little"
    if facts.missing_share > 0:
        options["fill"] = {"tune": ["mean", "propagation"]}, f"{facts.missing_share:.1%} of the features are missing"
    if max(counts) >= UNEVEN_CLASSES * min(counts):
        options["class_weight"] = "balanced", f"class sizes run from {min(counts):,} to {max(counts):,}"
        metric = "roc_auc" if facts.classes == 2 and alone else "macro_f1"
        options["select_by"] = metric, "accuracy would overlook a rare class"
    return options


def _line(text: str, comment: str) -> str:
    return f"{text:<32}  # {comment}" if comment else text


def _flow(value: Any) -> str:
    """A value on one line, in quotes wherever YAML might take it for something else."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if isinstance(value, str) and value not in WORDS and re.fullmatch(r"(\w|\.*/)([\w ./-]*[\w?])?", value):
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())
