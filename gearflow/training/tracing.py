"""Finding out what a plug-in loads, by importing and constructing it in a process of its own.

Run as a program, this answers each line of JSON on its input with one on its output. Every request gets a fresh fork,
so that PyTorch is imported once and no plug-in finds another's modules already loaded.
"""

import json
import os
import select
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from typing import Any

from gearflow.catalogue.parts import LOADED_EVENT
from gearflow.catalogue.settings import Settings
from gearflow.models.network import build
from gearflow.plugins.loading import load_callable, make_transform
from gearflow.plugins.references import is_reference, model_references

_IDLE_SECONDS = 10
_LONGEST_SECONDS = 120
_FEATURES, _CLASSES = 512, 3  # wide enough for a model that takes a positional encoding off the end


def trace(options: dict[str, Any]) -> dict[str, Any]:
    """No forward pass is made, since a plug-in may keep on disk what it computed from the graph."""
    read: set[str] = set()
    written: set[str] = set()
    parts, before = set(), set(sys.modules)

    def watch(event: str, arguments: tuple[Any, ...]) -> None:
        if event == LOADED_EVENT:
            parts.add(arguments)
        elif event == "open" and not isinstance(arguments[0], int):
            path = os.path.realpath(os.fsdecode(arguments[0]))
            (written if arguments[2] & (os.O_WRONLY | os.O_RDWR) else read).add(path)

    sys.addaudithook(watch)
    whole = False
    with suppress(BaseException):  # the run itself will fail, and say why
        settings = Settings.of(options)
        if model_references(options):
            build(_FEATURES, _CLASSES, replace(settings, edge_width=_FEATURES if settings.pools else 0))
        for reference in settings.training.metrics:
            load_callable(reference)
        for entry in settings.data.transforms:
            if is_reference(entry["use"]):
                make_transform(entry)
        whole = True
    modules = {name: vars(module).get("__file__") for name, module in list(sys.modules.items()) if name not in before}
    return {"whole": whole, "read": sorted(read - written), "modules": modules, "parts": sorted(parts)}


def _answer(request: dict[str, Any], pipe: int) -> None:
    signal.alarm(_LONGEST_SECONDS)
    for descriptor in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    found = json.dumps(trace(request["options"]), default=str)
    with os.fdopen(pipe, "w") as out:
        out.write(found)


def serve() -> None:
    while select.select([sys.stdin], [], [], _IDLE_SECONDS)[0] and (line := sys.stdin.readline()):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            try:
                _answer(json.loads(line), writing)
            finally:
                os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as answer:
            print(answer.read() or "null", flush=True)
        os.waitpid(child, 0)


if __name__ == "__main__":
    serve()
