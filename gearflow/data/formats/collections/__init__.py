"""Readers of many small graphs, each with a label."""
