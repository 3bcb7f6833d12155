"""`gearflow doctor`"""

import typer


def doctor() -> None:
    """Check the installation and each device, and time it."""
    from gearflow.workflow.doctor import Doctor

    found = Doctor()
    found.examine()
    raise typer.Exit(1 if found.faults else 0)
