"""What can be measured of a run, and how its numbers are written."""

import math
from dataclasses import dataclass, replace

from gearflow.catalogue.metrics import METRICS, PARTS, SCORES, Metric
from gearflow.catalogue.report_keys import UNRANKED


@dataclass(frozen=True)
class Measure:
    name: str
    words: str
    higher_is_better: bool = True
    unit: str = ""
    display_name: str = ""
    digits: int | None = None
    """Decimals, where the spec states them."""

    @property
    def label(self) -> str:
        unit = f" ({self.unit})" if self.unit else ""
        return self.display_name or f"{self.words[0].upper()}{self.words[1:]}{unit}"

    @property
    def ranks(self) -> bool:
        return self.name not in UNRANKED

    @property
    def factor(self) -> int:
        return 100 if self.unit == "%" else 1

    def number(self, value: float, *, fine: bool = False, signed: bool = False) -> str:
        sign = "+" if signed else ""
        if self.digits is not None and not fine:
            text = f"{self.factor * value:{sign}z,.{self.digits}f}"
        elif self.unit == "%":
            text = f"{100 * value:{sign}z.{2 if fine else 1}f}"
        else:
            text = f"{value:{sign},.0f}" if abs(value) >= 100 else f"{value:{sign}.3g}"
        return text.replace("-", "−", 1) if text.startswith("-") else text

    def with_spread(self, mean: float, spread: float | None, *, fine: bool = False) -> str:
        if spread is None or math.isnan(spread):
            return self.number(mean, fine=fine)
        if self.unit != "%" and self.digits is None and 1e-3 <= abs(mean) < 1e6:
            digits = 2 - math.floor(math.log10(abs(mean)))
            if self.name in SCORES and spread > 0:  # rivals often differ only from where their spread begins
                digits = min(max(digits, -math.floor(math.log10(spread))), digits + 2)
            return replace(self, digits=max(0, digits)).with_spread(mean, spread)
        return f"{self.number(mean, fine=fine)} ± {self.number(spread, fine=fine)}"

    def between(self, low: float, high: float, *, signed: bool = True) -> str:
        if math.isinf(low):
            return "no interval from one seed"
        return f"{self.number(low, fine=True, signed=signed)} to {self.number(high, fine=True, signed=signed)}"


def _score(part: str, metric: Metric) -> Measure:
    unit = "%" if metric.share else ""
    return Measure(f"{part}_{metric.name}", f"{PARTS[part]} {metric.words}", metric.higher_is_better, unit)


MEASURES = {
    measure.name: measure
    for measure in (
        *(_score(part, metric) for part in PARTS for metric in METRICS.values()),
        Measure("parameters", "parameters", higher_is_better=False),
        Measure("best_epoch", "best epoch", higher_is_better=False),
        Measure("train_seconds", "training time", higher_is_better=False, unit="s"),
        Measure("epoch_seconds", "time per epoch", higher_is_better=False, unit="s"),
        Measure("numerical_rank", "numerical rank"),
        Measure("effective_rank", "effective rank"),
        Measure("dirichlet_energy", "Dirichlet energy"),
        Measure("mad", "mean average distance"),
    )
}


def measure_of(name: str) -> Measure:
    """A known measure, a score of the user's own, or a plain number such as a graph's diameter."""
    part, _, metric = name.partition("_")
    if name not in MEASURES and part in PARTS:
        return Measure(name, f"{PARTS[part]} {metric.replace('_', ' ')}")
    return MEASURES.get(name) or Measure(name, name.replace("_", " "))
