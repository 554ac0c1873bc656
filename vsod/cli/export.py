"""``vsod export``."""

import argparse

from vsod.cli.common import add_model_arguments, positive


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = "Write a network as ONNX, with a free batch size, and check the file."
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="FILE", help="the .onnx file")
    add_model_arguments(parser)
    add(
        "--size",
        type=positive,
        nargs=2,
        metavar=("HEIGHT", "WIDTH"),
        help="of the frames (default: the network's input size)",
    )
    add(
        "--clip-length",
        type=positive,
        metavar="N",
        help="frames per clip (default: 4, or 1 if the network sees no other frames)",
    )
    add("--overwrite", action="store_true", help="replace the file if it exists")


def _run(options: argparse.Namespace) -> None:
    from vsod.inference.export import export_onnx
    from vsod.models import create_model

    network = create_model(options.model, backbone_file=options.backbone_file)
    difference = export_onnx(
        options.output, network, options.size, options.clip_length, options.overwrite
    )
    print(f"Wrote {options.output}; its logits are within {difference:.1g} of PyTorch's")
