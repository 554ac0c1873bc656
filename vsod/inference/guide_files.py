"""The depth or flow files that a user gives along with a video."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from vsod.arrays import Field
from vsod.errors import VsodError
from vsod.media.frames import PictureSequence
from vsod.media.pairing import FileFinder, name_prefix
from vsod.media.pictures import FLOW_SUFFIXES, list_pictures
from vsod.media.sources import Source
from vsod.models.guides import GuideKind, read_guide


@dataclass
class GuideFiles:
    """Where the guides are.

    Attributes:
        path: A file for a lone picture, a folder of files, or a folder with one such per video.
        kind: What the files hold.
        invert_depth: Swap near and far.
        several_videos: Then each must have a folder of its own.
    """

    path: Path
    kind: GuideKind
    invert_depth: bool
    several_videos: bool

    def read(self, source: Source, names: Iterable[str]) -> Iterator[Field | None]:
        """Yield the guide of each named frame, or ``None`` for an end that has no flow file."""
        for file in self._find(source, names):
            yield None if file is None else read_guide(file, self.kind, self.invert_depth)

    def _find(self, source: Source, names: Iterable[str]) -> Iterator[Path | None]:
        frames = source.files if isinstance(source, PictureSequence) else []
        if self.path.is_file() and len(frames) == 1 and not self.several_videos:
            yield from (self.path for _ in names)
            return
        own = self.path / source.name
        folder = own if own.is_dir() or self.several_videos else self.path
        if not folder.is_dir():
            state = "is one file" if folder.exists() else "does not exist"
            raise VsodError(f"{folder} {state}: give a folder with each frame's {self.kind}")
        files = list_pictures(folder, FLOW_SUFFIXES)
        is_one_series = len({name_prefix(frame.stem) for frame in frames}) <= 1
        finder, found, gaps = FileFinder(files, by_number=is_one_series), 0, {}
        for index, name in enumerate(names):
            if file := finder.find(name):
                found += 1
            else:
                gaps[index] = name
            # Flow folders hold a file for each pair of frames, so the first or the last has none.
            if gaps and not (self.kind == "flow" and gaps.keys() in ({0}, {index})):
                raise VsodError(f"{folder} has no {self.kind} for the frame {gaps[max(gaps)]!r}")
            yield file
        if gaps and found < len(files):
            raise VsodError(f"the files in {folder} are numbered otherwise than the frames")
