"""GCPANet (Chen et al., AAAI 2020)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from vsod.models.backbone import Backbone
from vsod.models.still import StillNetwork
from vsod.modules.layers import ConvBN, global_average, resize

# The release normalises by the statistics of DUTS, not of ImageNet.
_MEAN, _STD = (124.55, 118.90, 102.94), (56.77, 55.97, 57.50)


class GCPANetOutputs(NamedTuple):
    """The logits of each level, finest first. The first are the prediction."""

    logits: Tensor
    side3_logits: Tensor
    side4_logits: Tensor
    side5_logits: Tensor


class GCPANet(StillNetwork):
    """The Global Context-aware Progressive Aggregation Network, a still-image network.

    The decoder climbs the backbone's levels. At each, it interweaves that level, the decoded one
    above and a view of the top level. The defaults are the released network.

    Args:
        backbone: A timm ResNet, MobileNet or EfficientNet.
        pretrained_backbone: Download its ImageNet weights.
        width: The decoder's channels.
        input_size: The side to which frames are resized for training and inference.
        dcfm: Make it GCPA+DCF, with a temporal block after each of the three aggregations.

    Examples:
        >>> GCPANet("resnet18", width=32, dcfm=True)(torch.rand(2, 4, 3, 60, 90)).shape
        torch.Size([2, 4, 1, 60, 90])
    """

    dcfm_sites = ("aggregations.0", "aggregations.1", "aggregations.2")
    aligned = False

    def __init__(
        self,
        backbone: str = "resnet50.tv_in1k",
        pretrained_backbone: bool = False,
        width: int = 256,
        input_size: int = 320,
        dcfm: bool = False,
    ) -> None:
        super().__init__(input_size, backbone=backbone, width=width, dcfm=dcfm)
        self.output_weights = dict(zip(GCPANetOutputs._fields, (1, 0.8, 0.6, 0.4), strict=True))
        self.backbone = Backbone(backbone, pretrained_backbone)
        self.backbone.mean.copy_(torch.tensor(_MEAN) / 255)
        self.backbone.variance.copy_((torch.tensor(_STD) / 255) ** 2)
        top, *lower = self.backbone.channels[:0:-1]
        # These lists run from the coarsest level to the finest.
        self.top = _TopModulation(top, width)
        self.contexts = nn.ModuleList(_Context(c, top, width) for c in (width, top, top, top))
        self.aggregations = nn.ModuleList(_Aggregation(channels, width) for channels in lower)
        self.refinements = nn.ModuleList(_Refinement(width) for _ in self.contexts)
        self.heads = nn.ModuleList(_conv(width, 1) for _ in self.contexts)
        if dcfm:
            self.attach_dcfm(reach=len(self.dcfm_sites))

    def maps(self, frames: Tensor) -> GCPANetOutputs:
        top, *lower = self.backbone(frames)[:0:-1]
        decoded = [self.refinements[0](self.contexts[0](self.top(top), top))]
        for step, (level, aggregate) in enumerate(zip(lower, self.aggregations, strict=True), 1):
            features = aggregate(level, decoded[-1], self.contexts[step](top, top))
            decoded.append(self.refinements[step](features))
        logits = [head(features) for head, features in zip(self.heads, decoded, strict=True)]
        return GCPANetOutputs(*reversed(logits))


class _Context(nn.Module):
    """Project features, and weigh their channels by the top level's averages."""

    def __init__(self, channels: int, top_channels: int, width: int) -> None:
        super().__init__()
        self.project = ConvBN(channels, width, 1, bias=True)
        self.squeeze, self.excite = nn.Conv2d(top_channels, width, 1), nn.Conv2d(width, width, 1)

    def forward(self, features: Tensor, top: Tensor) -> Tensor:
        gate = self.excite(self.squeeze(global_average(top)[..., None, None]).relu())
        return self.project(features) * gate.sigmoid()


class _TopModulation(nn.Module):
    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.project, self.modulation = (
            ConvBN(channels, width, bias=True),
            _conv(channels, 2 * width),
        )

    def forward(self, top: Tensor) -> Tensor:
        return _modulate(self.project(top), self.modulation(top))


class _Refinement(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.project, self.modulation = ConvBN(width, width, bias=True), _conv(width, 2 * width)

    def forward(self, features: Tensor) -> Tensor:
        projected = self.project(features)
        return _modulate(projected, self.modulation(projected))


class _Aggregation(nn.Module):
    """Let a level, the decoded one above it and the context each mask another, and merge them."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.low, self.high, self.context = (
            ConvBN(incoming, width, bias=True) for incoming in (channels, width, width)
        )
        self.low_mask, self.high_mask, self.context_mask = (_conv(width, width) for _ in range(3))
        self.merge = ConvBN(3 * width, width, bias=True)

    def forward(self, low: Tensor, high: Tensor, context: Tensor) -> Tensor:
        def enlarged(features: Tensor) -> Tensor:
            return resize(features, low.shape[-2:], aligned=False)

        low, high, context = self.low(low), self.high(high), self.context(context)
        products = [
            self.low_mask(low) * enlarged(high),
            enlarged(self.high_mask(high)) * low,
            enlarged(self.context_mask(context)) * low,
        ]
        return self.merge(torch.cat(products, dim=1).relu())


def _conv(in_channels: int, out_channels: int) -> nn.Conv2d:
    return nn.Conv2d(in_channels, out_channels, 3, padding=1)


def _modulate(features: Tensor, scales_and_shifts: Tensor) -> Tensor:
    scales, shifts = scales_and_shifts.chunk(2, dim=1)
    return torch.addcmul(shifts, scales, features).relu()
