"""Finding specs, and naming their results."""

from pathlib import Path

from gearflow.errors import InputError
from gearflow.spec.names import FILE_NAME, name_fault

SUFFIXES = (".yaml", ".yml")
PAPER = "paper"


def find_specs(folder: Path) -> list[Path]:
    """The specs directly in a folder. A name that begins with `_` is only there to be extended."""
    specs = sorted(
        path
        for path in folder.glob("*")
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(("_", ".")) and path.is_file()
    )
    seen: dict[str, Path] = {}
    for path in specs:
        other = seen.setdefault(path.stem.casefold(), path)
        if other != path:
            raise InputError(f"{other} and {path} would share one results folder. Rename one of them.")
    return specs


def result_name(path: Path) -> str:
    """The spec's folder under `results/`."""
    if fault := name_fault(path.stem, FILE_NAME):
        raise InputError(f"{path}: a spec's file names its results, and {fault}")
    if path.resolve().parent.name == PAPER:
        return f"{PAPER}/{path.stem}"
    if path.stem.casefold() == PAPER:
        raise InputError(f"{path}: results/{PAPER}/ is kept for the specs in specs/{PAPER}/. Rename this file.")
    return path.stem
