"""`gearflow predict`"""

from pathlib import Path
from typing import Annotated

import typer

from gearflow.cli.arguments import BuiltSpec, assignments
from gearflow.errors import InputError


def _newer(what: str) -> typer.models.OptionInfo:
    return typer.Option(exists=True, dir_okay=False, help=f"Predict on a newer version of the graph: its {what}.")


def _goal(what: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="SHARE", help=f"For two classes: set the threshold so that {what}.")


def predict(
    spec: BuiltSpec,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A .csv or .parquet file.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Which one, if the spec has several.")] = None,
    model: Annotated[str | None, typer.Option(help="Use this model. [default: the best]")] = None,
    named: Annotated[
        list[str] | None, typer.Option("--set", metavar="OPTION=VALUE", help="Use runs with this value. Repeatable.")
    ] = None,
    refit: Annotated[bool, typer.Option("--refit", help="First train the setting again on all labels.")] = False,
    embeddings: Annotated[bool, typer.Option("--embeddings", help="Add the first seed's embeddings.")] = False,
    precision: Annotated[float | None, _goal("this share of the flagged nodes is right")] = None,
    recall: Annotated[float | None, _goal("this share of the positive nodes is found")] = None,
    explain: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="List the neighbours and columns that mattered for this node. Repeatable."),
    ] = None,
    top: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="For links: how many to recommend to a node. [default: 10]")
    ] = None,
    pairs: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="For links: score the pairs in this file instead.")
    ] = None,
    edges: Annotated[Path | None, _newer("edges")] = None,
    nodes: Annotated[Path | None, _newer("nodes")] = None,
    features: Annotated[Path | None, _newer("features")] = None,
    file: Annotated[Path | None, _newer("one file")] = None,
    graphs: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="Predict on another table of graphs or molecules.")
    ] = None,
    tu: Annotated[
        Path | None, typer.Option(exists=True, help="Predict on another collection in the TU format.")
    ] = None,
) -> None:
    """Predict labels or new links with the setting that has the best validation score, averaged over its seeds."""
    from gearflow.prediction import predict as prediction
    from gearflow.prediction.job import Request
    from gearflow.prediction.table import require_writable, write_predictions
    from gearflow.prediction.threshold import goal_of
    from gearflow.workflow.planning.plan import one_spec

    goal = goal_of(precision, recall)
    if output:
        require_writable(output)
    elif not (explain or goal):
        raise InputError("Name a file for the predictions with --output, or a node with --explain.")
    values = assignments(named)
    files = {"edges": edges, "nodes": nodes, "features": features, "file": file, "graphs": graphs, "tu": tu}
    newer = {role: path for role, path in files.items() if path}
    request = Request(one_spec(spec), dataset, model, values, newer, refit, embeddings, goal, explain or (), top, pairs)
    table, summary = prediction.predict(request, output, tell=print)
    if not output:
        return
    guarded = write_predictions(table, output)
    print(f"Wrote {output}: {summary}.")
    if guarded:
        print(f"{guarded:,} cells begin like a formula, and got a ' in front. A .parquet file has them unchanged.")
