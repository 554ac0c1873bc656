"""A cue to what moves, from the differences between neighbouring frames."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.modules.layers import ConvBN, neighbours, per_frame

STRIDE = 8
# Differences below about three grey levels are noise.
NOISE = 0.01


class FrameChange(nn.Module):
    """Encode where each frame of a clip differs from its neighbours, to add to a backbone's stages.

    A difference divided by the picture's contrast there grows with speed, whatever the texture. It
    is measured at three scales, and also relative to its mean over the frame, which is mostly the
    camera's motion. The outputs start at zero, so the block can join a trained network.

    Args:
        channels: Channels of each output. Their strides are 8, 16 and so on.
        width: Channels of the encoder.
        bidirectional: ``False`` compares with the previous frame only.

    Examples:
        >>> [tuple(f.shape) for f in FrameChange([40, 112])(torch.rand(2, 3, 3, 64, 90))]
        [(2, 3, 40, 8, 12), (2, 3, 112, 4, 6)]
    """

    def __init__(
        self, channels: Sequence[int], width: int = 24, bidirectional: bool = True
    ) -> None:
        super().__init__()
        self.bidirectional = bidirectional
        self.stages = nn.ModuleList(
            [ConvBN(6, width), *(ConvBN(width, width, stride=2) for _ in channels[1:])]
        )
        self.outputs = nn.ModuleList(nn.Conv2d(width, count, 1) for count in channels)
        for parameter in self.outputs.parameters():
            nn.init.zeros_(parameter)

    def forward(self, clip: Tensor, only: slice = slice(None)) -> list[Tensor]:
        """Encode RGB in [0, 1], ``[B, T, 3, H, W]``. See ``TemporalBlock`` for ``only``."""
        grey = per_frame(lambda rgb: _shrink(rgb.float().sum(1, keepdim=True), 2) / 3, clip)
        previous, following = neighbours(grey)
        compared = grey, previous, following if self.bidirectional else previous
        features = per_frame(_changes, *(frames[:, only] for frames in compared)).to(clip.dtype)
        levels = []
        for stage, output in zip(self.stages, self.outputs, strict=True):
            features = per_frame(stage, features)
            levels.append(per_frame(output, features))
        return levels


def _changes(current: Tensor, previous: Tensor, following: Tensor) -> Tensor:
    """Map half-size grey frames to six channels at stride 8, all zero if nothing moves."""
    scales = []
    for stride in (2, 4, 8):
        if stride > 2:
            current, previous, following = (_shrink(f, 2) for f in (current, previous, following))
        # The larger difference still shows the motion at a clip's end or a repeated frame.
        difference = torch.maximum((current - previous).abs(), (current - following).abs())
        difference, contrast = (_shrink(f, STRIDE // stride) for f in (difference, _edges(current)))
        scales.append(difference / (difference + contrast + NOISE))
    change = torch.cat(scales, dim=1)
    return 4 * torch.cat([change, change - change.mean(dim=(-2, -1), keepdim=True)], dim=1)


def _edges(grey: Tensor) -> Tensor:
    padded = F.pad(grey, (0, 1, 0, 1), mode="replicate")
    return ((padded[..., 1:, :-1] - grey).abs() + (padded[..., :-1, 1:] - grey).abs()) / 2


def _shrink(planes: Tensor, factor: int) -> Tensor:
    return F.avg_pool2d(planes, factor, ceil_mode=True)
