"""What the declaration of an option says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from gearflow.spec.kinds import Kind, either

ARCHITECTURES = ("stack", "gcnii", "egnn", "revgcn", "appnp", "sgc", "label-propagation", "plugin")


@dataclass(frozen=True)
class Needs:
    """An option applies only for some values of one other option, its parent."""

    parent: str
    holds: Callable[[Any], bool]
    text: str


def one_of(parent: str, *values: Any) -> Needs:
    return Needs(parent, lambda value: value in values, f"`{parent}` is {either(values)}")


def positive(parent: str) -> Needs:
    return Needs(parent, lambda value: value > 0, f"`{parent}` is above 0")


@dataclass(frozen=True)
class Option:
    name: str
    kind: Kind
    default: Any
    help: str
    architectures: tuple[str, ...] = ARCHITECTURES
    needs: Needs | None = None
    """Ignored by an architecture that lacks the parent."""
    defaults: Mapping[Any, Any] = field(default_factory=dict)
    """The default for some values of the parent."""
    own_graph_default: Any = None
    """If set, the option always applies to the user's own graphs, with this default."""
    varies: Literal["tune", "sweep", "never"] = "tune"
    """Whether it may be tuned or swept, only swept, or neither."""
    identity: bool = True
    """Whether its value is part of a run's id."""
