"""Choices and defaults that the command line can read without loading torch."""

from typing import Any, Literal, TypeVar, get_args

Mode = Literal["mask", "overlay"]
Precision = Literal["auto", "float32", "bfloat16"]
DEFAULT_BATCH_SIZE = 8

Choice = TypeVar("Choice")


def check_choice(name: str, value: Choice, choices: Any) -> Choice:
    """Return ``value`` if the ``Literal`` type ``choices`` allows it.

    Without this, a misspelt option would silently select the last branch of an ``if``.
    """
    if value not in get_args(choices):
        allowed = ", ".join(map(repr, get_args(choices)))
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}")
    return value
