"""The task whose examples are pairs of nodes, which an edge joins or not."""
