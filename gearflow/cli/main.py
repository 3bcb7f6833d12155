"""The `gearflow` command."""

import io
import sys
from typing import Annotated

import typer

import gearflow
from gearflow.cli.clean import clean
from gearflow.cli.debug import debug
from gearflow.cli.doctor import doctor
from gearflow.cli.init import init
from gearflow.cli.inspect import inspect
from gearflow.cli.list import list_
from gearflow.cli.new_spec import new_spec
from gearflow.cli.predict import predict
from gearflow.cli.report import report
from gearflow.cli.restore import restore
from gearflow.cli.run import run
from gearflow.cli.sharing import export, import_
from gearflow.cli.show import show
from gearflow.cli.status import status
from gearflow.cli.tensorboard import tensorboard
from gearflow.cli.validate import validate
from gearflow.errors import InputError

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
_WRITING = (init, new_spec, inspect, validate, list_)
_RUNNING = (run, debug, status, show, report, tensorboard, predict)
_KEEPING = (export, import_, restore, clean, doctor)
for command in (*_WRITING, *_RUNNING, *_KEEPING):
    app.command(command.__name__.strip("_").replace("_", "-"))(command)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"gearflow {gearflow.__version__}")
        raise typer.Exit


@app.callback()
def options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    """Fast, reproducible experiments with deep graph neural networks, from a YAML spec."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. What the user can mend ends in a message, not a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # titles and labels may be outside the terminal's encoding
    try:
        app(arguments, prog_name="gearflow")
    except (InputError, OSError) as error:
        print(error, file=sys.stderr)
        sys.exit(2)
