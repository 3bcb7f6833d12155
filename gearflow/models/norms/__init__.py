"""Normalisations, one to a file. See `models.slots.Norm`."""
