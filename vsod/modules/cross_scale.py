"""Fusion of a feature pyramid's levels with one another."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.modules.layers import ConvBN


class CrossScaleFusion(nn.Module):
    """Make every level of a pyramid the sum of all its levels (DCFNet, section 3.1).

    Coarser levels arrive by a 1x1 convolution and nearest upsampling, finer ones by strided 3x3
    convolutions. The paper only says "resize and add"; this follows the released network.

    Args:
        in_channels: Channels of each level, finest first.
        strides: Stride of each level: powers of two that never fall.
        out_channels: Channels of every output.
        targets: The levels to produce. The default is all of them.

    Examples:
        >>> fusion = CrossScaleFusion([8, 16], strides=[4, 8], out_channels=12)
        >>> [tuple(f.shape) for f in fusion([torch.rand(1, 8, 9, 9), torch.rand(1, 16, 5, 5)])]
        [(1, 12, 9, 9), (1, 12, 5, 5)]
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        strides: Sequence[int],
        out_channels: int,
        targets: Sequence[int] | None = None,
    ) -> None:
        super().__init__()
        self.targets = list(range(len(strides)) if targets is None else targets)
        self.paths = nn.ModuleList(
            nn.ModuleList(
                _downward_path(channels, out_channels, strides[target] // strides[source])
                if source < target
                else ConvBN(channels, out_channels, 1, relu=False)
                for source, channels in enumerate(in_channels)
            )
            for target in self.targets
        )

    def forward(self, pyramid: Sequence[Tensor]) -> list[Tensor]:
        fused = []
        for target, paths in zip(self.targets, self.paths, strict=True):
            size = pyramid[target].shape[-2:]
            parts = (path(level) for path, level in zip(paths.children(), pyramid, strict=True))
            first, *others = (
                part if part.shape[-2:] == size else F.interpolate(part, size) for part in parts
            )
            fused.append(torch.relu(sum(others, first)))
        return fused


def _downward_path(in_channels: int, out_channels: int, ratio: int) -> nn.Sequential:
    halvings = ratio.bit_length() - 1
    return nn.Sequential(
        *(ConvBN(in_channels, in_channels, stride=2) for _ in range(halvings - 1)),
        ConvBN(in_channels, out_channels, stride=min(ratio, 2), relu=False),
    )
