"""Reading a folder by one layout: which files there are, and which frame each belongs to."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from vsod.data.layouts import FOLDER_NAMES, IGNORED_MASKS, Layout
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.media.pairing import FileFinder, name_key, name_prefix, stem_key
from vsod.media.pictures import (
    FLOW_SUFFIXES,
    PICTURE_SUFFIXES,
    holds_pictures,
    list_folders,
    list_pictures,
    natural_key,
    picture_size,
)

# Files by the name of the video's folder that they lie in, which is "" if they lie in none.
Folders = dict[str, list[Path]]


@dataclass
class Listing:
    """The files of one video, by kind, before they are paired."""

    name: str
    is_still: bool
    files: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def paired(self, masks_only: bool) -> Video:
        """Give every file its frame. One that has none is an error, and so is a lack of masks."""
        frames, masks = self.files["frames"], self.files["masks"]
        if not masks:
            stray = next(files[0] for files in self.files.values() if files)
            if self.is_still:
                raise VsodError(
                    f"{stray} has no mask: add one or, if this is a video with few labels, put "
                    "its pictures in a folder named frames"
                )
            raise VsodError(f"{stray.parent} has no mask: add one or move the video away")
        kinds = ["masks", "flow", "depth"]
        if masks_only and not frames:
            frames, kinds = _one_per_name(masks), ["masks"]
        elif len(frames) > 1:
            _require_one_size(frames)
        finder = FileFinder(frames)
        indices = {finder.find(frame.stem): index for index, frame in enumerate(frames)}

        def by_frame(files: list[Path]) -> dict[int, list[Path]]:
            found = defaultdict(list)
            for file in files:
                if (frame := finder.find(file.stem)) is None:
                    raise VsodError(f"{file} has no frame of its name or number: add or remove one")
                found[indices[frame]].append(file)
            return {index: _one_per_folder(found[index]) for index in sorted(found)}

        paired = {kind: by_frame(self.files[kind]) for kind in kinds if self.files[kind]}
        masks_by_frame = paired.pop("masks")
        guides = {kind: {i: paths[0] for i, paths in own.items()} for kind, own in paired.items()}
        return Video(self.name, frames, masks_by_frame, guides, self.is_still)


def list_videos(root: Path, layout: Layout) -> list[Listing]:
    """List each video's files, or nothing if the folder is not in this layout."""
    found: dict[str, Folders] = {}
    for kind in FOLDER_NAMES if layout.has_frames else ["masks"]:
        folders = _walk(root, layout.path_of(kind), layout.videos)
        listed = {video: _files(folder, kind, layout) for video, folder in folders.items()}
        found[kind] = {video: files for video, files in listed.items() if files}
        if kind in ("frames", "masks") and not found[kind]:
            return []
    owner_of = _owners(root, layout, found.get("frames", {}))
    videos: dict[str, Listing] = {}
    for kind, folders_files in found.items():
        for folder, files in folders_files.items():
            for file in files:
                name = owner_of(folder, file)
                listing = videos.setdefault(name_key(name), Listing(name, layout.is_stills))
                listing.files[kind].append(file)
    return list(videos.values())


def find_folder(parent: Path, names: str) -> Path | None:
    """Return the first subfolder that has one of these names, and pictures somewhere inside."""
    children = list_folders(parent)
    patterns = (re.compile(name, re.IGNORECASE) for name in names.split("|"))
    named = (child for pattern in patterns for child in children if pattern.fullmatch(child.name))
    return next(filter(holds_pictures, named), None)


def _owners(root: Path, layout: Layout, frames: Folders) -> Callable[[str, Path], str]:
    """Return a function that names a file's video, given the video's folder if it is in one."""
    by_frame = {
        name_key(frame.stem): frame.stem if layout.is_stills else video
        for video, files in frames.items()
        for frame in files
    }
    alone = root.resolve().name

    def owner_of(folder: str, file: Path) -> str:
        namesake = by_frame.get(name_key(file.stem)) or by_frame.get(stem_key(file.stem))
        if layout.is_stills:
            return namesake or file.stem
        if layout.pictures == "prefixed":
            return name_prefix(file.stem) or alone
        return folder or namesake or alone

    return owner_of


def _walk(root: Path, path: str, videos: str) -> dict[str, Path]:
    """Return the folders that fit a layout's path, by the name of their video if it has one."""
    found = {"": root}
    for step in path.split("/"):
        if step == "{video}":
            found = {f.name: f for folder in found.values() for f in list_folders(folder)}
            if not all(re.fullmatch(videos, name) for name in found):
                return {}
        elif step != ".":
            found = {
                video: f for video, folder in found.items() if (f := find_folder(folder, step))
            }
    return found


def _files(folder: Path, kind: str, layout: Layout) -> list[Path]:
    if kind != "masks":
        return list_pictures(folder, FLOW_SUFFIXES if kind == "flow" else PICTURE_SUFFIXES)
    files = list_pictures(folder)
    if not files and "{video}" in layout.path_of(kind):  # One numbered folder for each object.
        files = [f for d in list_folders(folder) if d.name.isdecimal() for f in list_pictures(d)]
    if not layout.has_frames and layout.masks is not None:
        # With no folder's name to go by, photographs would pass for masks.
        files = [file for file in files if file.suffix.lower() not in (".jpg", ".jpeg")]
    return [file for file in files if not re.search(IGNORED_MASKS, file.name)]


def _require_one_size(frames: list[Path]) -> None:
    if len({picture_size(frames[place]) for place in (0, len(frames) // 2, -1)}) > 1:
        raise VsodError(
            f"{frames[0].parent} is laid out as a video, but its pictures differ in size: "
            "give stills as one folder with images and masks inside"
        )


def _one_per_name(masks: list[Path]) -> list[Path]:
    first = {stem_key(mask.stem): mask for mask in reversed(masks)}
    return sorted(first.values(), key=natural_key)


def _one_per_folder(files: list[Path]) -> list[Path]:
    # FBMS may hold a frame's mask in both of its encodings.
    if {file.suffix for file in files} == {".pgm", ".ppm"}:
        files = [file for file in files if file.suffix == ".ppm"]
    if len({file.parent for file in files}) < len(files):
        raise VsodError(f"{files[0]} and {files[-1].name} fit one frame: remove or rename one")
    return files
