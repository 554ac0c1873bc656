"""The depth or flow files that a user gives along with a video."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from vsod.errors import VsodError
from vsod.media.frames import PictureSequence
from vsod.media.geometry import Field
from vsod.media.pairing import FileFinder
from vsod.media.pictures import FLOW_SUFFIXES, list_pictures
from vsod.media.sources import Source
from vsod.models.guides import GuideKind, read_guide


def read_guides(
    path: Path, kind: GuideKind, invert_depth: bool, source: Source, names: Iterable[str]
) -> Iterator[Field | None]:
    """Yield the guide of each named frame, or ``None`` for the end of a video that has no flow.

    Args:
        path: A file for a lone picture, a folder of files, or a folder with one such per video.
        kind: What the files hold.
        invert_depth: Swap near and far.
        source: The video.
        names: Its frames' names, in order.
    """
    if not path.exists():
        raise VsodError(f"{path} does not exist: give a folder with each frame's {kind}")
    if path.is_file():
        if not isinstance(source, PictureSequence) or source.length > 1:
            raise VsodError(f"{path} is one file: give a folder with each frame's {kind}")
        yield from (read_guide(path, kind, invert_depth) for _ in names)
        return
    folder = path / source.name if (path / source.name).is_dir() else path
    finder = FileFinder(list_pictures(folder, FLOW_SUFFIXES))
    # Flow folders hold one file for each pair of frames, so the first or the last has none.
    may_lack, lacking = kind == "flow", None
    for index, name in enumerate(names):
        file = finder.find(name)
        if lacking or (file is None and not may_lack):
            raise VsodError(f"{folder} has no {kind} for the frame {lacking or name!r}: add a file")
        if file is None:
            may_lack, lacking = False, name if index else None
        yield None if file is None else read_guide(file, kind, invert_depth)
