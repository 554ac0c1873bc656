"""Time a video file to PNG masks, against the paper's DCFNet in the same run.

    python tests/benchmarks/segment_speed.py [VIDEO] [--peer MODULE:FUNCTION]

The reference networks get the easier job: random tensors in, nothing decoded or written.
"""

import argparse
import pkgutil
import statistics
import tempfile
import time
from fractions import Fraction
from itertools import cycle, islice
from pathlib import Path

import torch

import vsod
from vsod.media.frames import PictureSequence
from vsod.media.video_reader import VideoFile
from vsod.media.video_writer import video_writer
from vsod.models import DCFNet

SAMPLE = Path(__file__).parents[2] / "examples" / "cockatoo.mp4"
CLIP_LENGTH = 4


def loop_sample(path, length):
    """Write the 854x480 sample clip over and over, to a length that hides start-up."""
    with video_writer(path, PictureSequence(path, [])) as write:
        for index, frame in enumerate(islice(cycle(VideoFile(SAMPLE).frames()), length)):
            write(frame._replace(time=Fraction(index, 24)), frame.pixels)
    return path


def network_job(network):
    """One 4-frame clip at 448x448 in float32, as the authors run it."""
    clip = torch.rand(1, CLIP_LENGTH, 3, 448, 448)

    @torch.no_grad()
    def job():
        network(clip)
        return CLIP_LENGTH

    return job


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("video", nargs="?", type=Path, help="default: the sample clip, looped")
    parser.add_argument("--frames", type=int, default=600, help="length of the looped sample")
    parser.add_argument("--model", default="fast")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--peer",
        metavar="MODULE:FUNCTION",
        help="another implementation, as a function of a [1, 4, 3, 448, 448] clip; "
        "ratios are then against it",
    )
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        video = options.video or loop_sample(folder / "input.mp4", options.frames)
        frames = [frame.pixels for frame in islice(VideoFile(video).frames(), 200)]
        segmenter = vsod.Segmenter(options.model, device="cpu")

        def file_job(output, model=options.model, source=video, **settings):
            settings |= {"device": "cpu", "overwrite": True}
            return lambda: vsod.segment(source, folder / output, model, **settings).frames

        jobs = {"peer": network_job(pkgutil.resolve_name(options.peer))} if options.peer else {}
        jobs |= {
            "DCFNet() called plainly": network_job(DCFNet().eval()),
            "video to PNG masks": file_job("masks"),
            "video to PNG masks, float32": file_job("masks", precision="float32"),
            "video to overlay video": file_job("overlay.mp4", mode="overlay"),
            "video to blurred background": file_job("blurred.mp4", mode="background"),
            "video to WebM cut-out": file_job("cutout.webm", mode="cutout"),
            "video to ProRes cut-out": file_job("cutout.mov", mode="cutout"),
            "gtnet-small, video to masks": file_job("masks", "gtnet-small"),
            "accurate, sample clip to masks": file_job("masks", "accurate", SAMPLE),
            "Segmenter.stream": lambda: sum(1 for _ in segmenter.stream(frames)),
        }
        # Jobs take turns, so that a change in the machine's load touches all of them.
        rates = {name: [] for name in jobs}
        for _ in range(1 + options.rounds):
            for name, job in jobs.items():
                start = time.perf_counter()
                rates[name].append(job() / (time.perf_counter() - start))

    medians = {name: statistics.median(after_warmup) for name, (_, *after_warmup) in rates.items()}
    reference = next(iter(medians.values()))
    height, width = frames[0].shape[:2]
    print(f"{width}x{height}, {torch.get_num_threads()} threads, auto is {segmenter.dtype}")
    for name, rate in medians.items():
        print(f"{name:32} {rate:7.2f} frames/s {rate / reference:6.1f}x")


if __name__ == "__main__":
    main()
