"""A spec's top-level keys, with those of the specs that it extends beneath them and `quick` on top."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from gearflow.spec.document import read_document
from gearflow.spec.limits import MAX_EXTENDS
from gearflow.spec.node import Node, short_path
from gearflow.spec.problems import Problems, SpecError, file_fault


@dataclass(frozen=True)
class Layers:
    """The keys of each file, or `quick` block, weakest first. A later key replaces an earlier one whole."""

    files: tuple[Mapping[str, Node], ...]
    quick: tuple[Mapping[str, Node], ...]

    def merged(self, quick: bool) -> dict[str, Node]:
        layers = self.files + self.quick if quick else self.files
        return {key: node for layer in layers for key, node in layer.items()}

    def every(self, key: str) -> list[Node]:
        """All that is written under a key, replaced or not."""
        return [layer[key] for layer in self.files + self.quick if key in layer]


def read_layers(path: Path, problems: Problems) -> Layers:
    if fault := file_fault(path, "`gearflow new-spec NAME` writes one."):
        raise SpecError([f"{short_path(path)}: {fault}"])
    files, quick = [], []
    chain = [path]
    while True:
        document = read_document(chain[-1], problems)
        if not isinstance(document.value, dict):
            problems.stop(document, "a spec is `key: value` lines, such as `datasets: [cora]` and `models: [gcn]`.")
        keys = dict(document.value)
        files.append(keys)
        if "quick" in keys:
            quick.append(problems.mapping(keys.pop("quick"), "`quick`"))
        if "extends" not in keys:
            return Layers(tuple(reversed(files)), tuple(reversed(quick)))
        chain.append(_parent(keys.pop("extends"), chain, problems))


def _parent(node: Node, chain: list[Path], problems: Problems) -> Path:
    """A fault here stops the reading, since any other message might be wrong without the parent's keys."""
    if not isinstance(node.value, str) or "\0" in node.text:
        problems.stop(node, f"`extends` must be one file, not {node.shown}.")
    parent = node.path(node.text)
    if fault := file_fault(parent):
        problems.stop(node, fault)
    if parent in chain:
        circle = " → ".join(str(short_path(file)) for file in [*chain, parent])
        problems.stop(node, f"`extends` goes round in a circle: {circle}. Remove one of them.")
    if len(chain) > MAX_EXTENDS:
        problems.stop(node, f"a chain of `extends` may be {MAX_EXTENDS} long at most. Merge some of the files.")
    return parent
