"""Doing a list of jobs, and saying how far they got."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from vsod.errors import VsodError, WriteError
from vsod.media.frames import PictureSequence
from vsod.media.jobs import Job
from vsod.media.pictures import natural_key
from vsod.media.preview import Preview
from vsod.options import Progress
from vsod.wording import count


@dataclass(frozen=True)
class Result:
    """What was written. A notebook shows the first output as a strip of pictures.

    Attributes:
        outputs: A file or folder for each video.
        frames: How many frames they hold in all.
    """

    outputs: list[Path]
    frames: int
    _first: Job = field(repr=False)

    def preview(self) -> Preview:
        """Return the start of the first output, small. Its ``video()`` plays in a notebook."""
        files = sorted(self._first.existing_files(), key=natural_key)
        return Preview(PictureSequence(files[0], files) if self._first.to_folder else files[0])

    def _repr_png_(self) -> bytes:
        return self.preview()._repr_png_()


def run_jobs(
    jobs: Sequence[Job],
    work: Callable[[Job], Generator[None, None, None]],
    progress: Progress | None,
) -> Result:
    """Do every job whose input can be read, and then report the others.

    ``work`` yields once for each frame.
    """
    written = 0
    failures: list[str] = []
    for number, job in enumerate(jobs):
        done = 0
        try:
            with closing(work(job)) as frames:
                for done, _ in enumerate(frames, start=1):
                    if progress:
                        progress(job.source.name, done, job.source.length)
            written += done
        except (KeyboardInterrupt, WriteError) as error:
            position = (
                f"after {count(done, 'frame')} of {job.source.name}, whose output was not kept"
            )
            if len(jobs) > 1:
                position += f"; {number - len(failures)} of {len(jobs)} videos are done"
            if isinstance(error, WriteError):  # The next video would fill the disk too.
                raise VsodError("; ".join([f"{error}; stopped {position}", *failures])) from error
            error.add_note(position)
            raise
        except VsodError as error:
            if len(jobs) == 1:
                raise
            failures.append(str(error))
    if failures:
        raise VsodError(f"{len(failures)} of {len(jobs)} videos failed: {'; '.join(failures)}")
    return Result([job.output for job in jobs], written, jobs[0])
