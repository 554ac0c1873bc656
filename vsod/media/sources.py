"""Finding out which videos a path stands for."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from vsod.errors import VsodError
from vsod.media.frames import PictureSequence
from vsod.media.pictures import PICTURE_SUFFIXES, list_folder, list_pictures
from vsod.media.video_reader import VideoFile

Source = VideoFile | PictureSequence

# These pick the videos out of a folder. A file given by name may have any suffix.
VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg"}
    | {".mpg", ".mts", ".mxf", ".ogv", ".ts", ".webm", ".wmv"}
    | {".3g2", ".asf", ".dv", ".f4v", ".m2v", ".qt", ".rm", ".rmvb", ".vob", ".y4m"}
)


def find_sources(path: Path, output: Path | None = None) -> list[Source]:
    """Return the videos at a path: a video, a picture, a folder of frames, or a folder of those.

    ``output`` is passed over if it lies inside the folder.
    """
    if path.is_dir():
        return _search_folder(path, output)
    if not path.is_file():
        state = "is not a regular file" if path.exists() else "does not exist"
        raise VsodError(f"{path} {state}: give a local video, picture or folder of frames")
    if not path.stat().st_size:
        raise VsodError(f"{path} is empty: give a video, a picture or a folder of frames")
    is_picture = path.suffix.lower() in PICTURE_SUFFIXES
    return [PictureSequence(path, [path]) if is_picture else VideoFile(path)]


def _search_folder(folder: Path, output: Path | None) -> list[Source]:
    videos: list[Source] = []
    for entry in list_folder(folder):
        if output and entry.resolve() == output.resolve():
            continue
        if not entry.is_dir():
            videos += [VideoFile(entry)] if entry.suffix.lower() in VIDEO_SUFFIXES else []
        elif frames := list_pictures(entry):
            videos.append(_sequence(entry, frames))
    pictures = list_pictures(folder)
    # Many frames beside a few subfolders are a video with its masks or earlier results.
    if len(pictures) > len(videos) and not any(isinstance(v, VideoFile) for v in videos):
        return [_sequence(folder, pictures)]
    if pictures:
        raise VsodError(
            f"{folder} holds both pictures ({pictures[0].name}) and videos "
            f"({videos[0].path.name}): give one video, or move the pictures out"
        )
    if not videos:
        raise VsodError(f"{folder} holds no pictures or videos: give the folder that does")
    _refuse_namesakes(folder, (video.name for video in videos))
    return videos


def _sequence(folder: Path, frames: list[Path]) -> PictureSequence:
    _refuse_namesakes(folder, (frame.stem for frame in frames))
    return PictureSequence(folder, frames)


def _refuse_namesakes(folder: Path, names: Iterable[str]) -> None:
    [(name, count)] = Counter(names).most_common(1)
    if count > 1:
        raise VsodError(
            f"{folder} holds {count} inputs named {name!r}, whose results would collide: rename one"
        )
