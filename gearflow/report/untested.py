"""Classes that have no test node, of which the test scores therefore say nothing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from gearflow.common.text import quoted
from gearflow.report.cells import Cell, group
from gearflow.report.phrases import phrase
from gearflow.results.folder import Results

_MOST_NAMED = 10


@dataclass(frozen=True)
class Untested:
    classes: Sequence[str]
    """All of the dataset's."""
    by_split: Sequence[frozenset[str]]
    """Those without a test node, in each split that was run."""
    unit: str
    """What the reader knows the splits as."""
    example: str

    @property
    def covered(self) -> str:
        """As in "2 of 3 classes"."""
        fewest, most = (len(self.classes) - pick(map(len, self.by_split)) for pick in (max, min))
        return f"{fewest if fewest == most else f'{fewest} to {most}'} of {len(self.classes)} classes"

    def sentence(self, dataset: str) -> str:
        times, splits = Counter(name for names in self.by_split for name in names), len(self.by_split)
        clauses = []
        for often, names in sorted(group((name for name in self.classes if times[name]), times.get).items())[::-1]:
            more = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
            named = ", ".join(map(quoted, names[:_MOST_NAMED])) + more
            when = "" if often == splits else f" in {often} of {splits} {self.unit}"
            clauses.append(f"{named} {'has' if len(names) == 1 else 'have'} no test {self.example}{when}")
        consequence = f"Test macro F1 covers {self.covered}; another counts, as 0, only where a model predicts it."
        return phrase("On ", dataset, f", {'; '.join(clauses)}. {consequence}")


def find_untested(results: Results, cells: Sequence[Cell]) -> Mapping[str, Untested]:
    """For each dataset that has such classes."""
    rows = results.confusion.drop_duplicates(["run_id", "true"])
    tested = group(zip(rows.run_id, rows.true, strict=True), lambda pair: pair[0])
    found = {}
    for dataset, own in group(cells, lambda cell: cell["dataset"]).items():
        classes = results.study["classes"].get(dataset, [])
        runs = {(c["split"], run["seed"]): run["run_id"] for c in own for run in c.runs if run["run_id"] in tested}
        by_split = [frozenset(classes).difference(name for _, name in tested[run]) for run in runs.values()]
        if any(by_split):
            unit = "splits" if len({split for split, _ in runs}) > 1 else "seeds"
            found[dataset] = Untested(classes, by_split, unit, "graph" if own[0]["task"] == "graphs" else "node")
    return found
