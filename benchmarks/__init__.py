"""Timing gearflow beside PyTorch Geometric. Run `python -m benchmarks --help`."""
