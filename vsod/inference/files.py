"""From a video or picture file to a file of masks."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from os import PathLike

import torch

from vsod.errors import VsodError
from vsod.inference.segmenter import Segmenter
from vsod.inference.threads import cores_split_into_lanes, prefetch
from vsod.media.compositing import overlay
from vsod.media.frames import Frame
from vsod.media.jobs import Job, plan_jobs
from vsod.media.pictures import Pixels
from vsod.models import SaliencyNetwork
from vsod.options import DEFAULT_BATCH_SIZE, Mode, Precision, check_choice
from vsod.zoo import DEFAULT_MODEL

# Called after each frame with the video's name, its frames done, and their number if known.
Progress = Callable[[str, int, int | None], None]


def segment(
    source: str | PathLike[str],
    output: str | PathLike[str],
    model: str | PathLike[str] | SaliencyNetwork = DEFAULT_MODEL,
    mode: Mode = "mask",
    overwrite: bool = False,
    *,
    device: str | torch.device | None = None,
    precision: Precision = "auto",
    batch_size: int = DEFAULT_BATCH_SIZE,
    window: int | None = None,
    progress: Progress | None = None,
) -> int:
    """Do what ``vsod segment`` does. An output appears under its name only once it is complete.

    Args:
        source: A video, a picture, a folder of frames, or a folder of videos and frame folders.
        output: A video, a PNG file for one picture or, with no suffix, a folder of PNGs.
        model: See :class:`Segmenter`, as for ``device``, ``precision``, ``batch_size``, ``window``.
        mode: ``"mask"`` writes grey masks; ``"overlay"`` tints the object in the frames.
        overwrite: Replace an output that exists. The source itself is never replaced.
        progress: Called after each frame with the video's name, the frames done and their total,
            which is ``None`` if the file does not state it.

    Returns:
        The number of frames written.

    Raises:
        VsodError: If a file is missing, unreadable or in the way. In a folder of videos, those
            that can be read are finished first.
    """
    check_choice("mode", mode, Mode)
    jobs = plan_jobs(source, output, overwrite)
    segmenter = Segmenter(model, device, precision, batch_size, window)
    written, failures = 0, []
    for job in jobs:
        try:
            written += _run(job, segmenter, mode, progress)
        except VsodError as error:
            if len(jobs) == 1:
                raise
            failures.append(str(error))
    if failures:
        raise VsodError(f"{len(failures)} of {len(jobs)} videos failed: {'; '.join(failures)}")
    return written


def _run(job: Job, segmenter: Segmenter, mode: Mode, progress: Progress | None) -> int:
    """Decode, segment and encode, each in a thread of its own."""
    depth, done = segmenter.batch_size, 0
    frames = prefetch(job.source.frames(), depth)
    results = prefetch(_with_masks(frames, segmenter), depth)
    with cores_split_into_lanes(), job.writer() as write, closing(results):
        for done, (frame, mask) in enumerate(results, start=1):
            write(frame, overlay(frame.pixels, mask) if mode == "overlay" else mask)
            if progress:
                progress(job.source.name, done, job.source.length)
    return done


def _with_masks(frames: Iterator[Frame], segmenter: Segmenter) -> Iterator[tuple[Frame, Pixels]]:
    # itertools.tee would hold dozens of frames that both sides have already used.
    waiting: deque[Frame] = deque()

    def pixels() -> Iterator[Pixels]:
        for frame in frames:
            waiting.append(frame)
            yield frame.pixels

    masks = segmenter.stream(pixels(), threaded=True)
    return ((waiting.popleft(), mask) for mask in masks)
