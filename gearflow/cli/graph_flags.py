"""The flags that describe the user's own graph."""

from pathlib import Path
from typing import Annotated

import typer

Edges = Annotated[Path | None, typer.Option(help="Your own graph's table of edges.")]
Nodes = Annotated[Path | None, typer.Option(help="Its table of nodes, with their labels.")]
Features = Annotated[Path | None, typer.Option(help="Its features, if they have a file of their own.")]
File = Annotated[Path | None, typer.Option(help="Or one file that holds the whole graph.")]
IdColumn = Annotated[str | None, typer.Option("--id", help="The column of node ids, else guessed.")]
Label = Annotated[str | None, typer.Option(help="The column of labels, else guessed.")]
Hints = Annotated[list[str] | None, typer.Option(help="Any other key of the dataset, as 'na: [-1]'. Repeatable.")]
