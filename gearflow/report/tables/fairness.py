"""Notes on what some rivals were given and others were not: more tuning, an addition, more of the graph."""

from collections.abc import Collection, Sequence
from operator import itemgetter

from gearflow.catalogue.options import AUTO_MODEL
from gearflow.report.cells import Cell, NoValue, group, is_number, values_of
from gearflow.report.evidence import Evidence
from gearflow.report.phrases import joined, phrase
from gearflow.report.wording import first_few, name_cell, show

ADDITIONS = {
    "self_training": "self-training",
    "pre_layers": "extra layers before the graph layers",
    "post_layers": "extra layers after the graph layers",
    "transforms": "transforms",
    "spectral": "spectral coordinates",
    "virtual_node": "a virtual node",
    "directed": "the edges' directions",
}
WAYS = {
    "batching": "Entries differ in batching",
    "negatives": "Entries that differ in negatives cannot be compared",
}
MOST_NAMED = 12


def fairness_notes(evidence: Evidence, contests: Collection[Sequence[Cell]]) -> list[str]:
    """`contests` are the groups of cells that a reader will compare."""
    contests = [[cell for cell in rivals if cell.runs] for rivals in contests]
    everyone = list(dict.fromkeys(cell for rivals in contests for cell in rivals))
    notes = []
    spent = [[cell for cell in rivals if not cell.provisional] for rivals in contests]  # the others have more to try
    uneven = [cell for rivals in spent if len({evidence.budgets[c.number] for c in rivals}) > 1 for cell in rivals]
    if uneven:
        by_budget = group(dict.fromkeys(uneven), lambda cell: evidence.budgets[cell.number])
        tried = [phrase(f"{n:,} for ", _who(evidence, by_budget[n], everyone)) for n in sorted(by_budget, reverse=True)]
        notes.append(phrase("Tuning budgets differ. Settings tried for each seed: ", joined("; ", tried), "."))
    for option, words in ADDITIONS.items():
        mixed = [rivals for rivals in contests if {True, False} <= {_has(cell, option) for cell in rivals}]
        if having := [cell for rivals in mixed for cell in rivals if _has(cell, option)]:
            notes.append(phrase(f"Only some entries have {words}: ", _who(evidence, having, everyone), "."))
    for option, words in WAYS.items():
        mixed = [rivals for rivals in contests if len(values_of(rivals, option)) > 1]
        having = [cell for rivals in mixed for cell in rivals if cell[option] is not NoValue.ABSENT]
        if by_way := group(dict.fromkeys(having), itemgetter(option)):
            ways = [
                phrase(show(option, way), " for ", joined(", ", map(evidence.name, values_of(own, "model"))))
                for way, own in by_way.items()
            ]
            notes.append(phrase(f"{words}: ", joined("; ", ways), "."))
    if short := list(dict.fromkeys(cell for rivals in contests for cell in rivals if _is_cut_short(cell, rivals))):
        notes.append(phrase("Still improving at a lower limit on epochs: ", _who(evidence, short, everyone), "."))
    if unweighted := [cell for cell in everyone if cell.runs[0].get("ignored_weights")]:
        notes.append(phrase("These run without the edges' weights: ", _who(evidence, unweighted, everyone), "."))
    if blind := [cell for cell in everyone if _ties_all_pairs(cell)]:
        cause = "This happens where no test pair has a common neighbour, as between customers and products."
        notes.append(phrase("At chance, and so no rival to beat: ", _who(evidence, blind, everyone), f". {cause}"))
    return notes


def _ties_all_pairs(cell: Cell) -> bool:
    return cell["architecture"] == "heuristic" and all(run.get("test_roc_auc") == 0.5 for run in cell.runs)


def _has(cell: Cell, option: str) -> bool | None:
    """A cell that tunes an addition has it, whatever its seeds chose. None where `auto`'s candidates have their own."""
    if cell[option] is NoValue.ABSENT:
        return None if cell["architecture"] == AUTO_MODEL else False
    return bool(cell[option])


def _is_cut_short(cell: Cell, rivals: Sequence[Cell]) -> bool:
    """Whether most of its seeds were best in their last tenth, under a lower limit than another entry has."""
    limit = cell["epochs"]
    if not is_number(limit) or not any(is_number(other["epochs"]) and other["epochs"] > limit for other in rivals):
        return False
    return 2 * sum(run["best_epoch"] > 0.9 * limit for run in cell.runs) > len(cell.runs)


def _who(evidence: Evidence, cells: Sequence[Cell], everyone: Sequence[Cell]) -> str:
    """The cells' models. Where only some of a model's cells are meant, what tells those apart follows its name."""
    dimensions, named = evidence.varying(everyone), []
    for model, own in group(cells, lambda cell: cell["model"]).items():
        whole = [cell for cell in everyone if cell["model"] == model]
        apart = [name for name in dimensions if set(values_of(own, name)) != set(values_of(whole, name))]
        if {cell.key(apart) for cell in own} & {cell.key(apart) for cell in whole if cell not in own}:
            apart = [name for name in dimensions if len({cell[name] for cell in whole}) > 1]
        settings = first_few((name_cell(cell, apart, evidence.names) for cell in own), MOST_NAMED)
        named.append(phrase(evidence.name(model), " (", settings, ")") if settings else evidence.name(model))
    return joined(", ", named)
