"""The error that users can mend themselves."""


class InputError(Exception):
    """A bad spec, input file or flag. The message names the file, the place and the fix."""
