"""A run's options as typed, frozen values."""

from dataclasses import dataclass, field, fields
from typing import Any

from gearflow.catalogue import options as groups
from gearflow.catalogue.options import GROUP_OF, OPTIONS, Options, ours


@dataclass(frozen=True)
class Settings:
    """Read as `settings.training.lr`. An option that does not apply to the run has its default."""

    architecture: str
    use: str
    """The plug-in that is the whole model, or else empty."""
    data: groups.Data
    training: groups.Training
    running: groups.Running
    size: groups.Size
    layer: groups.Layer
    depth: groups.Depth
    contrastive: groups.Contrastive
    particular: groups.Particular
    trees: groups.Trees
    links: groups.Links
    options: Options = field(repr=False)
    """The options that apply, by name, those of plug-ins included: what results record, and constructors are given."""
    edge_width: int = 0
    """How many features the data's edges have. It is no option: the learner fills it in for the model."""

    @classmethod
    def of(cls, options: Options) -> "Settings":
        architecture = options.get("architecture", "stack")
        stated: dict[type, dict[str, Any]] = {group: {} for group in _GROUPS.values()}
        for name, value in options.items():
            if ours(name, options) and architecture in OPTIONS[name].architectures:
                stated[GROUP_OF[name]][name] = value
        typed = {name: group(**stated[group]) for name, group in _GROUPS.items()}
        return cls(architecture, options.get("use", ""), options=options, **typed)

    def changed(self, **options: Any) -> "Settings":
        return Settings.of({**self.options, **options})

    @property
    def is_trained(self) -> bool:
        return "epochs" in self.options

    @property
    def batching(self) -> str:
        """The part that cuts the task into batches. Nodes have a choice, and any other task has one of its own name."""
        return self.training.batching if self.data.task == "nodes" else self.data.task

    @property
    def input_dropout(self) -> float:
        return self.size.dropout if self.layer.input_dropout is None else self.layer.input_dropout

    @property
    def decoder(self) -> str:
        """The part that scores pairs under `task: links`."""
        if self.architecture != "heuristic":
            return self.links.decoder
        return "dot" if self.links.heuristic == "preferential-attachment" else "heuristic"

    @property
    def is_framed(self) -> bool:
        """Whether plain layers or a pooling go around the model, since it has no place of its own for them."""
        return self.architecture != "stack" and bool(self.layer.pre_layers or self.layer.post_layers or self.pools)

    @property
    def pools(self) -> bool:
        """Whether the model scores whole graphs."""
        return self.data.task == "graphs"

    @property
    def hidden_width(self) -> int | None:
        """None for a model without hidden layers, and for a plug-in that sets its own."""
        return self.size.width if "width" in self.options else None


_GROUPS: dict[str, Any] = {each.name: each.type for each in fields(Settings) if each.type in groups.GROUPS.values()}
