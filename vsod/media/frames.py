"""Sources of frames."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from vsod.arrays import Pixels
from vsod.media.pictures import read_picture

# The rate given to frames that have none of their own.
DEFAULT_RATE = Fraction(24)


class Frame(NamedTuple):
    """Upright uint8 RGB pixels, a name for their file, and when they show, in seconds."""

    pixels: Pixels
    name: str
    time: Fraction
    duration: Fraction


# Writes the grey or RGB pixels that were made from a frame.
Write = Callable[[Frame, Pixels], None]


def frame_name(index: int) -> str:
    """The name of a video's frame, which has none of its own."""
    return f"{index:05}"


@dataclass
class PictureSequence:
    """One picture, or the frames of one folder.

    Attributes:
        path: The picture or the folder.
        files: The frames, in order.
    """

    path: Path
    files: list[Path]

    @property
    def name(self) -> str:
        return self.path.resolve().name if self.path.is_dir() else self.path.stem

    @property
    def length(self) -> int:
        return len(self.files)

    def frames(self) -> Generator[Frame, None, None]:
        for index, file in enumerate(self.files):
            yield Frame(read_picture(file), file.stem, index / DEFAULT_RATE, 1 / DEFAULT_RATE)
