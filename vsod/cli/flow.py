"""``vsod flow``."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from vsod.cli.common import positive, progress_bar
from vsod.errors import VsodError
from vsod.options import FlowMethod
from vsod.wording import count

if TYPE_CHECKING:
    from vsod.flow import FlowSettings


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the subcommand's arguments."""
    parser.description = (
        "Estimate optical flow: a dataset's, into the cache that training reads, "
        "or with -o any video's, into files."
    )
    parser.set_defaults(run=_run)
    add = parser.add_argument
    add("source", metavar="INPUT", help="a dataset or, with -o, anything that vsod segment takes")
    add("--model", metavar="NAME_OR_PATH", help="take the method and size from these weights")
    add("--method", choices=get_args(FlowMethod), help="dis needs no weights (default: dis)")
    add("--size", type=positive, metavar="N", help="the side to estimate at (default: 352)")
    add("--raft-weights", metavar="FILE", help="a local copy of RAFT's weights")
    add("--device", help="where RAFT runs (default: a CUDA GPU if there is one)")
    add(
        "--cache",
        metavar="FOLDER",
        help="where flow is kept (default: vsod/flow in your cache folder; with -o, nowhere)",
    )

    add = parser.add_argument_group("into the cache").add_argument
    add("--split", default="all", metavar="NAME", help="the videos to take (default: %(default)s)")

    add = parser.add_argument_group("into files").add_argument
    add("-o", "--output", metavar="FOLDER", help="write one file per frame here")
    add(
        "--format",
        choices=("flo", "png"),
        default="flo",
        help="Middlebury vectors, or coloured pictures (default: %(default)s)",
    )
    add("--overwrite", action="store_true", help="replace files that exist")


def _run(options: argparse.Namespace) -> None:
    from vsod.data import index_dataset
    from vsod.data.guides import fill_flow_cache
    from vsod.flow import FlowCache, FlowEstimator
    from vsod.flow.export import export_flow
    from vsod.inference.deployment import choose_device

    to_files = options.output is not None
    if not to_files and (options.format != "flo" or options.overwrite):
        raise VsodError("--format and --overwrite are for flow files: give their folder with -o")
    if to_files and options.split != "all":
        raise VsodError("--split is for filling the cache: leave out either it or -o")
    settings = _settings(options)
    if options.raft_weights and settings.method != "raft":
        raise VsodError("--raft-weights is for RAFT: add --method raft")
    cache = FlowCache(options.cache) if options.cache or not to_files else None
    estimator = FlowEstimator(settings, cache, options.raft_weights, choose_device(options.device))
    with progress_bar() as progress:
        if to_files:
            suffix = f".{options.format}"
            frames = export_flow(
                options.source, options.output, estimator, suffix, options.overwrite, progress
            )
        else:
            try:
                videos = index_dataset(options.source, options.split).videos
            except VsodError as error:
                raise VsodError(f"{error}; for flow files of any video, give -o") from error
            frames = fill_flow_cache(videos, estimator, progress)
    place = options.output if to_files or cache is None else cache.folder
    print(f"The flow of {count(frames, 'frame')} is in {place}")


def _settings(options: argparse.Namespace) -> "FlowSettings":
    from vsod.flow import FlowSettings
    from vsod.models.factory import untrained_like

    settings = untrained_like(options.model).flow if options.model else FlowSettings()
    if settings is None:
        raise VsodError(f"{options.model} reads no flow: leave out --model, or give a GTNet")
    given = {name: getattr(options, name) for name in ("method", "size")}
    try:
        return replace(settings, **{name: value for name, value in given.items() if value})
    except ValueError as error:
        raise VsodError(str(error)) from error
