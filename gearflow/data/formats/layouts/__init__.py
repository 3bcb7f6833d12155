"""The ways in which a file lays out edges, labels and features."""
