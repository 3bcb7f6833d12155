"""What a spec means once it is read: its datasets and its fully resolved runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Settings = Mapping[str, Any]
"""Every option that applies to one run, each with one JSON value."""


@dataclass(frozen=True)
class Dataset:
    """A built-in graph, or the user's own."""

    name: str
    builtin: bool = False
    files: Mapping[str, Path] = field(default_factory=dict)
    """Absolute paths by role: `edges`, `nodes`, `features` or `file`."""
    hints: Mapping[str, Any] = field(default_factory=dict)
    """The entry's other keys, such as `id` and `label`: what the spec states instead of leaving it to a guess."""


@dataclass(frozen=True)
class Run:
    """One model, trained once."""

    dataset: str
    model: str
    seed: int
    settings: Settings
    tuned: tuple[str, ...] = ()
    """Options under `tune`. Runs of one cell compete within their seed."""
    ranges: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Tuned options that a search draws. They are absent from `settings`, and the run stands for all its trials."""
    swept: Settings = field(default_factory=dict)
    """This run's value of each option that its model sweeps. With `dataset` and `model`, it names the reported cell."""


@dataclass(frozen=True)
class Study:
    """A valid spec."""

    path: Path
    title: str
    datasets: Mapping[str, Dataset]
    runs: tuple[Run, ...]
    swept: tuple[str, ...] = ()
    """Options that take several reported values for some model and dataset."""
    report: Mapping[str, Any] = field(default_factory=dict)
    """The spec's `tables`, `figures`, `claims` and `reference`, checked, as JSON values."""
