"""Which tensors the kernels take, and making their memory hold what PyTorch says that they hold."""

import torch
from torch import Tensor, nn
from torch._C import _are_functorch_transforms_active, _is_tracing
from torch.autograd import forward_ad


def has_kernels(x: Tensor, *others: Tensor | None, device: torch.device | None = None) -> bool:
    """Whether kernels can take these tensors, which must all be on the CPU, or on `device` if that is given.

    A subclass may have no memory of its own. torch.func, forward-mode autograd and tracing must see each operation.
    """
    for tensor in (x, *others):
        if tensor is not None and not (
            type(tensor) in _ORDINARY
            and tensor.dtype is _FLOAT
            and (tensor.is_cpu if device is None else tensor.device == device)
            and tensor.layout is _STRIDED
        ):
            return False
    return x.numel() > 0 and not (_are_functorch_transforms_active() or forward_ad._current_level >= 0 or _is_tracing())


_ORDINARY, _FLOAT, _STRIDED = (Tensor, nn.Parameter), torch.float32, torch.strided


def readable(tensor: Tensor) -> Tensor:
    """`tensor` with its values in memory, in order. PyTorch may only note that one is negated, or all zero."""
    if tensor.is_neg() or not (tensor.data_ptr() or tensor.is_meta):
        tensor = tensor.clone()
    return tensor.contiguous()


def checked(tensor: Tensor, *shape: int) -> Tensor:
    """`readable`, for a tensor whose shape follows from others. A kernel would read past the end of a smaller one."""
    if tensor.shape != shape:
        raise ValueError(f"expected a tensor of shape {shape}, but got one of shape {tuple(tensor.shape)}")
    return readable(tensor)
