"""The error that users are meant to read."""


class UserError(ValueError):
    """Bad input or settings. Stages and the command line print it as one line, with no traceback."""
