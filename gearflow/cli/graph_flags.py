"""The flags that describe the user's own data."""

from pathlib import Path
from typing import Annotated, Any

import typer

Edges = Annotated[Path | None, typer.Option(help="Your own graph's table of edges. Alone, it is for predicting links.")]
Nodes = Annotated[Path | None, typer.Option(help="Its table of nodes, with their labels.")]
Features = Annotated[Path | None, typer.Option(help="Its features, if they have a file of their own.")]
File = Annotated[Path | None, typer.Option(help="Or one file of any kind: a whole graph, edges or molecules.")]
Graphs = Annotated[Path | None, typer.Option(help="A table of molecules, or of the graphs that the nodes belong to.")]
Tu = Annotated[Path | None, typer.Option(help="A collection of graphs in the TU format.")]
Folds = Annotated[Path | None, typer.Option(help="Fixed folds, in a JSON file.")]
Task = Annotated[str | None, typer.Option(help="nodes, links or graphs. [default: what the files imply]")]
IdColumn = Annotated[str | None, typer.Option("--id", help="The column of ids, else guessed.")]
Label = Annotated[str | None, typer.Option(help="The column of labels, else guessed.")]
LabelType = Annotated[str | None, typer.Option(help="class, multi or number, else guessed.")]
Smiles = Annotated[str | None, typer.Option(help="The column of molecules, else guessed.")]
GraphId = Annotated[str | None, typer.Option(help="The column that ties nodes to graphs, else guessed.")]
Hints = Annotated[list[str] | None, typer.Option(help="Any other key of the dataset, as 'na: [-1]'. Repeatable.")]


def given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
