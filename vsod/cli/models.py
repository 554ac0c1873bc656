"""``vsod models``."""

import argparse
import json

from vsod.zoo import DEFAULT_MODEL, DESCRIPTION_KEY, ZOO

_SCORES = {"S": "s_measure", "Max F": "max_f", "MAE": "mae"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "List the trained models that ship, with their scores and speed."
    parser.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> None:
    from rich import box, print
    from rich.table import Table
    from safetensors import safe_open

    table = Table("Name", "Network", *_SCORES, "Frames/s", "MB", box=box.SIMPLE_HEAD)
    table.caption = "Measured on DAVIS 2016 val. Speed is 854x480 video to masks on two CPU cores."
    for name, path in ZOO.items():
        with safe_open(path, framework="numpy") as file:
            description = json.loads(file.metadata()[DESCRIPTION_KEY])
        measured = description["provenance"]["measured"]
        table.add_row(
            name + " (default)" * (name == DEFAULT_MODEL),
            description["architecture"],
            *(f"{measured[key]:.3f}" for key in _SCORES.values()),
            f"{measured['frames_per_second']:g}",
            f"{path.stat().st_size / 1e6:.1f}",
        )
    print(table)
