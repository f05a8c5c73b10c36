"""Errors that are shown to the user as they are, without a traceback."""


class HexacueError(Exception):
    """A job could not be done. Commands exit with 1."""


class InputError(HexacueError, ValueError):
    """A file, flag or setting is unusable. The message names the cause and the cure. Commands exit with 2."""
