"""``vsod dataset``."""

import argparse

from vsod.errors import VsodError


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "Report a dataset's layout, and the videos, frames and labels in it."
    parser.set_defaults(run=_run)
    parser.add_argument("root", metavar="DATASET", help="the dataset's folder")
    parser.add_argument("--split", metavar="NAME", help="default: what training and scoring take")


def _run(options: argparse.Namespace) -> None:
    from vsod.data import index_dataset
    from vsod.data.splits import NoSuchSplitError

    reports: dict[str, None] = {}
    faults: list[VsodError] = []
    for split in [options.split] if options.split else ["train", "val", "test"]:
        try:
            reports[str(index_dataset(options.root, split, masks_only=True))] = None
        except VsodError as error:
            faults.append(error)
    for report in reports:
        print(report)
    for fault in faults:
        if not (reports and isinstance(fault, NoSuchSplitError)):
            raise fault
