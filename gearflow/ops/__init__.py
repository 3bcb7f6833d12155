"""The tensor operations that models are made of.

Each has a plain PyTorch definition, which runs on any device and in any precision, and kernels for float32:
numba's on a CPU, and Triton's on a GPU.
"""
