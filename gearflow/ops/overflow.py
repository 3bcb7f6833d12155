"""Sums of squares of numbers near 1e20, which float32 cannot hold although the results that follow from them fit.

A CPU kernel raises OverflowError on a sum above `cpu.rows.LARGEST_SQUARES`. Its op then takes the plain definition,
which first divides by `excess`. A GPU kernel cannot raise, so it divides as well, or sums in float64.
"""

import torch
from torch import Tensor


def excess(x: Tensor, dim: int | tuple[int, ...]) -> Tensor:
    """A divisor that leaves the squares of x, and their gradients, far inside its type's range. It is mostly just 1."""
    limit = torch.finfo(x.dtype).max ** 0.25
    return x.detach().abs().amax(dim, keepdim=True).div(limit).clamp_min(1)
