"""From a video or picture file to a file of masks."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from os import PathLike
from pathlib import Path

import torch

from vsod.arrays import Pixels
from vsod.errors import VsodError
from vsod.inference.deployment import choose_device, repays_compiling
from vsod.inference.guide_files import GuideFiles
from vsod.inference.inputs import Guides
from vsod.inference.segmenter import Segmenter
from vsod.media.compositing import compositor
from vsod.media.frames import Frame
from vsod.media.jobs import Job, plan_jobs
from vsod.media.running import Result, run_jobs
from vsod.models import SaliencyNetwork, create_model
from vsod.options import Format, Mode, Precision, Progress, check_choice
from vsod.threads import cores_split_into_lanes, prefetch
from vsod.zoo import DEFAULT_MODEL


def segment(
    source: str | PathLike[str],
    output: str | PathLike[str],
    model: str | PathLike[str] | SaliencyNetwork = DEFAULT_MODEL,
    mode: Mode = "mask",
    overwrite: bool = False,
    *,
    threshold: float | None = None,
    background: str | PathLike[str] | None = None,
    format: Format = "png",
    depth: str | PathLike[str] | None = None,
    invert_depth: bool = False,
    flow: str | PathLike[str] | None = None,
    raft_weights: str | PathLike[str] | None = None,
    backbone_file: str | PathLike[str] | None = None,
    device: str | torch.device | None = None,
    precision: Precision = "auto",
    batch_size: int | None = None,
    window: int | None = None,
    detect_cuts: bool = True,
    compile: bool | None = None,
    progress: Progress | None = None,
) -> Result:
    """Do what ``vsod segment`` does. An output appears under its name only once it is complete.

    Args:
        source: A video, a picture, a folder of frames, or a folder of videos and frame folders.
        output: A video, a PNG file for one picture or, with no suffix, a folder of PNGs.
        model: See ``Segmenter``, as for ``raft_weights`` and the arguments from ``device`` to
            ``detect_cuts``.
        mode: ``"mask"`` writes grey masks, ``"overlay"`` tints the object, ``"cutout"`` makes the
            rest transparent, and ``"background"`` replaces it.
        overwrite: Replace an output that exists. The source itself is never replaced.
        threshold: Make the mask black and white at this probability, such as 0.5.
        background: ``"blur"``, which is the default, a colour such as ``"#00ff00"``, or a picture.
        format: What an output folder gets: a PNG for each frame, or a video for each video.
        depth: For an RGB-D network: a picture's depth map, a folder with one for each frame, or a
            folder with one such for each video.
        invert_depth: Swap near and far.
        flow: Likewise, ``.flo`` files or flow pictures to use instead of estimating flow.
        backbone_file: See ``vsod.create_model``.
        compile: See ``Segmenter``. The default compiles on a GPU, if the videos state 200,000
            frames or more.
        progress: Called after each frame with the video's name, the frames done and their total,
            which is ``None`` if the file does not state it.

    Returns:
        The outputs and their number of frames. A notebook shows it as a strip of pictures.

    Raises:
        VsodError: If a file is missing, unreadable or in the way. In a folder of videos, those
            that can be read are finished first.
    """
    compose = compositor(mode, background, threshold)
    given = {k: Path(p).expanduser() for k, p in {"depth": depth, "flow": flow}.items() if p}
    scenery = [Path(background).expanduser()] if background else []
    inputs = [*given.values(), *filter(Path.is_file, scenery)]
    suffix = f".{check_choice('format', format, Format)}"
    jobs = plan_jobs(source, output, overwrite, suffix, inputs, alpha=mode == "cutout")
    if not isinstance(model, SaliencyNetwork):
        model = create_model(model, backbone_file=backbone_file)
    if compile is None:
        compile = repays_compiling(choose_device(device), _lengths(jobs))
    segmenter = Segmenter(
        model,
        device,
        precision,
        batch_size,
        window,
        detect_cuts=detect_cuts,
        compile=compile,
        raft_weights=raft_weights,
    )
    kind = segmenter.network.guide
    if unread := given.keys() - {kind}:
        raise VsodError(f"this model reads no {min(unread)}: leave out --{min(unread)}")
    if kind == "depth" and not given:
        raise VsodError("this model reads depth: give --depth")
    if raft_weights and not (model.flow and model.flow.method == "raft"):
        raise VsodError("this model reads no RAFT flow: leave out --raft-weights")
    if invert_depth and kind != "depth":
        raise VsodError("this model reads no depth: leave out --invert-depth")
    files = GuideFiles(given[kind], kind, invert_depth, len(jobs) > 1) if kind and given else None

    def work(job: Job) -> Generator[None, None, None]:
        """Decode, segment and encode, each in a thread of its own."""
        guides_of = partial(files.read, job.source) if files else None
        frames = prefetch(job.source.frames(), segmenter.batch_size)
        results = prefetch(_with_masks(frames, guides_of, segmenter), segmenter.batch_size)
        with cores_split_into_lanes(), job.writer() as write, closing(results):
            for frame, mask in results:
                write(frame, compose(frame.pixels, mask))
                yield

    return run_jobs(jobs, work, progress)


def _lengths(jobs: Iterable[Job]) -> Iterator[int]:
    for job in jobs:
        with suppress(VsodError):  # An unreadable video is reported in its turn.
            yield job.source.length or 0


def _with_masks(
    frames: Iterator[Frame],
    guides_of: Callable[[Iterable[str]], Guides] | None,
    segmenter: Segmenter,
) -> Iterator[tuple[Frame, Pixels]]:
    # itertools.tee would hold dozens of frames that both sides have already used.
    waiting: deque[Frame] = deque()
    unguided: deque[str] = deque(maxlen=1)

    def pixels() -> Iterator[Pixels]:
        for frame in frames:
            waiting.append(frame)
            unguided.append(frame.name)
            yield frame.pixels

    def names() -> Iterator[str]:
        while unguided:  # The engine asks for a guide just after its frame.
            yield unguided.pop()

    masks = segmenter.stream(pixels(), guides_of(names()) if guides_of else None, threaded=True)
    return ((waiting.popleft(), mask) for mask in masks)
