"""What a network may read beside each frame: a picture of its flow, or of its depth."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from vsod.arrays import Field
from vsod.flow import FlowSettings, flip_flow, flow_to_colors, pack_flow, read_flow, resize_flow
from vsod.media.geometry import WHOLE, Box, resize_field
from vsod.media.pictures import read_depth

GuideKind = Literal["flow", "depth"]


# Each channel of a picture of no motion. Flat depth counts as white too.
NO_MOTION = {"colors": (1.0, 1.0, 1.0), "vectors": (0.5, 0.5, 0.0)}


def read_guide(path: Path, kind: GuideKind, invert_depth: bool = False) -> Field:
    """Read one frame's flow or depth."""
    if kind == "flow":
        return read_flow(path)
    return -read_depth(path) if invert_depth else read_depth(path)


def guide_picture(
    field: Field,
    flow: FlowSettings | None,
    side: int,
    box: Box = WHOLE,
    flips: tuple[int, ...] = (),
) -> Tensor:
    """Make the ``[3, side, side]`` picture in [0, 1] that a network takes as one frame's guide.

    Args:
        field: Flow vectors, ``[H, W, 2]``, or depth in any unit, ``[H, W]``.
        flow: The network's flow settings, or ``None`` if it reads depth.
        side: The picture's size.
        box: The part of the frame to show.
        flips: The axes to mirror: 0 for top to bottom, 1 for left to right.

    Examples:
        >>> guide_picture(np.zeros((48, 64, 2), np.float32), FlowSettings(), 32).unique()
        tensor([1.])
    """
    if flow is not None:
        # Hues do not mirror with a picture, so the vectors are moved first and coloured last.
        vectors = flip_flow(resize_flow(field, (side, side), box), flips)
        if flow.encoding == "vectors":
            return torch.from_numpy(pack_flow(vectors)).movedim(-1, 0)
        return torch.from_numpy(flow_to_colors(vectors)).movedim(-1, 0) / 255
    depth = (field - field.min()) / (np.ptp(field) or 1)
    return torch.from_numpy(resize_field(depth, (side, side), box)).flip(flips).expand(3, -1, -1)
