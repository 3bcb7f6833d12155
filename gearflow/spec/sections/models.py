"""The entries under `models`, and the options that they and the top level state."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gearflow.catalogue.declaration import Option
from gearflow.catalogue.kinds import PLUG_IN, Anything, Choice, is_pyg_name
from gearflow.catalogue.models import Model, builtin_models
from gearflow.catalogue.options import OPTIONS
from gearflow.common.suggestions import VERY_ALIKE, file_fault, nearest, suggest
from gearflow.common.text import quoted
from gearflow.errors import InputError
from gearflow.plugins import signatures
from gearflow.plugins.references import DEPENDS, SLOTS, is_reference
from gearflow.spec.parsing.names import LABEL, read_name
from gearflow.spec.parsing.node import Node, Place
from gearflow.spec.parsing.problems import Problems
from gearflow.spec.sections.axes import AxisReader, Stated
from gearflow.spec.sections.own_code import locate
from gearflow.spec.sections.seeds import SeedReader

ENTRY_KEYS = ("name", "use")
SUPPLIED = {"num_layers": "layers", "hidden_channels": "width", "dropout": "dropout"}
"""Parameters of a plug-in's constructor that one of our options fills."""
NOT_OPTIONS = {"in_channels", "out_channels", *SUPPLIED, *ENTRY_KEYS}
NOT_OPTIONS |= {"architecture", "seeds", "trials", "seed", "model", "dataset"}  # these name a run's own facts
OTHER_WORDS = {
    **SUPPLIED,
    **dict.fromkeys(("depth", "n_layers"), "layers"),
    **dict.fromkeys(("hidden", "hidden_dim", "hidden_size"), "width"),
    **dict.fromkeys(("runs", "repeats"), "seeds"),
    **dict.fromkeys(("num_neighbors", "num_neighbours", "fanout", "fanouts"), "fan_out"),
    "learning_rate": "lr",
    "wd": "weight_decay",
    "early_stopping": "patience",
    "lambda": "decay",
    "alpha": "contrast_weight",
    "metric": "select_by",
}
"""What people know an option as from elsewhere."""


@dataclass(frozen=True)
class Entry:
    label: str
    model: Model
    """For a plug-in, its name is the reference."""
    place: Place
    stated: Mapping[str, Stated]
    depends: tuple[Path, ...] = ()
    claimed: list[str] = field(default_factory=list)
    """Our newer options whose names the entry's plug-ins have for parameters of their own."""


def own_options(value: Any) -> list[str]:
    """The options that a plug-in or a PyG layer brings with it. A built-in part brings none."""
    if is_reference(value):
        return [name for name in signatures.parameters(value) if name not in NOT_OPTIONS]
    if is_pyg_name(value):  # its `num_layers` is not the model's depth
        return [name for name in signatures.parameters(value) if name not in NOT_OPTIONS or name == "num_layers"]
    return []


def brought_by(stated: Mapping[str, Stated]) -> set[str]:
    """The options of all the parts that are named among `stated`."""
    values = [value for slot in SLOTS if slot in stated for value in stated[slot].values()]
    return {name for value in values for name in own_options(value)}


def free_option(name: str) -> Option:
    return Option(name, Anything(), None, "An option of a plug-in.")


class EntryReader:
    def __init__(self, datasets: Collection[str], problems: Problems) -> None:
        self.datasets = datasets
        self.problems = problems
        self.labels: list[str] = []
        """Of every entry, sound or not."""
        self.brought: set[str] = set()
        """The options of every plug-in seen."""
        self.metrics: dict[str, None] = {}
        """The names of the user's metrics, as far as they were seen."""
        self.lost_plug_in = False
        """Whether a plug-in could not be read, so that its options are unknown."""

    def parts(self, nodes: Mapping[str, Node]) -> dict[str, Stated]:
        """The backbone, norm and skip among `nodes`. They come first, as they may bring options of their own.

        The `metrics` among them are noted too, as they bring values of `select_by`.
        """
        parts = {
            name: self._state(OPTIONS[name], nodes[name]) for name in ("backbone", "norm", "skip") if name in nodes
        }
        self.brought |= brought_by(parts)
        if "metrics" in nodes:
            self.metrics |= dict.fromkeys(re.findall(r":(\w+)", str(nodes["metrics"].plain())))
        return parts

    def options(
        self, nodes: Mapping[str, Node], free: Collection[str], other_keys: Collection[str], lenient: bool = False
    ) -> dict[str, Stated]:
        """`free` names the options of plug-ins. With `lenient`, an unknown key may belong to a missing plug-in."""
        stated = {}
        for name, node in nodes.items():
            if name in other_keys:
                continue
            if name == "seeds":
                stated[name] = SeedReader(self.datasets, self.problems).read(node)
            elif name in OPTIONS or name in free:
                stated[name] = self._state(OPTIONS.get(name) or free_option(name), node)
            else:
                known = [*OPTIONS, "seeds", *free, *other_keys]
                meant = OTHER_WORDS.get(name) or nearest(name, known, VERY_ALIKE)
                if meant or not lenient:
                    self.problems.add(node, f"there is no option {quoted(name)}. {suggest(meant or name, known)}")
        return stated

    def entry(self, node: Node, shared_parts: Mapping[str, Stated]) -> Entry | None:
        nodes = self._keys(node)
        use = nodes.get("use") or nodes.get("name")
        if use is None:
            self.problems.add(node, "a model needs `use`: a built-in model, or `file.py:Class`.")
        model = self._model(use) if use else None
        label = self._label(nodes, model, node)

        own: dict[str, Stated] = {}
        free = set()
        if model and model.architecture == "plugin":
            free = set(own_options(model.name))
            # Its `norm` or `heads` is its own affair, while its `lr` is ours.
            for name in free & nodes.keys():
                if name not in OPTIONS or "plugin" not in OPTIONS[name].architectures:
                    own[name] = self._state(free_option(name), nodes.pop(name))
            self.brought |= free
        parts = self.parts(nodes)
        depends = self._depends(nodes.pop(DEPENDS), model, {**shared_parts, **parts}) if DEPENDS in nodes else ()
        free |= brought_by({**shared_parts, **parts})
        architecture = model.architecture if model else ""
        claimed = [name for name, option in OPTIONS.items() if name in free and option.is_newer(architecture)]
        own |= {name: self._state(free_option(name), nodes.pop(name)) for name in claimed if name in nodes}
        lenient = lacks_plug_in(nodes, parts) or (model is None and use is not None and ".py" in use.text)
        stated = own | self.options(nodes, free, (*ENTRY_KEYS, DEPENDS), lenient)
        self.lost_plug_in |= lenient
        if model is None or label is None or lenient:
            return None
        return Entry(label, model, node.place, stated, depends, claimed)

    def _depends(self, node: Node, model: Model | None, parts: Mapping[str, Stated]) -> tuple[Path, ...]:
        named = [model.name if model else "", *(value for part in parts.values() for value in part.values())]
        fix = "Remove it, or move it into the entry of the transform that reads them."
        if model and all(part.sound for part in parts.values()) and not any(map(is_reference, named)):
            self.problems.add(node, f"`{DEPENDS}` lists the files that a plug-in reads, and here is none. {fix}")
        files = []
        for item in self.problems.items(node, f"`{DEPENDS}`"):
            if text := self.problems.text(item, f"a file under `{DEPENDS}`"):
                files.append(item.path(text))
                if fault := file_fault(files[-1]):
                    self.problems.add(item, fault)
        return tuple(files)

    def _keys(self, node: Node) -> dict[str, Node]:
        if not isinstance(node.value, dict):
            return {"use": node}
        for key, child in node.value.items():
            if key in builtin_models() and not node.value.keys() & set(ENTRY_KEYS):
                self.problems.add(child, f"write `- use: {key}`, and put its options below `use`, in line with it.")
                return {"use": Node(key, child.place, key)}
        return dict(node.value)

    def _model(self, node: Node) -> Model | None:
        name = self.problems.text(node, "a model")
        if name is None or name in builtin_models():
            return builtin_models().get(name or "")
        if re.fullmatch(PLUG_IN, name):
            try:
                return Model(locate(node, name), "A plug-in", "plugin")
            except InputError as error:
                self.problems.add(node, str(error))
                return None
        if "," in name:
            fix = "Write several as `[a, b]`."
        elif ".py" in name:
            fix = "Name a plug-in as `file.py:Class`."
        else:
            fix = suggest(name, builtin_models())
        self.problems.add(node, f"there is no model {node.shown}. {fix}")
        return None

    def _label(self, nodes: Mapping[str, Node], model: Model | None, entry: Node) -> str | None:
        if "name" in nodes and "use" in nodes:
            label = read_name(nodes["name"], self.problems, LABEL)
        else:
            label = model.name.rpartition(":")[2] if model else None
        if label in self.labels:
            self.problems.add(entry, f"two models are called `{label}`. Give one its own `name`, beside `use`.")
            return None
        if label:
            self.labels.append(label)
        return label

    def _state(self, option: Option, node: Node) -> Stated:
        if isinstance(option.kind, Choice) and option.kind.widened_by:
            option = replace(option, kind=replace(option.kind, words=(*option.kind.words, *self.metrics)))
        return AxisReader(option, self.datasets, self.problems).read(node)


def lacks_plug_in(nodes: Mapping[str, Node], parts: Mapping[str, Stated]) -> bool:
    """Whether a part that was named could not be read, and may have been a plug-in."""
    return any(not part.sound and re.search(r"\.py|[A-Z]", str(nodes[name].plain())) for name, part in parts.items())
