"""Optical flow: estimating, caching, colouring, moving and storing it.

Flow is float32 ``[H, W, 2]``: how far each pixel moves right and down, in pixels of that grid.
"""

from vsod.flow.cache import FlowCache
from vsod.flow.colors import colors_to_flow, flow_to_colors
from vsod.flow.estimator import FlowEstimator, FlowSettings
from vsod.flow.files import read_flow, write_flow
from vsod.flow.vectors import flip_flow, pack_flow, resize_flow

__all__ = [
    "FlowCache",
    "FlowEstimator",
    "FlowSettings",
    "colors_to_flow",
    "flip_flow",
    "flow_to_colors",
    "pack_flow",
    "read_flow",
    "resize_flow",
    "write_flow",
]
