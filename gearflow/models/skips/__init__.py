"""Skip connections, one to a file. See `models.slots.Skip`."""
