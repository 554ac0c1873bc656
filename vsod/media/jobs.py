"""Pairing each video with its output, which appears whole or not at all."""

import itertools
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from vsod.errors import VsodError, WriteError
from vsod.media.encodings import video_suffixes
from vsod.media.frames import PictureSequence, Write, frame_name
from vsod.media.pictures import write_png
from vsod.media.sources import Source, find_sources
from vsod.media.video_reader import VideoFile
from vsod.media.video_writer import video_writer


@dataclass
class Job:
    """One video, and the file or folder that its results go to."""

    source: Source
    output: Path
    to_folder: bool
    suffix: str = ".png"  # Of the files in a folder.

    def existing_files(self) -> list[Path]:
        """Return the files that have the names of this job's results."""
        if not self.to_folder:
            files = [self.output]
        elif isinstance(self.source, PictureSequence):
            files = [self.output / f"{file.stem}{self.suffix}" for file in self.source.files]
        else:
            numbered = (p for p in self.output.glob(f"*{self.suffix}") if p.stem.isdecimal())
            files = [p for p in numbered if p.stem == frame_name(int(p.stem))]
        return [file for file in files if file.exists()]

    @contextmanager
    def writer(self) -> Iterator[Write]:
        """Write each frame's result in the output's format."""
        with self.staged() as folder:
            if self.to_folder:
                yield lambda frame, pixels: write_png(folder / f"{frame.name}.png", pixels)
            elif self.output.suffix.lower() == ".png":
                yield lambda _, pixels: write_png(folder / self.output.name, pixels)
            else:
                with video_writer(folder / self.output.name, self.source) as write:
                    yield write

    @contextmanager
    def staged(self) -> Iterator[Path]:
        """Give a hidden folder on the output's disk, and move its files out on success."""
        destination = self.output if self.to_folder else self.output.parent
        nearest = next(p for p in (destination, *destination.parents) if p.exists())
        try:
            with TemporaryDirectory(prefix=".vsod-partial-", dir=nearest) as name:
                yield Path(name)
                self._publish(list(Path(name).iterdir()), destination)
        except OSError as error:
            raise WriteError(
                f"cannot write {self.output} ({error.strerror or error}): choose another place"
            ) from error

    def _publish(self, files: list[Path], destination: Path) -> None:
        destination.mkdir(parents=True, exist_ok=True)
        for file in files:
            target = destination / file.name
            if target.exists():
                shutil.copymode(target, file)
            file.replace(target)
        if self.to_folder and isinstance(self.source, VideoFile):
            # The tail of a longer, earlier result would pass for frames of this video.
            tail = (
                destination / f"{frame_name(n)}{self.suffix}" for n in itertools.count(len(files))
            )
            for file in itertools.takewhile(Path.exists, tail):
                file.unlink()


def plan_jobs(
    source: str | os.PathLike[str],
    output: str | os.PathLike[str],
    overwrite: bool,
    suffix: str = ".png",
    other_inputs: Sequence[Path] = (),
    alpha: bool = False,
) -> list[Job]:
    """Find the videos at ``source``, and refuse an output that is unsuitable or would lose data.

    Args:
        source: See ``vsod.segment``, as for ``output`` and ``overwrite``.
        suffix: Of the files in an output folder: one for each frame or, if a video's, each video.
        other_inputs: More files and folders that must not be replaced.
        alpha: Whether the results have transparency.
    """
    ends_in_slash = os.fspath(output).endswith(("/", os.sep))
    source, output = Path(source).expanduser(), Path(output).expanduser()
    videos = find_sources(source, output)
    to_folder = ends_in_slash or output.is_dir() or not output.suffix
    as_videos = suffix in video_suffixes(alpha=False)
    if as_videos and not to_folder and output.suffix.lower() != suffix:
        raise VsodError(f"{output} is not a {suffix} file: leave out --format")
    if as_videos and to_folder:
        jobs = [Job(video, output / f"{video.name}{suffix}", to_folder=False) for video in videos]
    elif videos[0].path == source:
        jobs = [Job(videos[0], output, to_folder, suffix)]
    elif to_folder:
        jobs = [Job(video, output / video.name, to_folder, suffix) for video in videos]
    else:
        raise VsodError(f"{source} is a folder of videos: give an output folder, not {output}")
    for job in jobs:
        _check_format(job, alpha)
        _check_safety(job, overwrite, other_inputs)
    return jobs


def _check_format(job: Job, alpha: bool) -> None:
    if job.to_folder:
        if job.output.is_file():
            raise VsodError(f"{job.output} is a file, not a folder: choose another output")
        return
    is_picture = isinstance(job.source, PictureSequence) and job.source.length == 1
    suffix, suffixes = job.output.suffix.lower(), (".png",) * is_picture + video_suffixes(alpha)
    if suffix not in suffixes:
        fault = f"cannot write {job.source.path.name} as {suffix}"
        if suffix in video_suffixes(alpha=False):
            fault = f"{suffix} has no transparency"
        raise VsodError(f"{fault}: use {', '.join(suffixes)}, or no suffix for a folder of PNGs")


def _check_safety(job: Job, overwrite: bool, other_inputs: Sequence[Path]) -> None:
    replaced = job.existing_files()
    inputs = [job.source.path, *job.source.files, *other_inputs]
    inputs += [folder / job.source.name for folder in other_inputs]
    identities = {_identity(path) for path in inputs if path.exists()}
    if any(path.exists() and _identity(path) in identities for path in (job.output, *replaced)):
        raise VsodError(f"writing to {job.output} would replace the input: choose another output")
    if replaced and not overwrite:
        others = f", as do {len(replaced) - 1} more frames" if len(replaced) > 1 else ""
        raise VsodError(
            f"{min(replaced)} exists{others}: choose another output, or pass --overwrite"
        )


def _identity(path: Path) -> tuple[int, int]:
    """What links and other spellings of one file have in common."""
    status = path.stat()
    return status.st_dev, status.st_ino
