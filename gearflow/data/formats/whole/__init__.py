"""Files that hold a whole graph."""
