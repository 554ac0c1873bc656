"""Choices, defaults and checks of arguments. Importing this does not load torch."""

from collections.abc import Callable
from typing import Any, Literal, TypeVar, get_args

Mode = Literal["mask", "overlay"]
Precision = Literal["auto", "float32", "bfloat16"]
Measure = Literal["s", "f", "e", "mae", "weighted_f", "davis"]
FlowEncoding = Literal["colors", "vectors"]
FlowMethod = Literal["dis", "raft"]
DEFAULT_BATCH_SIZE = 8

# Called after each frame with the video's name, its frames done, and their number if known.
Progress = Callable[[str, int, int | None], None]

Choice = TypeVar("Choice")


def check_choice(name: str, value: Choice, choices: Any) -> Choice:
    """Return ``value`` if the ``Literal`` type ``choices`` allows it.

    Without this, a misspelt option would silently select the last branch of an ``if``.
    """
    if value not in get_args(choices):
        allowed = ", ".join(map(repr, get_args(choices)))
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
    return value


def require_positive(**counts: int | None) -> None:
    """Refuse a count below 1. ``None`` stands for a default."""
    for name, count in counts.items():
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
