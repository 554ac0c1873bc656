"""``vsod configs``."""

import argparse

from vsod.configs import CONFIGS


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "List the training configs that ship, or print one."
    parser.epilog = (
        "Run one with 'vsod fit --config NAME', or copy it with 'vsod configs NAME > my.yaml'."
    )
    parser.set_defaults(run=_run)
    parser.add_argument("name", nargs="?", choices=CONFIGS, metavar="NAME", help="what to print")


def _run(options: argparse.Namespace) -> None:
    if options.name:
        print(CONFIGS[options.name].read_text("utf-8"), end="")
        return
    for name, path in CONFIGS.items():
        summary = path.read_text("utf-8").partition("\n")[0].removeprefix("# ")
        print(f"{name:13} {summary}")
