"""``vsod segment``."""

import argparse
from typing import get_args

import vsod
from vsod.cli.common import add_model_arguments, positive, progress_bar
from vsod.options import CPU_BATCH_SIZE, DEFAULT_BACKGROUND, GPU_BATCH_SIZE, Format, Mode, Precision
from vsod.wording import count


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = (
        "Find the main object of a video, and write masks, a cut-out or a new video."
    )
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add(
        "source",
        metavar="INPUT",
        help="a video, a picture, a folder of frames, or a folder of those",
    )
    add(
        "-o",
        "--output",
        required=True,
        help=".mp4, .mov, .mkv or .webm; .png for one picture; or, with no suffix, a folder",
    )
    add_model_arguments(parser)
    add(
        "--mode",
        choices=get_args(Mode),
        default="mask",
        help="grey masks, the object tinted, the rest transparent, or the rest replaced "
        "(default: %(default)s)",
    )
    add(
        "--threshold",
        type=float,
        metavar="P",
        help="make the mask white above this probability, and else black",
    )
    add(
        "--background",
        metavar="WHAT",
        help=f"blur, a colour such as '#00ff00', or a picture (default: {DEFAULT_BACKGROUND})",
    )
    add(
        "--format",
        choices=get_args(Format),
        default="png",
        help="what an output folder gets: frames, or a video for each video (default: %(default)s)",
    )
    add(
        "--overwrite",
        action="store_true",
        help="replace what exists; a shorter video file also removes the old frames past its end",
    )

    add = parser.add_argument_group("for models that read depth or flow").add_argument
    add("--depth", metavar="PATH", help="a depth map, or a folder with one for each frame")
    add("--invert-depth", action="store_true", help="swap near and far")
    add(
        "--flow", metavar="PATH", help="a folder of .flo files or flow pictures (default: estimate)"
    )
    add("--raft-weights", metavar="FILE", help="a local copy of RAFT's weights")

    add = parser.add_argument_group("engine").add_argument
    add("--device", help="such as cpu or cuda:1 (default: a CUDA GPU if there is one)")
    add(
        "--precision",
        choices=get_args(Precision),
        default="auto",
        help="auto is bfloat16 where the hardware has it (default: %(default)s)",
    )
    add(
        "--batch-size",
        type=positive,
        metavar="N",
        help=f"frames per step (default: {CPU_BATCH_SIZE} on a CPU, {GPU_BATCH_SIZE} on a GPU)",
    )
    add(
        "--window",
        type=positive,
        metavar="N",
        help="segment N frames at a time, in separate windows; 4 reproduces the released DCFNet",
    )
    add(
        "--compile",
        action=argparse.BooleanOptionalAction,
        help="use torch.compile, which is slow to start (default: for long jobs on a GPU)",
    )
    add("--no-cuts", dest="detect_cuts", action="store_false", help="treat the video as one shot")


def _run(options: argparse.Namespace) -> None:
    settings = {name: value for name, value in vars(options).items() if name != "run"}
    with progress_bar() as progress:
        frames = vsod.segment(**settings, progress=progress).frames
    print(f"Wrote {count(frames, 'frame')} to {options.output}")
