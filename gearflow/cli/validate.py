"""`gearflow validate`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gearflow.cli.arguments import Datasets, Scale
from gearflow.errors import InputError

if TYPE_CHECKING:
    from gearflow.spec.design import Design
    from gearflow.spec.study import Study


def validate(
    specs: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or names. [default: all in specs/ and specs/paper/]")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show every value and where it came from.")] = False,
    scale: Scale = "full",
    datasets: Datasets = None,
) -> None:
    """Report every error in the specs, or else their runs, what they will cost, and the seeds that claims need."""
    from gearflow.catalogue.datasets import BUILTIN
    from gearflow.common.suggestions import suggest
    from gearflow.common.text import quoted
    from gearflow.spec.discover import PAPER, find_specs, named_specs
    from gearflow.spec.parsing.problems import SpecError

    paths = named_specs(specs) if specs else find_specs(Path("specs")) + find_specs(Path("specs", PAPER))
    if not paths:
        raise InputError("There is no spec in specs/. `gearflow new-spec NAME` writes one.")
    wanted = [name.strip() for name in datasets.split(",")] if datasets else None
    known = [*BUILTIN]
    problems: list[str] = []
    for path in paths:
        if path.name.startswith("_"):
            print(f"{path}: not built, as its name begins with `_`. It is checked with each spec that extends it.")
            continue
        try:
            study, design = _checked(path, wanted, scale)
        except InputError as error:
            problems += error.problems if isinstance(error, SpecError) else [str(error)]
        else:
            known += design.dataset_names
            _show(path, study, design, explain)
    if problems:
        # Specs that extend one file share its faults.
        raise SpecError(dict.fromkeys(problems))
    for name in wanted or ():
        if name not in known:
            raise InputError(f"--datasets: no spec has a dataset {quoted(name)}. {suggest(name, known)}")


def _checked(path: Path, datasets: list[str] | None, scale: str) -> "tuple[Study, Design]":
    from gearflow.spec.discover import result_name
    from gearflow.spec.load import load_spec, load_with_design
    from gearflow.workflow.planning.check import check_study

    result_name(path)
    study, design = load_with_design(path, datasets=datasets, scale=scale)
    for other in design.other_scales if scale == "full" else ():
        load_spec(path, datasets=datasets, scale=other)
    check_study(study)
    return study, design


def _show(path: Path, study: "Study", design: "Design", with_values: bool) -> None:
    from gearflow.authoring.explain import explain, size_and_cost
    from gearflow.runs.cost import estimate
    from gearflow.runs.room import notes_on_room

    if not study.runs:
        print(f"{path}: no runs on the chosen datasets.")
        return
    if with_values:
        print(explain(design.blocks), end="\n\n")
    print(f"{path}: {size_and_cost(study, *estimate(study))}")
    for note in notes_on_room(study):
        print(f"  {note}")
    if study.report.get("claims"):
        _show_seeds(path, study)


def _show_seeds(path: Path, study: "Study") -> None:
    from gearflow.common.files import read_json
    from gearflow.results.owner import own_folder

    try:
        folder = own_folder(path)
        scale = (read_json(folder / "study.json") or {}).get("scale", "smoke")
        if scale == "smoke":
            return
        # Only now, since pandas and SciPy take longer to load than a spec takes to check.
        from gearflow.report.claims.seeds import seed_advice
        from gearflow.results.folder import read_results

        lines = list(seed_advice(read_results(folder), study.report))
    except InputError as error:
        print(f"  There is no telling how many seeds its claims need: {error}")
        return
    if lines:
        print(f"  By the cases measured in {folder}/ ({scale} scale):", *lines, sep="\n    ")
        print("  Choose a count once: adding seeds until a verdict turns biases it.")
