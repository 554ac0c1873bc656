"""The Middlebury colour code: hue is direction, saturation is length, white is no motion."""

import cv2
import numpy as np
import torch
from torchvision.utils import flow_to_image

from vsod.arrays import Field, Pixels

# Where red, yellow, green, cyan, blue, magenta and red again lie on the wheel of 55 colours.
_WHEEL_CORNERS = (0, 15, 21, 25, 36, 49, 55)


def flow_to_colors(flow: Field) -> Pixels:
    """Colour one frame's flow as uint8 RGB. Its own longest vector gets full saturation."""
    planes = torch.from_numpy(np.moveaxis(flow, -1, 0).astype(np.float32, order="C"))
    return flow_to_image(planes).movedim(0, -1).numpy()


def colors_to_flow(colors: Pixels) -> Field:
    """Recover flow from its picture, up to scale: full saturation is one pixel.

    Examples:
        >>> flow = np.array([[[0.6, -0.8], [-0.3, 0.0]]], np.float32)
        >>> np.allclose(colors_to_flow(flow_to_colors(flow)), flow, atol=0.01)
        True
    """
    hue, length, _ = cv2.split(cv2.cvtColor(colors / np.float32(255), cv2.COLOR_RGB2HSV))
    # The code spreads a full turn over 54 steps.
    angle = np.interp(hue, np.linspace(0, 360, 7), _WHEEL_CORNERS) * (2 * np.pi / 54)
    return np.dstack([length * np.cos(angle), length * np.sin(angle)]).astype(np.float32)
