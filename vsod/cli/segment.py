"""``vsod segment``."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import get_args

import vsod
from vsod.options import DEFAULT_BATCH_SIZE, Mode, Precision
from vsod.zoo import DEFAULT_MODEL


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "Find the main object of a video, and write its masks or an overlay."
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
        help=".mp4, .mov or .mkv; .png for one picture; or, with no suffix, a folder of PNGs",
    )
    add(
        "--model",
        default=DEFAULT_MODEL,
        metavar="NAME_OR_PATH",
        help=f"{', '.join(vsod.list_models())}, or a weights file (default: %(default)s)",
    )
    add(
        "--mode",
        choices=get_args(Mode),
        default="mask",
        help="grey masks, or the frames with the object tinted (default: %(default)s)",
    )
    add(
        "--overwrite",
        action="store_true",
        help="replace an output file, or all the frames of an earlier video in an output folder",
    )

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
        type=_count,
        default=DEFAULT_BATCH_SIZE,
        metavar="N",
        help="frames per step of the network (default: %(default)s)",
    )
    add(
        "--window",
        type=_count,
        metavar="N",
        help="segment separate windows of N frames; 4 reproduces the released DCFNet",
    )


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def _run(options: argparse.Namespace) -> None:
    from rich import progress
    from rich.console import Console

    settings = {name: value for name, value in vars(options).items() if name != "run"}
    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task("loading", total=None)

    def advance(video: str, done: int, total: int | None) -> None:
        bar.update(task, description=video, completed=done, total=total)

    with bar if sys.stderr.isatty() else nullcontext(), _termination_as_interrupt():
        frames = vsod.segment(**settings, progress=advance)
    print(f"Wrote {frames} frame{'s' * (frames != 1)} to {options.output}")


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let ``kill`` and a closed terminal remove the partial output, as Ctrl-C does."""
    stops = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
    stops = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]  # Not under nohup.
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
