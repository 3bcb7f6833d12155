"""`gearflow validate`"""

from pathlib import Path
from typing import Annotated

import typer

from gearflow.errors import InputError


def validate(
    specs: Annotated[
        list[str] | None, typer.Argument(help="Files, folders or names. [default: all in specs/ and specs/paper/]")
    ] = None,
    explain: Annotated[bool, typer.Option("--explain", help="Show every value and where it came from.")] = False,
    scale: Annotated[str, typer.Option(help="full, quick or smoke.")] = "full",
    datasets: Annotated[str | None, typer.Option(help="Count only these datasets, as cora,citeseer.")] = None,
) -> None:
    """Report every error in the specs, or else their runs and what they will cost."""
    from gearflow.spec.discover import PAPER, find_specs, named_specs
    from gearflow.spec.problems import SpecError

    paths = named_specs(specs) if specs else find_specs(Path("specs")) + find_specs(Path("specs", PAPER))
    if not paths:
        raise InputError("There is no spec in specs/. `gearflow new-spec NAME` writes one.")
    wanted = [name.strip() for name in datasets.split(",")] if datasets else None
    problems: list[str] = []
    for path in paths:
        try:
            print(_verdict(path, wanted, scale, explain))
        except InputError as error:
            problems += error.problems if isinstance(error, SpecError) else [str(error)]
    if problems:
        # Specs that extend one file share its faults.
        raise SpecError(dict.fromkeys(problems))


def _verdict(path: Path, datasets: list[str] | None, scale: str, with_values: bool) -> str:
    from gearflow.spec.discover import result_name
    from gearflow.spec.explain import explain, size_and_cost
    from gearflow.spec.load import load_spec, load_with_design
    from gearflow.workflow.check import check_study
    from gearflow.workflow.cost import estimate

    if path.name.startswith("_"):
        return f"{path}: not built, as its name begins with `_`. It is checked with each spec that extends it."
    result_name(path)
    study, design = load_with_design(path, datasets=datasets, scale=scale)
    if not study.runs:
        return f"{path}: no runs on the chosen datasets; it has {', '.join(design.dataset_names)}."
    for other in design.other_scales if scale == "full" else ():
        load_spec(path, datasets=datasets, scale=other)
    check_study(study)
    summary = f"{path}: {size_and_cost(study, *estimate(study))}"
    return f"{explain(design.blocks)}\n\n{summary}" if with_values else summary
