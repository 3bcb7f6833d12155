"""Hashes of values, of data files and of source code, remembered between builds."""

import ast
import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from gearflow.results.store import read_json, write_json
from gearflow.workflow.layout import DIGESTS

_SETTLED_NS = 2_000_000_000
"""A file younger than this could be written again without its timestamps moving."""


def digest(value: Any) -> str:
    """96 bits that depend on a JSON value, and not on the order of its keys."""
    return hashlib.blake2b(json.dumps(value, sort_keys=True).encode(), digest_size=12).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Digests:
    """The memory of what is slow to hash. Losing it costs only time."""

    def __init__(self) -> None:
        self._known: dict[str, Any] = read_json(DIGESTS) or {}
        self._grown = False

    def of_data(self, path: Path) -> str:
        """The hash of a file's bytes, read again only if the file was touched."""
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        known = self._known.get(str(path))
        if known and known[0] == stamp:
            return known[1]
        found = file_digest(path)
        if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
            self._remember(str(path), [stamp, found])
        return found

    def of_source(self, path: Path) -> tuple[str, list[str]]:
        """The hash of a module's syntax tree, and the dotted names that it imports (relative ones with their dots)."""
        source = path.read_bytes()
        key = hashlib.sha256(source).hexdigest()
        if key not in self._known:
            try:
                tree = ast.parse(source)
            except (SyntaxError, ValueError):  # importing it will tell the user where
                return key, []
            self._remember(key, [digest(_essence(tree)), sorted(set(_imports(tree)))])
        return tuple(self._known[key])

    def save(self) -> None:
        if self._grown:
            with suppress(OSError):
                write_json(DIGESTS, self._known)
            self._grown = False

    def _remember(self, key: str, value: Any) -> None:
        self._known[key] = value
        self._grown = True


def _essence(node: Any) -> Any:
    """The tree without docstrings or positions. Empty fields are left out, since Python versions add new ones."""
    if isinstance(node, list):
        return [_essence(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.AST):
        fields = {name: _essence(value) for name, value in ast.iter_fields(node) if value is not None}
        return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]
    return repr(node)


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant) and isinstance(node.value.value, str)


def _imports(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        base = "." * node.level + (f"{node.module}." if node.module else "")
        yield from (base + alias.name for alias in node.names)
    elif isinstance(node, ast.If) and ast.unparse(node.test) in ("TYPE_CHECKING", "typing.TYPE_CHECKING"):
        for child in node.orelse:
            yield from _imports(child)
    else:
        for inner in ast.iter_child_nodes(node):
            yield from _imports(inner)
