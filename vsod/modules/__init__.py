"""Blocks that take channel counts and know nothing of the network around them."""

from vsod.modules.aspp import ASPP
from vsod.modules.cross_scale import CrossScaleFusion
from vsod.modules.dcfm import DCFM, DynamicFilterUnit, dynamic_conv2d
from vsod.modules.temporal import GateWeightedFusion, TemporalBlock

__all__ = [
    "ASPP",
    "DCFM",
    "CrossScaleFusion",
    "DynamicFilterUnit",
    "GateWeightedFusion",
    "TemporalBlock",
    "dynamic_conv2d",
]
