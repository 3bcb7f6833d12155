"""Calling functions in another process, so that a crash, a hang or a sticky CUDA error stays there."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe
from typing import Any, Self

from gearflow.common.folders import python_path


class Failed(Exception):
    """The call raised, crashed or took too long."""


class RanOutOfMemory(Failed):
    """This may pass, since it depends on what else is running."""


class Isolated:
    """One process serves calls until one fails. The next call starts another."""

    def __init__(self, **variables: str) -> None:
        self._environment = os.environ | {"PYTHONPATH": python_path()} | variables
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def call(self, work: Callable[[], Any], seconds: float) -> Any:
        """`work()`, which must be a module's function or a `partial` of one. Tracebacks go to standard error."""
        process = self._process or self._start()
        try:
            self._line.send(work)
            answer = self._line.recv() if self._line.poll(seconds) else ("error", f"no answer in {seconds:.0f} s")
        except (EOFError, ConnectionError):
            status = process.wait()
            answer = "error", f"crashed ({signal.Signals(-status).name if status < 0 else f'exit status {status}'})"
        failure, value = answer
        if failure:
            self.stop()
            raise RanOutOfMemory(value) if failure == "memory" else Failed(value)
        return value

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._line.close()
            self._process = None

    def _start(self) -> "subprocess.Popen[bytes]":
        """Not through `multiprocessing`, which would import the user's script again."""
        self._line, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", "-X", "faulthandler", "-m", __name__, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=self._environment
            )
        return self._process


def in_one_line(error: BaseException) -> str:
    """Without the advice on debugging that CUDA's errors end in. Triton's begin with source code, so the end stays."""
    text = " ".join(str(error).partition("CUDA kernel errors might be")[0].split())
    return f"{type(error).__name__}: {text if len(text) <= 400 else f'{text[:200]} … {text[-200:]}'}".removesuffix(": ")


def _serve(line: Connection) -> None:
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        """Ends the process with its caller, even in the middle of a call."""
        try:
            while True:
                requests.put(line.recv_bytes())
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=listen, daemon=True).start()
    while request := requests.get():
        try:
            line.send((None, pickle.loads(request)()))
        except Exception as error:
            traceback.print_exc()
            line.send(("memory" if "out of memory" in str(error) else "error", in_one_line(error)))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
