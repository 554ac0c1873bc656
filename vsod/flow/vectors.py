"""Cropping, mirroring and packing flow, whose vectors must change along with their places."""

from typing import TypeVar

import cv2
import numpy as np

from vsod.arrays import Field, Pixels
from vsod.media.geometry import WHOLE, Box, Size, resize_field

Picture = TypeVar("Picture", Pixels, Field)

_FAINTEST_MOTION = 1 / 200


def resize_flow(flow: Field, size: Size, box: Box = WHOLE) -> Field:
    """Resize a box of the flow to ``(height, width)``, and stretch its vectors likewise.

    Examples:
        >>> resize_flow(np.ones((10, 10, 2), np.float32), (20, 5))[0, 0].tolist()
        [0.5, 2.0]
    """
    box_sides = (box[2:] - box[:2]) * flow.shape[1::-1]
    return resize_field(flow, size, box) * (size[::-1] / box_sides).astype(np.float32)


def flip_flow(flow: Field, axes: tuple[int, ...]) -> Field:
    """Mirror the flow top to bottom (axis 0), left to right (axis 1) or both."""
    signs = [-1 if axis in axes else 1 for axis in (1, 0)]
    return np.flip(flow, axes) * np.array(signs, np.float32)


def warp(picture: Picture, flow: Field) -> Picture:
    """Move a picture's pixels along flow of its size that lies on the grid of the result."""
    how = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
    return cv2.remap(picture, -flow, None, how, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def pack_flow(flow: Field) -> Field:
    """Turn flow into three channels in [0, 1]: right, down and length, without the camera's share.

    The median vector stands for the camera. What is left is divided by its largest length or, so
    that the noise of a still scene stays faint, by a 200th of the frame's side.

    Examples:
        >>> pack_flow(np.full((4, 4, 2), 7, np.float32))[0, 0].tolist()
        [0.5, 0.5, 0.0]
    """
    # Every fourth row and column give the same median sooner.
    moving = flow - np.median(flow[::4, ::4], axis=(0, 1))
    lengths = np.sqrt(moving[..., 0] ** 2 + moving[..., 1] ** 2)
    scale = np.float32(max(lengths.max(), _FAINTEST_MOTION * max(flow.shape[:2])))
    return np.dstack([moving / (2 * scale) + 0.5, lengths / scale])
