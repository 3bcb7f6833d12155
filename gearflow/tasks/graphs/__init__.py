"""The task whose examples are the graphs of a collection."""
