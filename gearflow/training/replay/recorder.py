"""What a recorder is, and the one for a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Callable

import torch


class Recorder(ABC):
    """Repeats a function's work on the same memory, with every Python number and every branch as it was."""

    @abstractmethod
    def record(self, work: Callable[[], None]) -> None:
        """This may or may not do the work. It raises a RuntimeError if the work needs the host."""

    @abstractmethod
    def replay(self) -> None:
        """This may return before the work is done."""

    @abstractmethod
    def close(self) -> None:
        """Give back the memory that the recording holds."""


class CudaGraph(Recorder):
    """On the current stream, which must not be the default one, and with a memory pool of its own.

    A stream may have one living graph, since those captured on it share cuBLAS's workspace and each frees it.
    """

    def __init__(self) -> None:
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.current_stream()
        self._recorded = False

    def record(self, work: Callable[[], None]) -> None:
        with torch.cuda.graph(self._graph, stream=self._stream):
            work()
        self._recorded = True

    def replay(self) -> None:
        self._graph.replay()

    def close(self) -> None:
        self._stream.synchronize()
        self._graph.reset()
        if self._recorded:  # after a failed capture, the allocator may not be asked
            torch.cuda.empty_cache()  # nothing else can use the pool, so the last evaluation would come on top of it
