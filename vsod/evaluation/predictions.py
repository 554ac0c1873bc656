"""Finding a method's map for each scored frame."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from vsod.arrays import Pixels
from vsod.data import Video
from vsod.errors import VsodError
from vsod.media.masks import read_map
from vsod.media.pairing import FileFinder, frame_number, name_key
from vsod.media.pictures import list_folders, list_pictures
from vsod.wording import count, some

# Results are often packed as <method>/<dataset>/<video>.
_DEEPEST = 3


class Prediction(NamedTuple):
    """The map for one frame of a video."""

    video: Video
    frame: int
    path: Path
    holds_labels: bool = False

    def read(self) -> Pixels:
        return read_map(self.path, self.holds_labels)


def find_predictions(root: Path, videos: Sequence[Video], keep_ends: bool) -> list[Prediction]:
    """Return a map for every scored frame, in order, or say which are missing."""
    if not root.is_dir():
        raise VsodError(f"{root} is not a folder: give the one that holds the predicted maps")
    folders = defaultdict(list)
    for folder in _subfolders(root, _DEEPEST):
        folders[name_key(folder.name)].append(folder)
    pooled = _pooled_maps(root)
    # Numbers, and names that several videos use, mean nothing among the maps of all videos.
    by_name = FileFinder(pooled if _names_are_unique(videos) else [], by_number=False)

    predictions, missing = [], []
    for video in videos:
        own = [] if video.is_still else folders[name_key(video.name)]
        finder = by_name
        if own or (len(videos) == 1 and not video.is_still):
            maps = list_pictures(_nearest(own)) if own else list_pictures(root)
            _refuse_shifted_numbers(maps, video)
            finder = FileFinder(maps)
        for index in video.scored(keep_ends):
            stem = video.masks[index][0].stem
            if path := finder.find(video.frames[index].stem, stem):
                predictions.append(Prediction(video, index, path))
            else:
                missing.append(stem if video.is_still else f"{video.name}/{stem}")
    if missing:
        raise VsodError(
            f"{root} has no map for {count(len(missing), 'scored frame')}: {some(missing)}; "
            "add them, or choose the --split that was predicted"
        )
    return predictions


def _subfolders(folder: Path, depth: int) -> Iterator[Path]:
    for child in list_folders(folder) if depth else []:
        yield child
        yield from _subfolders(child, depth - 1)


def _pooled_maps(root: Path) -> list[Path]:
    maps, children = list_pictures(root), list_folders(root)
    return list_pictures(children[0]) if not maps and len(children) == 1 else maps


def _names_are_unique(videos: Sequence[Video]) -> bool:
    names = [name_key(files[0].stem) for video in videos for files in video.masks.values()]
    return len(set(names)) == len(names)


def _nearest(folders: list[Path]) -> Path:
    first, *others = sorted(filter(list_pictures, folders), key=lambda f: len(f.parts)) or folders
    if others and len(others[0].parts) == len(first.parts):
        raise VsodError(f"both {first} and {others[0]} could hold the maps: give one's parent")
    return first


def _refuse_shifted_numbers(maps: list[Path], video: Video) -> None:
    """With the end frames unscored, maps that are numbered one off would otherwise pass."""
    ours, theirs = (
        sorted(n for file in files if (n := frame_number(file.stem)) is not None)
        for files in (maps, video.frames)
    )
    shifts = {our - their for our, their in zip(ours, theirs, strict=False)}
    is_shifted = len(ours) == len(theirs) and len(shifts) == 1 and shifts != {0}
    has_every_frame = len(theirs) > 2 and theirs[-1] - theirs[0] == len(theirs) - 1
    if is_shifted or (has_every_frame and ours[:1] == [0] and theirs[0] > 0):
        raise VsodError(
            f"the maps in {maps[0].parent} are numbered from {ours[0]} but the frames of "
            f"{video.name} from {theirs[0]}: name each map after its frame"
        )
