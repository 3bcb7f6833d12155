"""The source files that a module or a plug-in reaches through its imports, found without importing anything."""

from collections.abc import Iterable
from pathlib import Path

from gearflow.workflow.digests import Digests
from gearflow.workflow.layout import PACKAGE


def module_closure(modules: Iterable[str], digests: Digests) -> dict[str, str]:
    """The hash of each of gearflow's `modules` and of all its modules that they import, by dotted name."""
    found: dict[str, str] = {}
    _follow(list(modules), None, digests, found)
    return found


def plugin_closure(file: Path, slot: str, digests: Digests) -> dict[str, str]:
    """The same for a plug-in and the modules beside it. The file goes by its slot, so that its name does not count."""
    own, imports = digests.of_source(file)
    found = {f"the plug-in in `{slot}`": own}
    _follow([_absolute(name, []) for name in imports], file.parent, digests, found)
    if "gearflow.models.parts" in found:  # it loads parts by name, and only the plug-in knows which
        files = (path.relative_to(PACKAGE.parent).with_suffix("") for path in (PACKAGE / "models").rglob("*.py"))
        _follow([".".join(path.parts) for path in files if path.name != "__init__"], None, digests, found)
    return found


def _follow(names: list[str], folder: Path | None, digests: Digests, found: dict[str, str]) -> None:
    seen = set(names)
    while names:
        for module, file in _modules_behind(names.pop(), folder):
            if module not in found:
                found[module], imports = digests.of_source(file)
                package = module.split(".") if file.name == "__init__.py" else module.split(".")[:-1]
                new = {_absolute(name, package) for name in imports} - seen
                seen |= new
                names += new


def _modules_behind(name: str, folder: Path | None) -> list[tuple[str, Path]]:
    """The files that importing `name` runs. Its last part may be an attribute and no module."""
    parts = name.split(".")
    ours = parts[0] == PACKAGE.name
    root = PACKAGE.parent if ours else folder
    if root is None:
        return []
    modules = []
    for length in range(len(parts), 0, -1):
        stem = root.joinpath(*parts[:length])
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if file.is_file():
                modules.append((".".join(parts[:length]), file))
                if ours:  # the packages above compute nothing, and the top one holds the version number
                    return modules
                break
    return modules


def _absolute(name: str, package: list[str]) -> str:
    rest = name.lstrip(".")
    level = len(name) - len(rest)
    return ".".join([*package[: len(package) - level + 1], rest]) if level else name
