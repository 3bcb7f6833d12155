"""Recording an epoch once, and replaying it."""
