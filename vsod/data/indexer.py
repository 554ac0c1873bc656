"""Finding out what a dataset's folder holds."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from vsod.data.benchmarks import expected_tree
from vsod.data.layouts import LAYOUTS, MASKS_ONLY_LAYOUTS, Layout
from vsod.data.listing import Listing, list_videos
from vsod.data.splits import ALL, choose, select_videos, split_folders
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.media.pictures import list_folders
from vsod.wording import count

# Archives unpack into a folder or two of their own.
_MOST_WRAPPERS = 3


@dataclass
class DatasetIndex:
    """One split of a dataset. Printing it reports what was found.

    Attributes:
        root: The folder that holds it.
        layout: How its files are arranged.
        split: Which split it is, and by whose list.
        videos: Its videos, or its stills as videos of one frame.
    """

    root: Path
    layout: Layout
    split: str
    videos: list[Video]

    def __str__(self) -> str:
        frames = sum(len(video.frames) for video in self.videos if video.has_frames)
        stills = self.layout.pictures == "stills"
        found = [] if stills else [count(len(self.videos), "video")]
        found += [count(frames, "picture" if stills else "frame")] * bool(frames)
        found.append(count(sum(len(video.masks) for video in self.videos), "label"))
        for kind in ("flow", "depth"):
            if files := sum(len(video.guides.get(kind, ())) for video in self.videos):
                found.append(count(files, f"{kind} file"))
        return f"{self.root} (layout: {self.layout.name}; split: {self.split}): {', '.join(found)}"


def index_dataset(
    root: str | PathLike[str], split: str = ALL, masks_only: bool = False
) -> DatasetIndex:
    """Recognise a dataset's layout, and pair the files of one split.

    Args:
        root: The dataset's folder, in any layout of ``docs/datasets.md``.
        split: ``"train"``, ``"val"``, ``"test"``, ``"all"``, or the name of a list or folder.
            ``"val"`` and ``"test"`` stand in for each other. Without splits, all is taken.
        masks_only: Also accept masks without their frames, which is enough for scoring.

    Raises:
        VsodError: If no layout fits, or a file cannot be paired.
    """
    root = Path(root).expanduser()
    if not root.is_dir():
        state = "is not a folder" if root.exists() else "does not exist"
        raise VsodError(f"{root} {state}: {expected_tree(root)}")
    for layouts in (LAYOUTS, MASKS_ONLY_LAYOUTS) if masks_only else (LAYOUTS,):
        if found := _search(root, split, layouts, _MOST_WRAPPERS):
            videos = [listing.paired(found.layout, masks_only) for listing in found.listings]
            return DatasetIndex(found.root, found.layout, found.split, videos)
    raise VsodError(f"{root} holds no frames with masks in a known layout: {expected_tree(root)}")


class _Found(NamedTuple):
    root: Path
    layout: Layout
    split: str
    listings: list[Listing]


def _search(root: Path, split: str, layouts: tuple[Layout, ...], depth: int) -> _Found | None:
    if splits := split_folders(root, split):
        if split == ALL:
            raise VsodError(f"{root} has a folder for each split: choose from {', '.join(splits)}")
        _, folder = choose(splits, split, root)
        found = _search(folder, ALL, layouts, depth)
        return found and found._replace(split=folder.name)
    children = list_folders(root)
    # An archive unpacked into a folder of its own name would pass for a dataset of one video.
    for layout in layouts if [child.name for child in children] != [root.name] else ():
        if listings := {listing.name: listing for listing in list_videos(root, layout)}:
            description, names = select_videos(root, listings, split)
            return _Found(root, layout, description, [listings[name] for name in names])
    return _search(children[0], split, layouts, depth - 1) if depth and len(children) == 1 else None
