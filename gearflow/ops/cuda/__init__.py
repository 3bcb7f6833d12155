"""The Triton kernels behind the ops. They take contiguous float32 tensors, and None for one that is left out.

No kernel uses atomics, and no grid depends on the card, so sums repeat bit for bit. Offsets are int64. Loops over a
length that is not a constant use `while`, since the interpreter of Triton 3.6 cannot run `for` over one.
"""
