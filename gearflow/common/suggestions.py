"""Guessing what a mistyped word or path was meant to be."""

import difflib
import os
import unicodedata
from collections.abc import Collection, Iterable
from pathlib import Path

from gearflow.common.text import printable, short_path

MOST_LISTED = 25


VERY_ALIKE = 0.8


_NO_FILE = "there is no file"
NO_MODULE = "no module"


def is_absence(fault: str) -> bool:
    """Whether a fault of a spec is only that one of its files or packages is not on this machine."""
    return _NO_FILE in fault or f": {NO_MODULE} `" in fault


def in_any_case(word: str, words: Collection[str]) -> str | None:
    """The word as `words` has it, if it differs from one of them by letter case at most."""
    return word if word in words else {known.casefold(): known for known in words}.get(word.casefold())


def nearest(word: str, words: Iterable[str], likeness: float = 0.6) -> str | None:
    """The word that was probably meant: one spelt much like it, or one that it is the start of."""
    typed = unicodedata.normalize("NFKC", word[:100]).casefold()
    by_folded = {known.casefold(): known for known in words}
    close = (
        difflib.get_close_matches(typed, by_folded, n=1, cutoff=VERY_ALIKE)
        or sorted((known for known in by_folded if len(typed) > 2 and known.startswith(typed)), key=len)
        or difflib.get_close_matches(typed, by_folded, n=1, cutoff=likeness)
    )
    return by_folded[close[0]] if close else None


def did_you_mean(word: str, words: Iterable[str], likeness: float = 0.6) -> str:
    """A sentence that offers the nearest valid word. It is empty if none is near."""
    meant = nearest(word, words, likeness)
    return f"Did you mean `{printable(meant)}`?" if meant else ""


def suggest(word: str, words: Iterable[str]) -> str:
    """A sentence that offers the nearest valid word, or else all of them."""
    known = list(dict.fromkeys(words))
    if offer := did_you_mean(word, known):
        return offer
    return "`gearflow list` shows what there is." if len(known) > MOST_LISTED else f"Choose from: {', '.join(known)}."


def file_fault(path: Path, fix: str = "A path in a spec counts from that spec's folder.") -> str | None:
    """Why a file cannot be read."""
    shown = short_path(path)
    # Unlike Path.exists, this does not raise for a name that is too long.
    if not os.access(path, os.F_OK):
        beside = [file.name for file in path.parent.glob("*")] if os.access(path.parent, os.R_OK) else []
        return f"{_NO_FILE} {shown}. {did_you_mean(path.name, beside[:1000], VERY_ALIKE) or fix}"
    if not path.is_file():
        return f"{shown} is not a file. Name a file, not its folder."
    return None if os.access(path, os.R_OK) else f"{shown} cannot be read. Check its permissions."
