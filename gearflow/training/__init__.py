"""The one training loop, and what is done with its weights."""
