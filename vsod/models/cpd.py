"""CPD (Wu et al., CVPR 2019)."""

import copy
from collections.abc import Sequence
from typing import NamedTuple

from torch import Tensor, nn

from vsod.models.backbone import Backbone
from vsod.models.still import StillNetwork
from vsod.modules import RFB, HolisticAttention, PartialDecoder

_SHARED_STAGES = 3


class CPDOutputs(NamedTuple):
    """The second branch's logits, which are the prediction, and the first's."""

    logits: Tensor
    attention_logits: Tensor


class CPD(StillNetwork):
    """The Cascaded Partial Decoder, a still-image network.

    The backbone's last two stages exist twice. The first copy's map steers the features that enter
    the second, through ``HolisticAttention``. The defaults are the released
    CPD-R.

    Args:
        backbone: A timm ResNet, MobileNet or EfficientNet.
        pretrained_backbone: Download its ImageNet weights.
        width: The channels of the receptive field blocks.
        input_size: The side to which frames are resized for training and inference.
        dcfm: Make it CPD+DCF, with a temporal block after each of the first branch's three RFBs.

    Examples:
        >>> import torch
        >>> CPD("resnet18", dcfm=True)(torch.rand(2, 4, 3, 60, 90)).shape
        torch.Size([2, 4, 1, 60, 90])
    """

    dcfm_sites = ("first.rfbs.0", "first.rfbs.1", "first.rfbs.2")
    aligned = True

    def __init__(
        self,
        backbone: str = "resnet50.tv_in1k",
        pretrained_backbone: bool = False,
        width: int = 32,
        input_size: int = 352,
        dcfm: bool = False,
    ) -> None:
        super().__init__(input_size, backbone=backbone, width=width, dcfm=dcfm)
        self.output_weights = dict.fromkeys(CPDOutputs._fields, 1.0)
        self.backbone = Backbone(backbone, pretrained_backbone)
        self.backbone.stages.extend(copy.deepcopy(self.backbone.stages[_SHARED_STAGES:]))
        channels = self.backbone.channels[_SHARED_STAGES - 1 :]
        self.first, self.second = _Branch(channels, width), _Branch(channels, width)
        self.attention = HolisticAttention()
        if dcfm:
            self.attach_dcfm(reach=1)  # The blocks run side by side.

    def maps(self, frames: Tensor) -> CPDOutputs:
        *shared, mid, coarse, second_mid, second_coarse = self.backbone.stages
        features = self.backbone.normalize(frames)
        for stage in shared:
            features = stage(features)
        rough = self.first(features, mid, coarse)
        attended = self.attention(features, rough.sigmoid())
        return CPDOutputs(self.second(attended, second_mid, second_coarse), rough)


class _Branch(nn.Module):
    def __init__(self, channels: Sequence[int], width: int) -> None:
        super().__init__()
        self.rfbs = nn.ModuleList(RFB(level, width) for level in channels)
        self.decoder = PartialDecoder(width)

    def forward(self, fine: Tensor, to_mid: nn.Module, to_coarse: nn.Module) -> Tensor:
        levels = fine, (mid := to_mid(fine)), to_coarse(mid)
        return self.decoder(*(rfb(level) for rfb, level in zip(self.rfbs, levels, strict=True)))
