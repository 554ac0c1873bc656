"""Motion guiding a foundation backbone: the network of ``accurate``."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.flow import FlowSettings
from vsod.models.gtnet import TaughtOutputs
from vsod.models.network import SaliencyNetwork
from vsod.models.transformer import TAPS, AdaptedTransformer
from vsod.modules import RFB, Teaching, TemporalModulator
from vsod.modules.layers import ConvBN, resize, shaped_like
from vsod.options import FlowMethod, check_choice

Streams = Literal["both", "motion"]

_MOTION_WIDTHS = (16, 32, 64)  # At strides 4, 8 and 16.
_DETAIL_WIDTHS = (16, 32, 48)  # At strides 2, 4 and 8.
_DECODER_WIDTHS = (16, 32, 64)


class GuidedViT(SaliencyNetwork):
    """GTNet's guidance and teaching, on a frozen DINOv2 with low-rank adapters.

    A small encoder reads the flow. Its features pass through a
    ``TemporalModulator`` into the transformer's tokens, and its own prediction
    steers the decoder through ``Teaching``. The decoder climbs from the tokens
    to half the frame's size, along a convolutional pyramid of the frame that holds thin structure.

    Args:
        backbone: A timm DINOv2.
        pretrained_backbone: Download its weights. They stay frozen, and files leave them out.
        backbone_file: Take them from a local copy instead.
        adapted_blocks: How many of its last blocks get adapters and see the motion.
        rank: The adapters' rank.
        width: The decoder's channels at the tokens' scale.
        input_size: The side to which frames are resized for training and inference.
        flow_method: How flow is estimated, for training and inference alike.
        flow_size: The side at which it is estimated.
        streams: ``"motion"`` keeps the flow encoder alone, to train it first.

    Examples:
        >>> GuidedViT("test_vit", adapted_blocks=2)(torch.rand(1, 3, 60, 90)).shape
        torch.Size([1, 1, 60, 90])
    """

    guide = "flow"
    subnetwork_options = ("streams",)

    def __init__(
        self,
        backbone: str = "vit_small_patch14_dinov2.lvd142m",
        pretrained_backbone: bool = False,
        backbone_file: str | Path | None = None,
        adapted_blocks: int = 6,
        rank: int = 16,
        width: int = 128,
        input_size: int = 448,
        flow_method: FlowMethod = "dis",
        flow_size: int = 352,
        streams: Streams = "both",
    ) -> None:
        super().__init__(
            input_size,
            backbone=backbone,
            adapted_blocks=adapted_blocks,
            rank=rank,
            width=width,
            flow_method=flow_method,
            flow_size=flow_size,
            streams=check_choice("streams", streams, Streams),
        )
        self.streams, self.flow = streams, FlowSettings(flow_method, flow_size, "vectors")
        self.motion = _MotionEncoder()
        if streams == "motion":
            return
        self.output_weights = {"logits": 1.0, "motion_logits": 0.3}
        self.backbone = AdaptedTransformer(backbone, adapted_blocks, rank)
        self.to_tokens = nn.Conv2d(_MOTION_WIDTHS[-1], self.backbone.channels, 1)
        self.modulator = TemporalModulator(self.backbone.channels, learned_gain=True)
        self.decoder = _Decoder(TAPS * self.backbone.channels + _MOTION_WIDTHS[-1], width)
        if pretrained_backbone or backbone_file:
            self.backbone.load_published(backbone_file)

    def forward_clips(self, clips: Tensor, guide: Tensor | None = None) -> Tensor:
        return shaped_like(self._predict(clips, guide)[0], clips, aligned=False)

    def outputs(self, frames: Tensor, guide: Tensor | None = None) -> NamedTuple:
        if self.streams == "motion":
            return super().outputs(frames, guide)
        maps = self._predict(*self._as_clips(frames, guide))
        return TaughtOutputs(*(shaped_like(logits, frames, aligned=False) for logits in maps))

    def _predict(self, clips: Tensor, guide: Tensor | None) -> list[Tensor]:
        """Return the coarse logits of each branch for every frame, the prediction first."""
        assert guide is not None
        frames = clips.flatten(0, 1)
        motion, teacher = self.motion(guide.flatten(0, 1))
        maps = [teacher]
        if self.streams == "both":
            motion = _resize(motion, self.backbone.grid(frames))
            tokens = self.backbone(frames, self.modulator(self.to_tokens(motion)))
            maps.insert(0, self.decoder(frames, [*tokens, motion], teacher))
        return maps


class _MotionEncoder(nn.Module):
    """Turn packed flow into features and logits at stride 16."""

    def __init__(self) -> None:
        super().__init__()
        width = _MOTION_WIDTHS[-1]
        self.levels = nn.Sequential(*_pyramid(_MOTION_WIDTHS), RFB(width, width), RFB(width, width))
        self.predict = nn.Conv2d(width, 1, 1)

    def forward(self, guide: Tensor) -> tuple[Tensor, Tensor]:
        # Estimated flow has no detail that halving would lose.
        features = self.levels(F.avg_pool2d(guide, 2, ceil_mode=True) * 4 - 2)
        return features, self.predict(features)


class _Decoder(nn.Module):
    def __init__(self, in_channels: int, width: int) -> None:
        super().__init__()
        self.merge = nn.Sequential(ConvBN(in_channels, width, 1), ConvBN(width, width))
        self.teaching = Teaching()
        self.detail = nn.ModuleList(_pyramid(_DETAIL_WIDTHS))
        widths = [width, *reversed(_DECODER_WIDTHS)]
        self.steps = nn.ModuleList(
            _Step(coarse, detail, fine)
            for (coarse, fine), detail in zip(pairwise(widths), _DETAIL_WIDTHS[::-1], strict=True)
        )
        self.predict = nn.Conv2d(widths[-1], 1, 1)

    def forward(self, frames: Tensor, tokens: Sequence[Tensor], teacher: Tensor) -> Tensor:
        details = [frames * 4 - 2]
        for level in self.detail:
            details.append(level(details[-1]))
        features = self.teaching(self.merge(torch.cat(list(tokens), dim=1)), teacher)
        for step in self.steps:
            features = step(features, details.pop())
        return self.predict(features)


class _Step(nn.Module):
    """Carry features up to the next level of the frame's pyramid."""

    def __init__(self, coarse_channels: int, detail_channels: int, channels: int) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(coarse_channels, channels, 1)
        self.refine = nn.Sequential(
            ConvBN(channels + detail_channels, channels), ConvBN(channels, channels, relu=False)
        )

    def forward(self, coarse: Tensor, detail: Tensor) -> Tensor:
        features = _resize(self.narrow(coarse), detail.shape[-2:])
        return (features + self.refine(torch.cat([features, detail], dim=1))).relu()


def _pyramid(widths: Sequence[int]) -> list[nn.Module]:
    return [
        nn.Sequential(ConvBN(coarse, fine, stride=2), ConvBN(fine, fine))
        for coarse, fine in pairwise([3, *widths])
    ]


def _resize(features: Tensor, size: Sequence[int]) -> Tensor:
    # Aligned corners would shift the tokens by up to half a patch.
    return resize(features, size, aligned=False)
