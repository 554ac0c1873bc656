"""Writing the flow of videos as files."""

from collections.abc import Generator
from os import PathLike

from vsod.flow.estimator import FlowEstimator, pair_up
from vsod.flow.files import write_flow
from vsod.flow.vectors import resize_flow
from vsod.media.jobs import Job, plan_jobs
from vsod.media.running import run_jobs
from vsod.options import Progress


def export_flow(
    source: str | PathLike[str],
    output: str | PathLike[str],
    estimator: FlowEstimator,
    suffix: str = ".flo",
    overwrite: bool = False,
    progress: Progress | None = None,
) -> int:
    """Write one ``.flo`` file or ``.png`` picture per frame, at its size, and return how many.

    The other arguments are those of ``vsod.segment``, and ``output`` is always a folder.
    """

    def write(job: Job) -> Generator[None, None, None]:
        frames = job.source.frames()
        shrunk = ((estimator.shrink(f.pixels), f.name, f.pixels.shape[:2]) for f in frames)
        with job.staged() as folder:
            for pair in pair_up(shrunk):
                _, name, size = pair.frame
                flow = estimator.estimate(pair.map(lambda item: item[0]))
                write_flow(folder / f"{name}{suffix}", resize_flow(flow, size))
                yield

    return run_jobs(plan_jobs(source, f"{output}/", overwrite, suffix), write, progress).frames
