"""The ``vsod`` command."""

from vsod.cli.main import main

__all__ = ["main"]
