"""The receptive field block of CPD and GTNet."""

import torch
from torch import Tensor, nn

from vsod.modules.layers import ConvBN


class RFB(nn.Module):
    """Narrow a feature map and widen what each pixel sees (Wu et al., CVPR 2019).

    Four branches, with dilations 1, 3, 5 and 7, are merged and added to a projection of the input.
    The only ReLU is at the end. It maps ``[N, in_channels, H, W]`` to ``[N, out_channels, H, W]``.

    Examples:
        >>> RFB(512, 32)(torch.rand(2, 512, 11, 11)).shape
        torch.Size([2, 32, 11, 11])
    """

    def __init__(self, in_channels: int, out_channels: int = 32) -> None:
        super().__init__()
        self.branches = nn.ModuleList(
            _branch(in_channels, out_channels, reach) for reach in (1, 3, 5, 7)
        )
        self.merge = ConvBN(len(self.branches) * out_channels, out_channels, relu=False)
        self.shortcut = ConvBN(in_channels, out_channels, 1, relu=False)

    def forward(self, features: Tensor) -> Tensor:
        branches = torch.cat([branch(features) for branch in self.branches], dim=1)
        return (self.merge(branches) + self.shortcut(features)).relu()


def _branch(in_channels: int, width: int, reach: int) -> nn.Sequential:
    layers = [ConvBN(in_channels, width, 1, relu=False)]
    if reach > 1:
        layers += [
            ConvBN(width, width, (1, reach), relu=False),
            ConvBN(width, width, (reach, 1), relu=False),
            ConvBN(width, width, 3, dilation=reach, relu=False),
        ]
    return nn.Sequential(*layers)
