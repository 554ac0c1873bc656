"""What the subcommands share: some arguments, and the progress bar."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from vsod.options import Progress
from vsod.zoo import DEFAULT_MODEL, list_models


def positive(text: str) -> int:
    """Parse an argument that counts something."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments that choose trained weights."""
    add = parser.add_argument
    add(
        "--model",
        default=DEFAULT_MODEL,
        metavar="NAME_OR_PATH",
        help=f"{', '.join(list_models())}, or a weights file (default: %(default)s)",
    )
    add(
        "--backbone-file",
        metavar="FILE",
        help="a local copy of the backbone that the model accurate downloads",
    )


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Show progress on a terminal, and let ``kill`` clean up after the work as Ctrl-C does."""
    from rich import progress
    from rich.console import Console

    bar = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
    )
    task = bar.add_task("loading", total=None)

    def advance(name: str, done: int, total: int | None) -> None:
        bar.update(task, description=name, completed=done, total=total)

    with bar if sys.stderr.isatty() else nullcontext(), _termination_as_interrupt():
        yield advance


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    stops = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
    stops = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]  # Not under nohup.
    for stop in stops:
        signal.signal(stop, signal.default_int_handler)
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
