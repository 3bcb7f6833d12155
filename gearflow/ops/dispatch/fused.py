"""Joining kernels to autograd."""

from typing import Any

import torch

from gearflow.ops.cpu.tensors import readable


class _NothingSaved:
    """Stands in for autograd's context where no backward pass will come."""

    def _ignore(self, *_: Any) -> None:
        pass

    save_for_backward = mark_non_differentiable = set_materialize_grads = _ignore


class Fused(torch.autograd.Function):
    """A subclass gives `forward` and `gradients`, and is called through `run`.

    The last argument is the `Kernels` to call. The backward pass calls the same ones, whatever the path is by then.

    On small graphs the calls around a kernel cost a third as much as the kernel, so this makes as few as it can.
    """

    boxed_grads_call = True
    """Where PyTorch knows this, it hands over the gradients in a list, so one can be freed once a ReLU has gated it."""

    @classmethod
    def run(cls, *arguments: Any) -> Any:
        if torch.is_grad_enabled():
            # `Function.apply` only prepares for torch.func, under which no kernel runs.
            return super(torch.autograd.Function, cls).apply(*arguments)  # type: ignore[misc]
        return cls.forward(_NothingSaved(), *arguments)

    @staticmethod
    def gradients(ctx: Any, gradient: Any) -> Any:
        raise NotImplementedError

    @classmethod
    def backward(cls, ctx: Any, *arrived: Any) -> Any:
        box = arrived[0] if type(arrived[0]) is list else list(arrived)
        if torch.is_grad_enabled():
            raise RuntimeError("gearflow's kernels give first-order gradients only. For higher ones use float64.")
        if box[0] is None:
            return (None,) * len(ctx.needs_input_grad)
        return cls.gradients(ctx, readable(box.pop(0) if box[0].layout is torch.strided else box[0].to_dense()))
