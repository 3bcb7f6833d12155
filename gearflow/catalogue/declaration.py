"""What the declaration of an option says."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, Literal

from gearflow.catalogue.kinds import Kind
from gearflow.catalogue.parts import choices
from gearflow.common.text import either

ARCHITECTURES = choices("architecture")


@dataclass(frozen=True)
class Needs:
    """An option applies only for some values of one other option, its parent."""

    parent: str
    holds: Callable[[Any], bool]
    text: str
    task: str | None = None
    """If set, this is needed under that task alone, and under the others the option always applies."""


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
    added: bool = False
    """It is younger than some stored runs, and its default does what they did.

    So that default is no part of an id, and a plug-in's parameter of the same name keeps its meaning.
    """
    added_to: tuple[str, ...] = ()
    """The architectures for which it is `added`, while others have always had it."""

    def is_newer(self, architecture: str) -> bool:
        return self.added or architecture in self.added_to

    def identifies(self, value: Any, architecture: str) -> bool:
        """Whether this value is part of a run's id."""
        return self.identity and not (self.is_newer(architecture) and value == self.default)


def option(kind: Kind, default: Any, help: str, *where: Any, **details: Any) -> Any:
    """Declares a dataclass's field as the `Option` of its name."""
    metadata = {"option": lambda name: Option(name, kind, default, help, *where, **details)}
    if isinstance(default, list):
        return field(default_factory=default.copy, metadata=metadata)
    return field(default=default, metadata=metadata)


def declared(group: Any) -> list[Option]:
    return [each.metadata["option"](each.name) for each in fields(group)]
