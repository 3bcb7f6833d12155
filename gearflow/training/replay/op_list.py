"""A recorder for the CPU that keeps to a CUDA graph's rules, so that replay can be checked without a GPU."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tag, Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from gearflow.training.replay.recorder import Recorder

_ATEN = torch.ops.aten
_MOVES = (Tensor.cpu, Tensor.numpy, Tensor.tolist, Tensor.__array__)
_INDEXED = (_ATEN.index.Tensor, _ATEN.index_put.default, _ATEN.index_put_.default)
_NEEDING_THE_HOST = {Tag.data_dependent_output, Tag.dynamic_output_shape, Tag.nondeterministic_seeded}


class _Call(NamedTuple):
    op: Any
    arguments: Any
    keywords: dict[str, Any]
    homes: list[tuple[int, Tensor]]
    """For each result that is new, its place among the results and its memory."""
    for_gradients: bool
    """Autograd was on. An LSTM then gives more results."""


class OpList(Recorder):
    """Every op that reaches PyTorch's dispatcher. It holds all their results, and does not see the CPU's kernels."""

    def __init__(self) -> None:
        self.calls: list[_Call] = []

    def record(self, work: Callable[[], None]) -> None:
        with _RefusingMoves(), _Listing(self.calls):
            work()

    def replay(self) -> None:
        for op, arguments, keywords, homes, for_gradients in self.calls:
            with torch.set_grad_enabled(for_gradients):
                results = tree_leaves(op(*arguments, **keywords))
            for place, home in homes:
                home.copy_(results[place])

    def close(self) -> None:
        self.calls.clear()


class _RefusingMoves(TorchFunctionMode):
    """On a CPU these never reach the dispatcher."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _MOVES:
            raise RuntimeError(f"`{func.__name__}` needs the host")
        return func(*args, **kwargs or {})


class _Listing(TorchDispatchMode):
    def __init__(self, calls: list[_Call]) -> None:
        super().__init__()
        self.calls = calls

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if _needs_the_host(func, args):
            raise RuntimeError(f"`{func}` needs the host")
        given = tree_map_only(Tensor, Tensor.detach, (args, kwargs))  # with the shapes that they have now
        out = func(*args, **kwargs)
        old = {_memory(tensor) for tensor in tree_leaves(given) if isinstance(tensor, Tensor)}
        results = ((place, each) for place, each in enumerate(tree_leaves(out)) if isinstance(each, Tensor))
        homes = [(place, result.detach()) for place, result in results if _memory(result) not in old]
        if homes or (func._schema.is_mutable and Tag.inplace_view not in func.tags):  # a view does no work
            self.calls.append(_Call(func, given[0], given[1], homes, torch.is_grad_enabled()))
        return out


def _needs_the_host(op: Any, arguments: Any) -> bool:
    """It reads a value, has a shape that depends on one, draws, or brings in a tensor made of Python's or NumPy's."""
    if op in _INDEXED:
        return any(index is not None and index.dtype is torch.bool for index in arguments[1])
    return op is _ATEN.lift_fresh.default or not _NEEDING_THE_HOST.isdisjoint(op.tags)


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
