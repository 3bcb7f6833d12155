"""Training on a part of the examples at a time."""
