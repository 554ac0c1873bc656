"""Cropping and mirroring flow, whose vectors must change along with their places."""

import numpy as np

from vsod.media.geometry import WHOLE, Box, Field, Size, resize_field


def resize_flow(flow: Field, size: Size, box: Box = WHOLE) -> Field:
    """Resize a box of the flow to ``(height, width)``, and stretch its vectors likewise.

    Example:
        >>> resize_flow(np.ones((10, 10, 2), np.float32), (20, 5))[0, 0].tolist()
        [0.5, 2.0]
    """
    box_sides = (box[2:] - box[:2]) * flow.shape[1::-1]
    return resize_field(flow, size, box) * (size[::-1] / box_sides).astype(np.float32)


def flip_flow(flow: Field, axes: tuple[int, ...]) -> Field:
    """Mirror the flow top to bottom (axis 0), left to right (axis 1) or both."""
    signs = [-1 if axis in axes else 1 for axis in (1, 0)]
    return np.flip(flow, axes) * np.array(signs, np.float32)
