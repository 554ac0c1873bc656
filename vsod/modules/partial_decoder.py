"""The decoder of CPD and GTNet, which reads a backbone's three coarsest levels."""

import torch
from torch import Tensor, nn

from vsod.modules.layers import ConvBN, resize


class PartialDecoder(nn.Module):
    """Turn three levels of features into logits at the finest of them (GTNet, eq. 6).

    Each level is multiplied by the coarser ones, which keeps what they agree on. The products are
    then merged from coarse to fine by concatenation. As in CPD's code, there is no ReLU.

    Args:
        channels: ``C`` of all three ``[N, C, H, W]`` levels, such as the outputs of ``RFB``.

    Examples:
        >>> fine, mid, coarse = (torch.rand(2, 32, side, side) for side in (44, 22, 11))
        >>> PartialDecoder(32)(fine, mid, coarse).shape
        torch.Size([2, 1, 44, 44])
    """

    def __init__(self, channels: int = 32) -> None:
        super().__init__()

        def layer(levels: int) -> ConvBN:
            return ConvBN(levels * channels, levels * channels, relu=False)

        self.coarse_gates_mid, self.coarse_gates_fine, self.mid_gates_fine = map(layer, (1, 1, 1))
        self.lift_coarse, self.merge_mid = layer(1), layer(2)
        self.lift_mid, self.merge_fine = layer(2), layer(3)
        self.predict = nn.Sequential(layer(3), nn.Conv2d(3 * channels, 1, 1))

    def forward(self, fine: Tensor, mid: Tensor, coarse: Tensor) -> Tensor:
        def at_fine(features: Tensor) -> Tensor:
            return resize(features, fine.shape[-2:])

        coarse = resize(coarse, mid.shape[-2:])
        gated_mid = self.coarse_gates_mid(coarse) * mid
        gates = self.coarse_gates_fine(at_fine(coarse)) * self.mid_gates_fine(at_fine(mid))
        merged = self.merge_mid(torch.cat([gated_mid, self.lift_coarse(coarse)], dim=1))
        merged = self.merge_fine(torch.cat([gates * fine, self.lift_mid(at_fine(merged))], dim=1))
        return self.predict(merged)
