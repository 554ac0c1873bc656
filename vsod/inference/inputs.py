"""From a video's arrays to the tensors that a network takes, frame by frame."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import repeat, zip_longest
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from vsod.arrays import Field, Pixels
from vsod.errors import VsodError
from vsod.flow import FlowEstimator
from vsod.flow.estimator import Pair, pair_up
from vsod.models import SaliencyNetwork
from vsod.models.guides import guide_picture
from vsod.models.network import ChunkMap

Guides = Iterable[Field | None]
GuidedFrame = tuple[Pixels, Field | None]

_LACKING: Any = object()


def checked_frames(frames: Iterable[Pixels], guides: Guides | None) -> Iterator[GuidedFrame]:
    """Yield each frame as an array, with the guide that was given for it, if any."""
    given: Iterable[tuple[Any, Any]] = (
        zip(frames, repeat(None))
        if guides is None
        else zip_longest(frames, guides, fillvalue=_LACKING)
    )
    for frame, guide in given:
        if frame is _LACKING or guide is _LACKING:
            raise ValueError("there are not as many guides as frames: give one for each frame")
        frame = np.asarray(frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3 or not frame.size:
            raise ValueError(
                f"a frame must be uint8 RGB, [H, W, 3], not {frame.dtype} {list(frame.shape)}"
            )
        yield frame, guide


def network_inputs(
    network: SaliencyNetwork,
    given: Iterable[GuidedFrame],
    estimator: FlowEstimator | None,
    device: torch.device,
    map_pairs: ChunkMap = map,
) -> Iterator[list[Tensor]]:
    """Yield each frame of a shot as uint8 ``[1, 3, side, side]``, with its guide if one is read.

    ``map_pairs`` runs the estimates of flow, and may do so in parallel.
    """
    shrink = partial(_shrink, side=network.input_size, device=device)
    if network.guide is None:
        return ([shrink(frame)] for frame, _ in given)
    if estimator is None:
        return ([shrink(frame), _picture(depth, network)] for frame, depth in given)

    def with_flow(pair: Pair) -> list[Tensor]:
        pixels, _, flow = pair.frame
        if flow is None:
            flow = estimator.estimate(pair.map(lambda item: item[1]))
        return [pixels, _picture(flow, network)]

    prepared = ((shrink(frame), estimator.shrink(frame), flow) for frame, flow in given)
    return map_pairs(with_flow, pair_up(prepared))


def _shrink(frame: Pixels, side: int, device: torch.device) -> Tensor:
    # Apple's GPU lacks the filter altogether.
    place = device if device.type == "cuda" else "cpu"
    pixels = torch.from_numpy(np.require(frame, requirements=["C", "W"])).to(place)
    # This is Pillow's filter, which training and the papers use. A GPU lacks it for bytes.
    planes = (pixels if pixels.is_cpu else pixels.float())[None].movedim(-1, 1)
    return F.interpolate(planes, (side, side), mode="bilinear", antialias=True).round().byte()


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
