"""Finding the file that belongs to a frame: by name or frame number, never by position."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from vsod.errors import VsodError

_ROLE_SUFFIX = re.compile(r"[-_. ](gt|mask|label|depth|flow|sal|pred)$")
_LAST_NUMBER = re.compile(r"([0-9]+)[^0-9]*$")


def name_key(name: str) -> str:
    """What two spellings of a name share, whatever their case and macOS's form of accents."""
    return unicodedata.normalize("NFC", name).casefold()


def stem_key(stem: str) -> str:
    """What a frame's name shares with those of its files, such as ``cat`` with ``cat_mask``."""
    return _ROLE_SUFFIX.sub("", name_key(stem))


def name_prefix(stem: str) -> str:
    """Return a name without the number at its end."""
    return re.sub(r"[-_ ]?[0-9]+$", "", stem)


def frame_number(stem: str) -> int | None:
    """Return the last number in a name.

    Examples:
        >>> frame_number("horse2_frame0015")
        15
    """
    found = _LAST_NUMBER.search(stem)
    return int(found[1]) if found else None


class FileFinder:
    """Look files up by the name of their frame.

    Args:
        files: Those of one video, or of unrelated pictures.
        by_number: Fall back on the frame number, which means something only within one video.
    """

    def __init__(self, files: Iterable[Path], by_number: bool = True) -> None:
        self._by_number = by_number
        self._files: dict[tuple[str, object], list[Path]] = defaultdict(list)
        for file in files:
            self._files["name", name_key(file.stem)].append(file)
            self._files["stem", stem_key(file.stem)].append(file)
            if by_number and (number := frame_number(file.stem)) is not None:
                self._files["number", number].append(file)

    def find(self, *stems: str) -> Path | None:
        """Return the file for a frame that goes by these names, if there is one."""
        for key in self._keys(stems):
            match self._files.get(key, []):
                case [file]:
                    return file
                case [first, second, *_]:
                    raise VsodError(
                        f"{first} and {second.name} both fit the frame {stems[0]!r}: "
                        "remove or rename one"
                    )
        return None

    def _keys(self, stems: tuple[str, ...]) -> Iterator[tuple[str, object]]:
        yield from (("name", name_key(stem)) for stem in stems)
        yield from (("stem", stem_key(stem)) for stem in stems)
        if self._by_number:
            for stem in stems:  # "0007_obj1" belongs to "0007", and not to frame 1.
                ends = [separator.start() for separator in re.finditer(r"[-_. ]", stem)]
                yield from (("name", name_key(stem[:end])) for end in reversed(ends))
            yield from (("number", frame_number(stem)) for stem in stems)
