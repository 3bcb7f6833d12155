"""The recorder for a CPU: a flat list of calls. It keeps to a CUDA graph's rules, and so checks them without a GPU."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
import torch
from torch import Tag, Tensor
from torch._C import DisableTorchFunction, _DisableTorchDispatch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from gearflow.ops.buffers import new_floats, noting_buffers
from gearflow.ops.cpu.arguments import Mask
from gearflow.ops.cpu.launch import Kernel, launching_through
from gearflow.training.replay.recorder import Recorder

_ATEN = torch.ops.aten
_MOVES = {Tensor.cpu, Tensor.numpy, Tensor.tolist, Tensor.__array__}
_INDEXED = {_ATEN.index.Tensor, _ATEN.index_put.default, _ATEN.index_put_.default}
_BLANK = {_ATEN.empty.memory_format, _ATEN.new_empty.default, _ATEN.empty_like.default}
_NEEDING_THE_HOST = {Tag.data_dependent_output, Tag.dynamic_output_shape, Tag.nondeterministic_seeded}
_LARGEST_HELD = 2**14  # bytes


class OpList(Recorder):
    """Every launch of a CPU kernel, and every op that reaches PyTorch's dispatcher.

    Large results lie in the run's buffers, which take turns as they did in the recording. So a replay needs no more
    memory than the work itself, and overwrites any buffer that was free then.
    """

    def __init__(self) -> None:
        self.calls: list[Callable[[], object]] = []
        self._buffers: dict[int, np.ndarray] = {}
        self._held: list[Tensor] = []

    def record(self, work: Callable[[], None]) -> None:
        with noting_buffers(self._buffers), launching_through(self._launch), _RefusingMoves(), _Listing(self._call):
            work()

    def replay(self) -> None:
        for call in self.calls:
            call()

    def close(self) -> None:
        self.calls, self._buffers, self._held = [], {}, []

    def _launch(self, kernel: Kernel, rows: int, width: int, arguments: tuple[Any, ...]) -> None:
        with DisableTorchFunction(), _DisableTorchDispatch():
            calls = kernel.calls(rows, width, tuple(map(self._bare, arguments)))
        self.calls += calls
        try:
            for call in calls:
                call()
        except OverflowError as error:
            raise RuntimeError("a sum that overflows needs the host") from error

    def _bare(self, argument: Any) -> Any:
        """As a kernel reads it fastest: a tensor by its address, and a key through NumPy."""
        if isinstance(argument, Mask) and isinstance(argument.key, Tensor):
            return Mask(argument.key.numpy(), *argument[1:])  # type: ignore[arg-type]
        if not isinstance(argument, Tensor):
            return argument
        if _memory(argument) not in self._buffers:
            self._held.append(argument.detach())
        return argument.data_ptr()

    def _call(self, op: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if _needs_the_host(op, arguments):
            raise RuntimeError(f"`{op}` needs the host")
        given, named = self._lasting(arguments), {name: self._lasting(each) for name, each in keywords.items()}
        out = op(*arguments, **keywords)
        if op._schema.is_mutable:
            if Tag.inplace_view not in op.tags:
                self.calls.append(partial(op._op, *given, **named))
            return out
        old = {_memory(each) for each in arguments if isinstance(each, Tensor)}
        results = _listed(out)
        new = [k for k, each in enumerate(results) if isinstance(each, Tensor) and _memory(each) not in old]
        for k in new:
            results[k] = _in_buffer(results[k])
        homes = {k: self._lasting(results[k]) for k in new}
        if homes and (direct := _with_out(op)):
            self.calls.append(partial(direct._op, *given, **named, **{direct._schema.arguments[-1].name: homes[0]}))
        elif homes and op not in _BLANK:
            self.calls.append(partial(_copy_results, partial(op, *given, **named), homes, torch.is_grad_enabled()))
        return type(out)(results) if isinstance(out, list | tuple) else results[0]

    def _lasting(self, value: Any) -> Any:
        """With its tensors in the shapes that they have now, and without their hold on a buffer."""
        if isinstance(value, list | tuple):
            return [self._lasting(each) for each in value]
        if not isinstance(value, Tensor):
            return value
        buffer = self._buffers.get(_memory(value))
        return value.detach() if buffer is None else _laid_over(torch.from_numpy(buffer), value)


class _RefusingMoves(TorchFunctionMode):
    """On a CPU these never reach the dispatcher."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in _MOVES:
            raise RuntimeError(f"`{func.__name__}` needs the host")
        return func(*args, **kwargs) if kwargs else func(*args)


class _Listing(TorchDispatchMode):
    def __init__(self, call: Callable[..., Any]) -> None:
        super().__init__()
        self._call = call

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Else PyTorch would import its compiler, which takes a second."""
        return False

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        with DisableTorchFunction():
            if func.is_view and func is not _ATEN.lift_fresh.default:  # a view does no work
                return func(*args, **kwargs or {})
            return self._call(func, args, kwargs or {})


def _needs_the_host(op: Any, arguments: Any) -> bool:
    """It reads a value, has a shape that depends on one, draws, or brings in a tensor made of Python's or NumPy's."""
    if op in _INDEXED:
        return any(index is not None and index.dtype is torch.bool for index in arguments[1])
    return op is _ATEN.lift_fresh.default or not _NEEDING_THE_HOST.isdisjoint(op.tags)


@cache
def _with_out(op: Any) -> Any:
    """The form of an op that writes its one result into a last argument, or None."""

    def described(arguments: Any) -> list[tuple[str, str]]:
        return [(argument.name, str(argument.type)) for argument in arguments]

    if [str(each.type) for each in op._schema.returns] != ["Tensor"]:
        return None
    for form in (getattr(op.overloadpacket, name) for name in op.overloadpacket.overloads()):
        taken = form._schema.arguments
        if taken and taken[-1].is_out and described(taken[:-1]) == described(op._schema.arguments):
            return None if Tag.generated in form.tags else form  # a generated one only copies
    return None


def _copy_results(call: Callable[[], Any], homes: dict[int, Tensor], for_gradients: bool) -> None:
    with torch.set_grad_enabled(for_gradients):  # an LSTM then gives more results
        results = _listed(call())
    for place, home in homes.items():
        home.copy_(results[place])


def _listed(out: Any) -> list[Any]:
    return list(out) if isinstance(out, list | tuple) else [out]


def _in_buffer(tensor: Tensor) -> Tensor:
    size = tensor.untyped_storage().nbytes()
    if size <= _LARGEST_HELD or not tensor.is_cpu:
        return tensor
    return _laid_over(new_floats(-(-size // 4)), tensor).copy_(tensor)


def _laid_over(memory: Tensor, like: Tensor) -> Tensor:
    return like.new_empty(0).set_(memory.untyped_storage(), like.storage_offset(), like.shape, like.stride())


def _memory(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()
