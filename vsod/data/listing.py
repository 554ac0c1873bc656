"""Reading a folder by one layout: which files there are, and which frame each belongs to."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from vsod.data.layouts import FOLDER_NAMES, Layout
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.media.pairing import FileFinder, name_key, stem_key
from vsod.media.pictures import (
    FLOW_SUFFIXES,
    PICTURE_SUFFIXES,
    list_folders,
    list_pictures,
    natural_key,
)

_NUMBER_AT_END = re.compile(r"[-_ ]?[0-9]+$")


@dataclass
class Listing:
    """The files of one video, by kind, before they are paired."""

    name: str
    files: dict[str, list[Path]] = field(default_factory=lambda: defaultdict(list))

    def paired(self, layout: Layout, masks_only: bool) -> Video:
        """Give every file its frame. One that has none is an error, and so is a lack of masks."""
        masks = self.files["masks"]
        frames = self.files["frames"] or (_one_per_name(masks) if masks_only else [])
        stills = layout.pictures == "stills"
        if not masks:
            stray = next(files[0] for files in self.files.values() if files)
            unlabelled = stray if stills else stray.parent
            hint = "; a video's frames belong in a folder named frames" * stills
            raise VsodError(f"{unlabelled} has no mask: add one or remove it{hint}")
        finder = FileFinder(frames)
        indices = {finder.find(frame.stem): index for index, frame in enumerate(frames)}

        def by_frame(files: list[Path]) -> dict[int, list[Path]]:
            found = defaultdict(list)
            for file in files:
                if (frame := finder.find(file.stem)) is None:
                    raise VsodError(f"{file} has no frame of its name or number: add or remove one")
                found[indices[frame]].append(file)
            return {index: _one_per_folder(found[index]) for index in sorted(found)}

        guides = {
            kind: {index: paths[0] for index, paths in by_frame(self.files[kind]).items()}
            for kind in ("flow", "depth")
            if self.files[kind] and self.files["frames"]
        }
        return Video(self.name, frames, by_frame(masks), guides, stills, layout.mask_reader)


def list_videos(root: Path, layout: Layout) -> list[Listing]:
    """List each video's files, or nothing if the folder is not in this layout."""
    required = ("masks", *layout.needs, *(("frames",) if layout.frames != "" else ()))
    found: dict[str, dict[str, list[Path]]] = {}
    for kind in dict.fromkeys([*required, *FOLDER_NAMES]):
        folders = _walk(root, layout.path_of(kind), layout.videos)
        listed = {video: _files(folder, kind, layout) for video, folder in folders.items()}
        found[kind] = {video: files for video, files in listed.items() if files}
        if kind in required and not found[kind]:
            return []

    # For masks pooled apart from their videos' folders, the owner is the frame of the same name.
    owners = {stem_key(f.stem): video for video, fs in found["frames"].items() for f in fs}
    is_pooled = "" not in found["frames"] and layout.frames != ""
    videos: dict[str, Listing] = {}
    for kind, folders_files in found.items():
        for folder, files in folders_files.items():
            for file in files:
                if layout.pictures == "stills":
                    name, key = file.stem, stem_key(file.stem)
                else:
                    name = folder or (owners.get(stem_key(file.stem)) if is_pooled else None) or ""
                    if layout.pictures == "prefixed":
                        name = _NUMBER_AT_END.sub("", file.stem)
                    key = name_key(name := name or root.resolve().name)
                videos.setdefault(key, Listing(name)).files[kind].append(file)
    return list(videos.values())


def _walk(root: Path, path: str, videos: str) -> dict[str, Path]:
    """Return the folders that fit a layout's path, by the name of their video if it has one."""
    found = {"": root} if path else {}
    for step in path.split("/"):
        if step == "{video}":
            found = {f.name: f for folder in found.values() for f in list_folders(folder)}
            if not all(re.fullmatch(videos, name) for name in found):
                return {}
        elif step != ".":
            found = {video: f for video, folder in found.items() if (f := _child(folder, step))}
    return found


def _child(folder: Path, names: str) -> Path | None:
    children = list_folders(folder)
    patterns = (re.compile(name, re.IGNORECASE) for name in names.split("|"))
    return next((c for pattern in patterns for c in children if pattern.fullmatch(c.name)), None)


def _files(folder: Path, kind: str, layout: Layout) -> list[Path]:
    if kind != "masks":
        return list_pictures(folder, FLOW_SUFFIXES if kind == "flow" else PICTURE_SUFFIXES)
    files = list_pictures(folder)
    if not files and "{video}" in layout.path_of(kind):  # One numbered folder for each object.
        files = [f for d in list_folders(folder) if d.name.isdecimal() for f in list_pictures(d)]
    if layout.frames == "" and layout.masks is not None:
        # With no folder's name to go by, photographs would pass for masks.
        files = [file for file in files if file.suffix.lower() not in (".jpg", ".jpeg")]
    return [f for f in files if not (layout.ignored and re.search(layout.ignored, f.name))]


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
