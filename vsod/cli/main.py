"""Choosing a subcommand and showing errors. Heavy imports wait until a subcommand needs them."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

import vsod
from vsod.cli import configs, dataset, export, flow, models, score, segment
from vsod.errors import VsodError

TRAINING_COMMANDS = {
    "fit": "train a network: vsod fit --config NAME_OR_PATH",
    "validate": "score a network on a config's validation videos",
    "test": "score a network on a config's test videos",
    "predict": "write a network's masks for a config's test videos",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command with the given arguments, or the process's own, and return its status."""
    words = sys.argv[1:] if arguments is None else list(arguments)
    try:
        if words and words[0] in TRAINING_COMMANDS:
            from vsod.cli import training

            training.run(words)
        else:
            options = _parser().parse_args(words)
            options.run(options)
    except (VsodError, OSError) as error:
        print("vsod: error:", *str(error).splitlines(), file=sys.stderr)
        return 1
    except KeyboardInterrupt as interrupt:
        print("vsod: interrupted", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        return 130
    return 0


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"vsod: error: {message}; see '{self.prog} --help'\n")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="vsod", description=vsod.__doc__)
    parser.add_argument("--version", action="version", version=f"vsod {vsod.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    segment.configure(commands.add_parser("segment", help="turn a video into masks or a cut-out"))
    score.configure(commands.add_parser("score", help="score folders of maps against a dataset"))
    models.configure(commands.add_parser("models", help="list the trained models"))
    export.configure(commands.add_parser("export", help="write a network as ONNX"))
    flow.configure(commands.add_parser("flow", help="estimate optical flow ahead of training"))
    dataset.configure(commands.add_parser("dataset", help="report what a dataset's folder holds"))
    configs.configure(
        commands.add_parser("configs", help="list the training configs, or print one")
    )
    for name, summary in TRAINING_COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser
