"""`gearflow list`"""

from typing import Annotated

import typer


def list_(
    what: Annotated[
        str | None, typer.Argument(help="datasets, models, recipes, templates or options, or one model or option.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(help="Show a model's recipe for this built-in dataset.")] = None,
    recipe: Annotated[str, typer.Option(help="The recipe to show for a model.")] = "best",
    task: Annotated[str | None, typer.Option(help="Show it for this task. [default: the model's first]")] = None,
) -> None:
    """List the built-in datasets, models and options."""
    from gearflow.authoring.listing import listing

    print(listing(what, dataset, recipe, task))
