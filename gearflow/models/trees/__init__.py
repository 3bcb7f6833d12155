"""Gradient-boosted trees: the columns that they split on, their growth, and their plain form."""
