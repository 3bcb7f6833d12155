"""Graph layers, one to a file. See `models.slots.Backbone`."""
