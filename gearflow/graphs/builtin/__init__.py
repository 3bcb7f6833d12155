"""The graphs that gearflow knows by name. Each module has `read(name, files) -> Graph`."""
