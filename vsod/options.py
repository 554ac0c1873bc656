"""Choices, defaults and checks of arguments. Importing this does not load torch."""

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from typing import Any, Literal, TypeVar, get_args

from vsod.errors import VsodError

Mode = Literal["mask", "overlay", "cutout", "background"]
Format = Literal["png", "mp4", "mov", "mkv", "webm"]
Precision = Literal["auto", "float32", "bfloat16"]
Measure = Literal["s", "f", "e", "mae", "weighted_f", "davis"]
FlowEncoding = Literal["colors", "vectors"]
FlowMethod = Literal["dis", "raft"]
# A CPU gains nothing from more, and every waiting frame takes memory.
CPU_BATCH_SIZE, GPU_BATCH_SIZE = 4, 8
DEFAULT_BACKGROUND = "blur"

# Called after each frame with the video's name, its frames done, and their number if known.
Progress = Callable[[str, int, int | None], None]

Choice = TypeVar("Choice")
Settings = TypeVar("Settings")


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


def changed(settings: Settings, changes: Mapping[str, Any] | Settings | None) -> Settings:
    """Return a dataclass with the named fields changed, in nested ones too, or its replacement."""
    if not isinstance(changes, Mapping):
        return settings if changes is None else changes
    fields = vars(settings)
    if unknown := changes.keys() - fields.keys():
        raise VsodError(f"there is no setting {min(unknown)!r}: choose from {', '.join(fields)}")
    merged = {
        name: changed(fields[name], value) if is_dataclass(fields[name]) else value
        for name, value in changes.items()
    }
    return type(settings)(**fields | merged)
