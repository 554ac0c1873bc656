"""Blocks that take channel counts and know nothing of the network around them."""

from vsod.modules.aspp import ASPP
from vsod.modules.cross_scale import CrossScaleFusion
from vsod.modules.dcfm import DCFM, DynamicFilterUnit, dynamic_conv2d
from vsod.modules.frame_change import FrameChange
from vsod.modules.holistic_attention import HolisticAttention
from vsod.modules.low_rank import LowRankLinear
from vsod.modules.modulator import ChannelAttention, SpatialAttention, Teaching, TemporalModulator
from vsod.modules.partial_decoder import PartialDecoder
from vsod.modules.rfb import RFB
from vsod.modules.temporal import GateWeightedFusion, TemporalBlock

__all__ = [
    "ASPP",
    "DCFM",
    "RFB",
    "ChannelAttention",
    "CrossScaleFusion",
    "DynamicFilterUnit",
    "FrameChange",
    "GateWeightedFusion",
    "HolisticAttention",
    "LowRankLinear",
    "PartialDecoder",
    "SpatialAttention",
    "Teaching",
    "TemporalBlock",
    "TemporalModulator",
    "dynamic_conv2d",
]
