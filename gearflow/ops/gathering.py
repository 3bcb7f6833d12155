"""Adding up the gradients of a tensor that several ops read, inside their kernels.

Autograd would spend a pass over memory on each sum. An op that finds a `gatherer` behind its input instead `take`s
what the others have left there, adds its own share while it computes it, and `leave`s the sum.
"""

from typing import Any

import torch
from torch import Tensor
from torch._C import _current_graph_task_id

from gearflow.ops.dispatch import on_cpu
from gearflow.ops.dispatch.paths import kernels_for

_FEWEST_ENTRIES = 30_000  # with fewer, one more node in autograd's graph costs more than a sum


def gathering(x: Tensor) -> Tensor:
    """x, for ops to share. Ask autograd for the gradient of x, since that of the result lacks their shares."""
    worthwhile = x.requires_grad and torch.is_grad_enabled() and x.numel() >= _FEWEST_ENTRIES
    return _Gather.apply(x) if worthwhile and not gatherer(x) and kernels_for(x) is on_cpu else x


def gatherer(x: Tensor) -> Any:
    """Where the gradients of x are gathered, or None."""
    return x.grad_fn if hasattr(x.grad_fn, "gathered") else None


def take(place: Any) -> Tensor | None:
    """What this backward pass has left there. An earlier pass may have ended short of it."""
    return place.gathered.pop(_current_graph_task_id(), None) if place else None


def leave(place: Any, gradient: Tensor) -> Tensor | None:
    """What autograd has to carry: None, if the gradient could be left at the place."""
    if not place or _current_graph_task_id() in place.gathered:
        return gradient
    place.gathered[_current_graph_task_id()] = gradient
    return None


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        ctx.gathered = {}
        ctx.set_materialize_grads(False)
        return x.detach()

    @staticmethod
    def backward(ctx: Any, carried: Tensor | None) -> Tensor | None:
        left = take(ctx)
        if left is None or carried is None:
            return carried if left is None else left
        return left + carried
