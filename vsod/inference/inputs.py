"""From a video's arrays to the tensors that a network takes, frame by frame."""

from collections.abc import Iterable, Iterator
from itertools import repeat

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vsod.errors import VsodError
from vsod.flow import FlowEstimator
from vsod.flow.estimator import pair_up
from vsod.media.geometry import Field
from vsod.media.pictures import Pixels
from vsod.models import SaliencyNetwork
from vsod.models.guides import guide_picture

Guides = Iterable[Field | None]
GuidedFrame = tuple[Pixels, Field | None]


def checked_frames(frames: Iterable[Pixels], guides: Guides | None) -> Iterator[GuidedFrame]:
    """Yield each frame as an array, with the guide that was given for it, if any."""
    given = zip(frames, repeat(None) if guides is None else guides, strict=guides is not None)
    for frame, guide in given:
        frame = np.asarray(frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise ValueError(
                f"a frame must be uint8 RGB, [H, W, 3], not {frame.dtype} {list(frame.shape)}"
            )
        yield frame, guide


def network_inputs(
    network: SaliencyNetwork, given: Iterable[GuidedFrame], estimator: FlowEstimator | None
) -> Iterator[list[Tensor]]:
    """Yield each frame of a shot as uint8 ``[1, 3, side, side]``, with its guide if one is read."""
    side = network.input_size
    if network.guide is None:
        yield from ([_shrink(frame, side)] for frame, _ in given)
        return
    if estimator is None:
        for frame, depth in given:
            yield [_shrink(frame, side), _picture(depth, network)]
        return
    prepared = ((_shrink(frame, side), estimator.shrink(frame), flow) for frame, flow in given)
    for pair in pair_up(prepared):
        pixels, _, flow = pair.frame
        if flow is None:
            flow = estimator.estimate(pair.map(lambda item: item[1]))
        yield [pixels, _picture(flow, network)]


def _shrink(frame: Pixels, side: int) -> Tensor:
    pixels = torch.from_numpy(np.require(frame, requirements=["C", "W"]))[None].movedim(-1, 1)
    # On 8-bit pixels this is Pillow's filter, which training and the papers use.
    return F.interpolate(pixels, (side, side), mode="bilinear", antialias=True)


def _picture(field: Field | None, network: SaliencyNetwork) -> Tensor:
    if field is None:
        raise VsodError("this network needs a depth map for every frame: give them as guides")
    field = np.asarray(field, np.float32)
    channels, shape = ((2,), "[H, W, 2]") if network.flow else ((), "[H, W]")
    if field.ndim < 2 or field.shape[2:] != channels or not np.isfinite(field).all():
        raise ValueError(
            f"{network.guide} must be finite numbers, {shape}, and not {list(field.shape)}"
        )
    return guide_picture(field, network.flow, network.input_size)[None]
