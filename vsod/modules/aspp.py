"""Atrous spatial pyramid pooling."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vsod.modules.layers import ConvBN, global_average


class ASPP(nn.Module):
    """Gather context at several scales (Chen et al., DeepLabv3), as DCFNet's encoder does.

    Maps ``[N, in_channels, H, W]`` to ``[N, out_channels, H, W]``. Unlike torchvision's, it
    merges its branches with a 3x3 convolution and drops whole channels in training.

    Examples:
        >>> ASPP(64, 16)(torch.rand(1, 64, 9, 12)).shape
        torch.Size([1, 16, 9, 12])
    """

    def __init__(
        self, in_channels: int, out_channels: int, dilations: Sequence[int] = (6, 12, 18)
    ) -> None:
        super().__init__()
        self.pooled = ConvBN(in_channels, out_channels, 1)
        self.branches = nn.ModuleList(
            [ConvBN(in_channels, out_channels, 1)]
            + [ConvBN(in_channels, out_channels, dilation=dilation) for dilation in dilations]
        )
        self.merge = ConvBN(out_channels * (len(dilations) + 2), out_channels)
        self.dropout = nn.Dropout2d(0.1)

    def forward(self, features: Tensor) -> Tensor:
        local = [branch(features) for branch in self.branches]
        # Adding to zeros broadcasts and keeps the memory layout of the other branches.
        pooled = torch.zeros_like(local[0]) + self.pooled(global_average(features)[..., None, None])
        return self.dropout(self.merge(torch.cat([pooled, *local], dim=1)))
