"""Finding out what a dataset's folder holds."""

from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from vsod.data.benchmarks import expected_tree
from vsod.data.layouts import FOLDER_NAMES, LAYOUTS, MASKS_ONLY_LAYOUTS, Layout, split_layouts
from vsod.data.listing import find_folder, list_videos
from vsod.data.splits import ALL, choose, select_videos, split_folders
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.media.pictures import holds_pictures, list_folders
from vsod.wording import count, some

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
        passed_over: Folders of pictures that stand among its videos, but fit no layout.
    """

    root: Path
    layout: Layout
    split: str
    videos: list[Video]
    passed_over: list[str]

    def __str__(self) -> str:
        frames = sum(len(video.frames) for video in self.videos if video.has_frames)
        found = [count(frames, "picture")]
        if not self.layout.is_stills:
            found = [count(len(self.videos), "video"), count(frames, "frame")]
        found.append(count(sum(len(video.masks) for video in self.videos), "label"))
        for kind in ("flow", "depth"):
            if files := sum(len(video.guides.get(kind, ())) for video in self.videos):
                found.append(count(files, f"{kind} file"))
        notes = [", ".join(found)]
        if not all(video.has_frames for video in self.videos):
            notes.append("frames are missing, so it can be scored but not trained on")
        if self.passed_over:
            notes.append(f"passed over: {some(self.passed_over)}")
        return f"{self.root} (layout: {self.layout.name}; split: {self.split}): {'; '.join(notes)}"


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
        if index := _Search(layouts, masks_only).look(root, split, _MOST_WRAPPERS):
            return index
    part = "" if split == ALL else f" for the split {split!r}"
    raise VsodError(
        f"{root} holds no frames with masks in a known layout{part}: {expected_tree(root)}"
    )


@dataclass
class _Search:
    layouts: tuple[Layout, ...]
    masks_only: bool

    def look(self, root: Path, split: str, depth: int) -> DatasetIndex | None:
        if splits := split_folders(root):
            parts = _chosen(splits, split, root)
            return _joined({part.name: self.look(part, ALL, depth) for part in parts}, root)
        masks = find_folder(root, FOLDER_NAMES["masks"])
        if masks and (splits := split_folders(masks)):  # As in images/train beside masks/train.
            names = [part.name for part in _chosen(splits, split, root)]
            has_frames = self.layouts[0].has_frames
            searches = {n: replace(self, layouts=split_layouts(n, has_frames)) for n in names}
            return _joined({n: search.here(root, ALL) for n, search in searches.items()}, root)
        children = list_folders(root)
        if len(children) != 1 or not depth:
            return self.here(root, split)
        # One folder of stills inside a wrapper would pass for a dataset of one video.
        inner = self.look(children[0], split, depth - 1) if self.layouts[0].has_frames else None
        if inner and inner.layout.is_stills:
            return inner
        return self.here(root, split) or inner or self.look(children[0], split, depth - 1)

    def here(self, root: Path, split: str) -> DatasetIndex | None:
        for layout in self.layouts:
            if listings := {listing.name: listing for listing in list_videos(root, layout)}:
                description, names = select_videos(root, listings, split)
                videos = [listings[name].paired(self.masks_only) for name in names]
                peers = list_folders(root) if layout.tree.startswith("{video}") else []
                others = [f.name for f in peers if f.name not in listings and holds_pictures(f)]
                return DatasetIndex(root, layout, description, videos, others)
        return None


def _chosen(splits: dict[str, list[Path]], split: str, root: Path) -> list[Path]:
    if split == ALL:
        return list(dict.fromkeys(folder for folders in splits.values() for folder in folders))
    _, folders = choose(splits, split, root)
    if len(folders) > 1:
        raise VsodError(f"{root} holds {some([f.name for f in folders])}: give one of them")
    return folders


def _joined(parts: dict[str, DatasetIndex | None], root: Path) -> DatasetIndex | None:
    found = {name: index for name, index in parts.items() if index}
    if len(found) <= 1:
        return next((replace(index, split=name) for name, index in found.items()), None)
    videos = [video for index in found.values() for video in index.videos]
    if len({video.name for video in videos}) < len(videos):
        videos = [
            replace(v, name=f"{n}/{v.name}") for n, index in found.items() for v in index.videos
        ]
    others = [name for index in found.values() for name in index.passed_over]
    return DatasetIndex(root, next(iter(found.values())).layout, ", ".join(found), videos, others)
