"""The table of scores: its entries, headings and notes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from gearflow.catalogue.report_keys import listed
from gearflow.common.text import count
from gearflow.report.cells import Key, NoValue, arrange, group, reading_order, values_of, varied_by_model
from gearflow.report.evidence import Evidence
from gearflow.report.measures import Measure
from gearflow.report.phrases import joined, phrase
from gearflow.report.protocol import time_split_notes
from gearflow.report.tables import comparison
from gearflow.report.tables.comparison import Place
from gearflow.report.tables.fairness import fairness_notes
from gearflow.report.tables.layout import lay_out
from gearflow.report.tables.table import Entry, Footnotes, Table, label
from gearflow.report.wording import describe, lacking, show

ENOUGH_SEEDS = 5
MEAN_RANK = "Mean rank"

_NOTHING = Entry("–", tone="muted")
_EMPHASIS = {
    "tied": f"Bold: the best mean in its group, and those not distinguishable from it ({comparison.TEST}).",
    "best": "Bold: the best mean in its group, with no test of its lead.",
    "top-two": "Bold: the best mean in its group; underlined: the second best. Neither lead is tested.",
}


def pivot(evidence: Evidence, name: str, declared: Mapping[str, Any]) -> list[Table]:
    """The table, and the table of its paired differences if anything in it competes."""
    scores = _Scores(evidence, evidence.styled(declared))
    table = scores.table(name)
    if not scores.differences:
        return [table]
    paired = comparison.differences_table(table, scores.differences, scores.layout, evidence.names)
    return [table, replace(paired, notes=[*paired.notes, *scores.fairness])]


def _has_no_depth(place: Place) -> bool:
    """Whether it stands at a depth, and is known to have none. A plug-in may have one that the study does not set."""
    return "layers" in place.lacks and not place.cell.unknown_sizes(["layers"])


class _Scores:
    def __init__(self, evidence: Evidence, declared: Mapping[str, Any]) -> None:
        self.evidence, self.declared = evidence, declared
        self.cells = evidence.select(declared.get("where"))
        self.layout = layout = lay_out(self.cells, evidence.varying(self.cells), declared)
        values = listed(declared.get("value", evidence.usual_scores(self.cells)))
        digits = {name: None if name == "parameters" else declared.get("digits") for name in values}
        datasets = values_of(self.cells, "dataset")
        self.measures = [replace(evidence.measure(name, datasets), digits=digits[name]) for name in values]
        self.places = self._places()
        self.seeds = {cell.planned for cell in self.cells}
        tuned = [option for option in evidence.study["tuned"] if NoValue.TUNED in values_of(self.cells, option)]
        self.chosen = declared.get("chosen", tuned if len(tuned) == 1 else [])
        self.rule, self.baseline = declared.get("bold", "tied"), declared.get("difference_from")
        self.differences = comparison.compete(self.places, layout, self.rule)
        self.baselines = comparison.baselines(self.places, layout, self.baseline) if self.baseline else {}
        self.ranked = [measure for measure in self.measures if measure.ranks and declared.get("mean_rank")]
        self.ranks, self.ranks_are_partial = comparison.mean_ranks(self.places if self.ranked else [], layout)
        contests = group(self.places, lambda place: place.key(layout.shared)).values()
        self.fairness = fairness_notes(evidence, [[place.cell for place in rivals] for rivals in contests])
        self.footnotes = Footnotes()

    def _places(self) -> list[Place]:
        layout, places = self.layout, []
        order, where = self.declared["order"], self.declared.get("where", {})
        placed = arrange(self.cells, layout.dimensions, shared=layout.shared, across=layout.columns, order=order)
        for (key, cell), measure in product(placed, self.measures):
            if "value" not in self.declared and measure.name != self.evidence.usual(cell):
                continue
            values, reading = dict(zip(layout.dimensions, key, strict=True)), self.evidence.read(cell, measure.name)
            given = [name for name, value in values.items() if value is not NoValue.ABSENT]
            lacks = list(dict.fromkeys([*cell.lacks(given), *cell.unknown_sizes(where)]))
            competes = bool(reading.sample) and not reading.flaw and not cell.unknown_sizes(lacks)
            places.append(Place(values, cell, measure, reading, lacks, competes))
        return places

    def _shown(self) -> list[Place]:
        """The places, where a model without depth stands once and apart, although it competes at every depth."""
        layout, shown = self.layout, []

        def key(place: Place) -> Key:
            apart = {"layers": NoValue.ABSENT} if _has_no_depth(place) else {}
            return tuple((place.values | apart)[name] for name in layout.dimensions)

        for (values, _), own in group(self.places, lambda place: (key(place), place.measure)).items():
            if not _has_no_depth(own[0]):
                shown += own
                continue
            bold, underlined = all(place.bold for place in own), all(place.underlined for place in own)
            apart = dict(zip(layout.dimensions, values, strict=True))
            shown.append(replace(own[0], values=apart, bold=bold, underlined=underlined))
        position = reading_order(self.cells, layout.dimensions, self.declared["order"])
        return sorted(shown, key=lambda place: position(place.key(layout.dimensions)))

    def table(self, name: str) -> Table:
        layout, shown = self.layout, self._shown()
        position = reading_order(self.cells, layout.columns, self.declared["order"])
        columns = sorted({place.key(layout.columns) for place in shown}, key=position)
        by_row = group(shown, lambda place: place.key(layout.rows)).values()
        rows = [[*stub, *self._entries(own, columns)] for stub, own in zip(self._stubs(by_row), by_row, strict=True)]
        header, headings = self._header(columns)
        if self.ranked and rows and "model" in layout.columns:
            rows.append(self._row_of_ranks(columns))
        title = self.declared.get("title", joined(", ", (measure.label for measure in self.measures)))
        blocks = layout.rows.index("model") if "model" in layout.rows else max(len(layout.rows) - 1, 0)
        advice = []
        if self.differences and self.rule == "tied" and max(self.seeds) < ENOUGH_SEEDS:
            advice = ["So few seeds can show only large, steady differences. Add seeds to tell more entries apart."]
        return Table(name, title, header, rows, self._records(), self._notes(), blocks, headings, advice)

    @property
    def _stub_header(self) -> list[str]:
        rows, in_one = self.layout.rows, self.layout.joined
        names = [*rows[: -len(in_one)], "setting"] if in_one else rows
        if self.ranked and not names:
            return [""]  # for the label of the row of ranks
        return [self.evidence.name(name) for name in names]

    def _stubs(self, by_row: Iterable[Sequence[Place]]) -> Iterator[list[Entry]]:
        names, in_one = self.evidence.names, self.layout.joined
        varied = varied_by_model(self.cells, in_one)
        for first, *_ in by_row:
            texts = [show(name, first.values[name], names) for name in self.layout.rows if name not in in_one]
            if in_one:
                own = varied[first.cell["model"]]
                texts.append(describe(own, first.key(own), names))
            yield self._stub(texts)

    def _stub(self, texts: Sequence[str]) -> list[Entry]:
        return [label(text) for text in [*texts, *[""] * (len(self._stub_header) - len(texts))]]

    def _header(self, columns: Sequence[Key]) -> tuple[list[str], list[tuple[str, ...]]]:
        """Each column's heading in one line, and in levels."""
        dimensions, names, several = self.layout.columns, self.evidence.names, len(self.measures) > 1
        leaves = self._leaves()
        header = self._stub_header
        headings: list[tuple[str, ...]] = [(text,) for text in header]
        for column in columns:
            groups = [
                "no depth" if (name, value) == ("layers", NoValue.ABSENT) else describe([name], [value], names)
                for name, value in zip(dimensions, column, strict=True)
            ]
            for leaf, measure in leaves:
                whole = [*filter(None, groups), *([measure.label] if several else [])] if measure else []
                header.append(joined(", ", whole) or leaf[-1])
                headings.append((*groups, *leaf) if len(leaves) > 1 or not any(groups) else tuple(groups))
        for measure in self.ranked if "model" in self.layout.rows else []:
            headings.append((MEAN_RANK, measure.label) if several else (MEAN_RANK,))
            header.append(joined(", ", headings[-1]))
        levels = max(map(len, headings), default=1)
        return header, [("",) * (levels - len(own)) + own for own in headings]

    def _leaves(self) -> list[tuple[tuple[str, ...], Measure | None]]:
        """The headings under each column of the layout, with the measure of those that show one."""
        nested = self.baseline and len(self.measures) > 1
        above = ("",) if nested else ()
        leaves: list[tuple[tuple[str, ...], Measure | None]] = []
        for measure in self.measures:
            leaves.append(((measure.label, "mean") if nested else (measure.label,), measure))
            if self.baseline:
                leaves.append(((measure.label, "Δ") if nested else ("Δ",), None))
        return leaves + [((*above, self.evidence.name(option)), None) for option in self.chosen]

    def _entries(self, in_row: Sequence[Place], columns: Sequence[Key]) -> list[Entry]:
        found = {(place.key(self.layout.columns), place.measure): place for place in in_row}
        entries = []
        for column in columns:
            for measure in self.measures:
                place = found.get((column, measure))
                entries.append(self._score(place) if place else _NOTHING)
                if self.baseline:
                    entries.append(self._difference(place) if place else _NOTHING)
            entries += [self._usual_choice(place, option) for option in self.chosen]
        if "model" in self.layout.rows:
            entries += [self._rank(measure, in_row[0].key(self.layout.rows)) for measure in self.ranked]
        return entries

    def _row_of_ranks(self, columns: Sequence[Key]) -> list[Entry]:
        row = self._stub([MEAN_RANK])
        for column in columns:
            for measure in self.measures:
                row += [self._rank(measure, column), Entry("")] if self.baseline else [self._rank(measure, column)]
            row += [Entry("")] * len(self.chosen)
        return row

    def _rank(self, measure: Measure, line: Key) -> Entry:
        rank = self.ranks.get((measure, line))
        return _NOTHING if rank is None else Entry(f"{rank:.2f}")

    def _score(self, place: Place) -> Entry:
        reading, cell = place.reading, place.cell
        if not reading.sample:
            absence = "not measured" if cell.runs else "diverged" if cell.diverged else "not run"
            return Entry(absence, mark=self.footnotes.mark(reading.flaw), tone="muted")
        text = place.measure.with_spread(reading.mean, reading.spread if self.declared.get("spread", True) else None)
        if len(reading.sample) < reading.planned:
            text += f" ({len(reading.sample)} of {reading.planned})"
        elif len(self.seeds) > 1:
            text += f" ({reading.planned})"
        marks = "".join(map(self.footnotes.mark, (reading.flaw, self._lack(place))))
        return Entry(text, bold=place.bold, underlined=place.underlined, mark=marks)

    def _lack(self, place: Place) -> str:
        if not place.lacks:
            return ""
        what = phrase(self.evidence.name(place.cell["model"]), " has ", lacking(place.lacks, self.evidence.names))
        if place.cell.unknown_sizes(place.lacks):
            return phrase(what, " that the study sets: its one score is shown at every value, and is not compared")
        if _has_no_depth(place):
            return phrase(what, ": its one score is compared with the others at every value")
        return phrase(what, " here: its one score is shown at every value")

    def _difference(self, place: Place) -> Entry:
        baseline = self.baselines.get(place)
        if baseline and baseline.cell is place.cell:
            return Entry("")
        lead = comparison.lead(place, baseline)
        return _NOTHING if lead is None else Entry(place.measure.number(lead, signed=True))

    def _usual_choice(self, place: Place | None, option: str) -> Entry:
        """The most frequent choice. Where several tie, the middle one, so that it is always one that was chosen."""
        counts = Counter(place.cell.choices(option).values() if place else [])
        if not counts:
            return _NOTHING
        tied = [value for value, seeds in counts.items() if seeds == max(counts.values())]
        tied.sort(key=lambda value: (0, value) if isinstance(value, int | float) else (1, 0))
        return Entry(show(option, tied[(len(tied) - 1) // 2], self.evidence.names))

    def _records(self) -> list[dict[str, Any]]:
        records: dict[Key, dict[str, Any]] = {}
        for place in self.places:
            values = comparison.true_values(place)
            record = {**values, "value": place.measure.name, **place.reading.record(), "bold": place.bold}
            if self.baseline:
                record["difference"] = comparison.lead(place, self.baselines.get(place))
            if self.ranked:
                record["mean_rank"] = self.ranks.get((place.measure, place.key(self.layout.axes[0])))
            # A cell that stands under several values that it lacks is one record, with what they agree on.
            first = records.setdefault((*values.values(), place.measure), record)
            first |= {name: None for name in ("difference", "mean_rank") if first.get(name) != record.get(name)}
            first["bold"] &= place.bold
        return list(records.values())

    def _notes(self) -> list[str]:
        if not self.places:
            return ["This build has no cell for this table."]
        measured = joined(", ", (measure.label for measure in self.measures))
        if self.seeds == {1}:
            notes = [phrase(measured, " from one seed, which is too few to tell models apart.")]
        else:
            over = count(min(self.seeds), "seed") if len(self.seeds) == 1 else "the number of seeds in brackets"
            spread = " ± standard deviation" if self.declared.get("spread", True) else ""
            notes = [phrase(measured, f": mean{spread} over {over}.")]
        if any(measure.name.endswith(("_rmse", "_mae")) for measure in self.measures):
            scaled = any(cell["dataset"] in self.evidence.label_scales for cell in self.cells)
            unit = (
                "An error of a logarithm is relative: 0.1 is about 10%." if scaled else "It is in the label's own unit."
            )
            notes.append(f"A lower error is better. {unit}")
        if any(place.bold for place in self.places):
            notes.append(_EMPHASIS[self.rule])
        if self.baseline:
            named = describe(list(self.baseline), [wanted[0] for wanted in self.baseline.values()], self.evidence.names)
            notes.append(phrase("Δ: the mean difference from ", named, ", paired by seed."))
        if self.ranked:
            over = "columns" if "model" in self.layout.rows else "rows"
            which = " in which every ranked model is complete" if self.ranks_are_partial else ""
            notes.append(f"{MEAN_RANK}: over all {over}{which}; 1 is best, and ties share their ranks.")
        if any(place.reading.flaw and place.reading.sample for place in self.places):
            notes.append("An incomplete entry has a note, and takes no part in the comparison.")
        if self.chosen:
            options = joined(", ", map(self.evidence.name, self.chosen))
            notes.append(
                phrase("Each seed chose ", options, " by its own validation score; the most frequent is shown.")
            )
        return [*notes, *time_split_notes(self.evidence, self.cells), *self.fairness, *self.footnotes.notes()]
