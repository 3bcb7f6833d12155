"""The tensor operations that models are made of.

Each has a plain PyTorch definition, which runs on any device and in any precision, and CPU kernels for float32.
"""
