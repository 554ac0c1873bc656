"""Phrases for messages."""

from collections.abc import Sequence

_MOST_LISTED = 5


def count(number: int, noun: str) -> str:
    """Put a number before a noun.

    Examples:
        >>> count(1, "frame"), count(1336, "frame")
        ('1 frame', '1,336 frames')
    """
    return f"{number:,} {noun}{'s' * (number != 1)}"


def some(names: Sequence[object]) -> str:
    """List the first few names, and say how many more there are."""
    rest = len(names) - _MOST_LISTED
    return ", ".join(map(str, names[:_MOST_LISTED])) + f" and {rest:,} more" * (rest > 0)
