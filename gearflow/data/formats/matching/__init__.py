"""Telling which node the cells of another file mean."""
