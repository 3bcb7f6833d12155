"""Reading the user's own graph: files become columns, and columns become labels, splits and features."""
