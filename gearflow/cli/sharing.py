"""`gearflow export` and `gearflow import`"""

from pathlib import Path
from typing import Annotated

import typer

from gearflow.cli.arguments import Datasets, Scale, Specs


def export(
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write, such as study.zip.")],
    specs: Specs = None,
    weights: Annotated[bool, typer.Option(help="Add the trained weights, which `predict` needs.")] = False,
    lean: Annotated[bool, typer.Option(help="Keep only what the reports show, for a far smaller file.")] = False,
    scale: Scale = "full",
    datasets: Datasets = None,
) -> None:
    """Write specs and their finished runs into one file, for a co-author or a reviewer. It holds no data or code."""
    from gearflow.workflow import sharing
    from gearflow.workflow.planning.plan import Scope, spec_paths

    print(sharing.export(spec_paths(specs), Scope.parse(scale, datasets), output, weights, lean))


def import_(
    files: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Files of `gearflow export`.")],
) -> None:
    """Merge exported runs into this folder's store."""
    from gearflow.workflow import sharing

    print(*sharing.import_files(files), sep="\n")
