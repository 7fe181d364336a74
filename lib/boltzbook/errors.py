"""The one exception that means "the input is at fault, and the message says how to mend it"."""


class BoltzbookError(ValueError):
    """Bad data, settings or files. Commands print its message without a traceback."""
