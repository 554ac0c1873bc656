"""The errors that stand for a problem with a user's files or settings."""


class VsodError(Exception):
    """A problem with the caller's files or settings.

    The message is one line that names the cause and the remedy. The command line prints it
    without a traceback.
    """


class WriteError(VsodError):
    """An output could not be written, as when the disk is full."""
