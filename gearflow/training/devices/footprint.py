"""The memory that a run takes on a GPU, counted on PyTorch's meta device, where tensors have sizes and no values."""

import weakref
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from gearflow.catalogue.settings import Settings
from gearflow.ops.dispatch.paths import using_path
from gearflow.tasks.seams import Task
from gearflow.training.learner import Learner

LANE_BYTES = 96 * 2**20
"""An allowance for each run beside its tensors: two workspaces of cuBLAS, and the allocator's partly filled blocks."""

_MARGIN = 1.1  # for the allocator's gaps, and for seeds whose graphs differ a little
_COPIES_OF_WEIGHTS = 4  # the best ones, and while a step is recorded the starting ones with their two moments


class Peak(TorchDispatchMode):
    """The most bytes that storages on the meta device have held at once. Libraries' workspaces are not seen."""

    def __init__(self) -> None:
        super().__init__()
        self.peak_bytes = self._bytes = 0
        self._alive: weakref.WeakSet[torch.UntypedStorage] = weakref.WeakSet()

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out = op(*args, **kwargs or {})
        self.note(op, [each for each in tree_leaves((args, out)) if isinstance(each, Tensor) and each.is_meta])
        return out

    def note(self, op: Any, tensors: list[Tensor]) -> None:
        """Is shown each op with its arguments and results on the meta device."""
        self.hold(*tensors)

    def hold(self, *tensors: Tensor) -> None:
        for storage in (tensor.untyped_storage() for tensor in tensors):
            if storage not in self._alive:
                self._alive.add(storage)
                self._grow(storage.nbytes())
                weakref.finalize(storage, self._grow, -storage.nbytes())

    def _grow(self, size: int) -> None:
        self._bytes += size
        self.peak_bytes = max(self.peak_bytes, self._bytes)


def tensor_bytes(task: Task, settings: Settings, path: str, recompute: bool) -> int:
    """What to book for a run's tensors. This raises for a model whose shapes depend on values."""
    with torch.random.fork_rng(devices=[]), using_path("triton" if "kernels" in path else "plain"), Peak() as peak:
        learner = Learner(task, settings, 0, "meta", recompute)
        if learner.optimiser:
            learner.step(1)
        if not learner.evaluates_on_host:
            learner.outputs(task.examples("all").keys)
        if learner.optimiser:
            learner.step(2)  # beside the operators and transposes that the first epoch has built
    weights = sum(tensor.nbytes for tensor in learner.state().values())
    return int(_MARGIN * peak.peak_bytes) + _COPIES_OF_WEIGHTS * weights
