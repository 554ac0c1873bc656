"""Bidirectional dynamic fusion (Zhang et al., ICCV 2021, section 3.3)."""

from collections.abc import Sequence
from typing import Literal

import torch
from torch import Tensor, nn

from vsod.modules.dcfm import DCFM, Affinity, BranchFusion, KernelGenerator
from vsod.modules.layers import ConvBN, global_average, neighbours, per_frame
from vsod.options import check_choice

Blend = Literal["gate", "add"]


class GateWeightedFusion(nn.Module):
    """Blend temporal into spatial features by one learned scalar per sample (eqs. 7 and 8).

    Computes ``gate * temporal + (1 - gate) * spatial`` on ``[N, channels, H, W]``, where the gate
    is a linear function of the pooled temporal features. As in the released code, nothing holds
    it inside [0, 1]. It starts near 0, so that a new block hardly disturbs a trained network.

    Examples:
        >>> temporal, spatial = torch.rand(2, 3, 8, 5, 7)
        >>> GateWeightedFusion(8)(temporal, spatial).shape
        torch.Size([3, 8, 5, 7])
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.gate = nn.Linear(channels, 1)
        nn.init.normal_(self.gate.weight, std=0.05 * channels**-0.5)
        nn.init.constant_(self.gate.bias, 0.05)

    def forward(self, temporal: Tensor, spatial: Tensor) -> Tensor:
        gate = self.gate(global_average(temporal))[..., None, None]
        return torch.addcmul(spatial, temporal - spatial, gate)


class TemporalBlock(nn.Module):
    """Refine each frame of a clip from the frames on both sides of it (eqs. 6 to 8).

    One ``DCFM`` looks back and one ahead. Their outputs are merged by a 1x1 convolution (the
    paper has 3x3) and blended with the frame's own features. Input and output are
    ``[B, T, channels, H, W]``.

    Args:
        channels: Channels of the features.
        bidirectional: ``False`` looks only at the past, the "uni" ablation.
        blend: ``"add"`` replaces ``GateWeightedFusion`` by a sum, the "add" ablation.
        filter_channels: See ``DCFM``, as for the remaining arguments.

    Examples:
        >>> TemporalBlock(16)(torch.rand(2, 5, 16, 9, 12)).shape
        torch.Size([2, 5, 16, 9, 12])
    """

    def __init__(
        self,
        channels: int,
        bidirectional: bool = True,
        blend: Blend = "gate",
        filter_channels: int | None = None,
        dilations: Sequence[int] = (1, 3, 5),
        branch_fusion: BranchFusion = "attention",
        affinity: Affinity = "mean",
        kernel_generator: KernelGenerator = "affinity",
    ) -> None:
        super().__init__()
        check_choice("blend", blend, Blend)
        options = (channels, filter_channels, dilations, branch_fusion, affinity, kernel_generator)
        self.past = DCFM(*options)
        self.future = DCFM(*options) if bidirectional else None
        self.merge = ConvBN(channels * (1 + bidirectional), channels, 1, bias=True, relu=False)
        self.blend = GateWeightedFusion(channels) if blend == "gate" else None

    def forward(self, clip: Tensor, only: slice = slice(None)) -> Tensor:
        """Refine a clip. At its ends, a frame is its own neighbour.

        Args:
            clip: ``[B, T, C, H, W]``.
            only: The frames to refine and return. The others serve as neighbours.
        """
        previous, following = neighbours(clip)
        return per_frame(self._refine, clip[:, only], previous[:, only], following[:, only])

    def _refine(self, current: Tensor, previous: Tensor, following: Tensor) -> Tensor:
        temporal = self.past(current, previous)
        if self.future is not None:
            temporal = torch.cat([temporal, self.future(current, following)], dim=1)
        temporal = self.merge(temporal)
        return temporal + current if self.blend is None else self.blend(temporal, current)
