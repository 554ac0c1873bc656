"""``vsod score``."""

import argparse
from pathlib import Path
from typing import get_args

from vsod.cli.common import progress_bar
from vsod.errors import VsodError
from vsod.options import Measure

_PICTURE_SUFFIXES = (".png", ".jpg", ".pdf", ".svg")
# Each picture, and the measure that it is drawn from.
_PICTURES: dict[str, Measure] = {"curves": "f", "worst": "s"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "Score folders of predicted maps, by default with the papers' protocol."
    parser.set_defaults(run=_run, format="table")
    add = parser.add_argument
    add("predictions", nargs="+", metavar="PREDICTIONS", help="a folder of maps for each method")
    add("dataset", metavar="DATASET", help="the dataset's folder; its masks are enough")
    add("--split", default="test", metavar="NAME", help="default: test, or else val, or else all")
    add(
        "--measures",
        type=_measures,
        default=get_args(Measure),
        metavar="LIST",
        help=f"some of {','.join(get_args(Measure))} (default: all)",
    )

    add("--flicker", action="store_true", help="also measure flicker, which needs the frames")

    add = parser.add_argument_group("other protocols").add_argument
    add(
        "--keep-ends",
        action="store_true",
        help="score each video's first and last labelled frame too",
    )
    add("--pool-frames", action="store_true", help="count each frame once, and not each video")

    group = parser.add_argument_group("output")
    formats = group.add_mutually_exclusive_group()
    for name, title in {"json": "JSON", "csv": "CSV", "latex": "LaTeX"}.items():
        formats.add_argument(
            f"--{name}", dest="format", action="store_const", const=name, help=f"print {title}"
        )
    add = group.add_argument
    add("--per-video", action="store_true", help="add a row for each video")
    add("--curves", type=Path, metavar="FILE", help="draw the precision-recall and F curves")
    add("--worst", type=Path, metavar="FILE", help="draw the first method's worst frames")
    add("--overwrite", action="store_true", help="replace those pictures if they exist")


def _measures(text: str) -> list[str]:
    measures = text.split(",")
    if unknown := set(measures) - set(get_args(Measure)):
        raise argparse.ArgumentTypeError(f"there is no measure {min(unknown)!r}")
    return measures


def _run(options: argparse.Namespace) -> None:
    from vsod.data import index_dataset

    pictures = {name: path for name in _PICTURES if (path := getattr(options, name))}
    for path in pictures.values():
        _check_picture(path, options)
    dataset = index_dataset(options.dataset, options.split, masks_only=True)

    from vsod.evaluation import Protocol, score, tables

    if pictures:
        from vsod.evaluation import figures
    measures = [*options.measures, *(_PICTURES[name] for name in pictures)]
    protocol = Protocol(options.keep_ends, options.pool_frames)
    with progress_bar() as progress:
        reports = [
            score(folder, dataset, options.split, measures, protocol, options.flicker, progress)
            for folder in options.predictions
        ]
    if len({report.method for report in reports}) < len(reports):  # As in A/DAVIS and B/DAVIS.
        for report, folder in zip(reports, options.predictions, strict=True):
            report.method = folder
    print(getattr(tables, f"as_{options.format}")(reports, options.per_video))
    for name, path in pictures.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        (figures.plot_curves if name == "curves" else figures.contact_sheet)(reports).savefig(path)


def _check_picture(path: Path, options: argparse.Namespace) -> None:
    if path.suffix.lower() not in _PICTURE_SUFFIXES:
        raise VsodError(f"cannot draw {path}: end its name in {', '.join(_PICTURE_SUFFIXES)}")
    if options.curves == options.worst:
        raise VsodError(f"both pictures would be {path}: give each its own name")
    for folder in (*options.predictions, options.dataset):
        if path.resolve().is_relative_to(Path(folder).expanduser().resolve()):
            raise VsodError(f"{path} lies inside the input {folder}: choose another place")
    if path.exists() and not options.overwrite:
        raise VsodError(f"{path} exists: choose another name, or pass --overwrite")
