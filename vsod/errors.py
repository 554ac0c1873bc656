"""The error that stands for a user's mistake."""


class VsodError(Exception):
    """A problem with the caller's files or settings.

    The message is one line that names the cause and the remedy. The command line prints it
    without a traceback.
    """
