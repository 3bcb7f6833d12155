"""Finding the files of a collection in the TU format. Quick to import."""

import os
import re
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import cast

from gearflow.common.text import either, short_path
from gearflow.errors import InputError

REQUIRED = ("A", "graph_indicator")
_NAME = re.compile(r"([^.].*)_(A|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt(?:\.gz|\.bz2|\.zst)?")


def tu_files(path: Path) -> dict[str, Path]:
    """By what they hold, the files in a folder, in its subfolder or in a zip archive."""
    sets: dict[str, dict[str, Path]] = {}
    for file in _candidates(path):
        if match := _NAME.fullmatch(file.name):
            sets.setdefault(str(file).removesuffix(file.name) + match[1], {}).setdefault(match[2], file)
    if len(sets) > 1:
        found = either(f"{name}_*" for name in list(sets)[:3])
        raise InputError(f"{short_path(path)} holds several collections, such as {found}. Give each its own folder.")
    files = next(iter(sets.values()), {})
    for part in REQUIRED:
        if part not in files:
            raise InputError(
                f"{short_path(path)} holds no NAME_{part}.txt. `tu` is a folder or a .zip with NAME_A.txt, "
                "NAME_graph_indicator.txt and the labels."
            )
    return files


def is_tu(path: Path) -> bool:
    """Whether this is a folder or an archive with files of the TU format."""
    with suppress(InputError):
        return any(_NAME.fullmatch(file.name) for file in _candidates(path))
    return False


def _candidates(path: Path) -> list[Path]:
    if os.access(path, os.F_OK) and path.is_dir():  # the latter raises for a name that is too long
        inside = sorted(path.glob("*_*.txt*"))
        return inside if any(_NAME.fullmatch(file.name) for file in inside) else sorted(path.glob("*/*_*.txt*"))
    if path.suffix.lower() != ".zip":
        return []
    try:
        archive = zipfile.ZipFile(path)
    except (OSError, zipfile.BadZipFile) as error:
        raise InputError(f"{short_path(path)} cannot be read: {error}. If it is cut short, copy it again.") from error
    return [cast(Path, zipfile.Path(archive, name)) for name in sorted(archive.namelist())]
