"""What a model needs where an example is a whole graph, and a pass sees several side by side."""
