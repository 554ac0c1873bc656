"""How GTNet's motion branch steers its appearance branch: guidance and teaching."""

from typing import Literal

import torch
from torch import Tensor, nn

from vsod.modules.layers import resize
from vsod.options import check_choice

SpatialGate = Literal["sigmoid", "linear"]
TeachingMask = Literal["probabilities", "logits"]


class ChannelAttention(nn.Module):
    """Scale each channel by a gate made from the channels' maxima (GTNet, eq. 3).

    ``x * sigmoid(W2 relu(W1 max(x)))`` on ``[N, C, H, W]``, with the maximum taken over pixels.

    Args:
        channels: ``C``.
        reduction: The hidden layer has ``C / reduction`` units, and at least one.
    """

    def __init__(self, channels: int, reduction: int = 16) -> None:
        super().__init__()
        hidden = max(channels // reduction, 1)
        self.squeeze = nn.Linear(channels, hidden, bias=False)
        self.excite = nn.Linear(hidden, channels, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        gate = self.excite(self.squeeze(features.amax(dim=(-2, -1))).relu()).sigmoid()
        return features * gate[..., None, None]


class SpatialAttention(nn.Module):
    """Scale each pixel by a gate made from the maxima around it (GTNet, eq. 4).

    ``x * sigmoid(conv7x7(max(x)))`` on ``[N, C, H, W]``, with the maximum taken over channels.

    Args:
        gate: ``"linear"`` leaves the sigmoid out, as the paper prints the equation. The result is
            then quadratic in the features, and unbounded.
    """

    def __init__(self, gate: SpatialGate = "sigmoid") -> None:
        super().__init__()
        self.conv = nn.Conv2d(1, 1, 7, padding=3, bias=False)
        is_bounded = check_choice("spatial_gate", gate, SpatialGate) == "sigmoid"
        self.gate = nn.Sigmoid() if is_bounded else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return features * self.gate(self.conv(features.amax(dim=1, keepdim=True)))


class TemporalModulator(nn.Module):
    """Pick out the motion features that should join the appearance features (GTNet, eq. 2).

    It applies ``ChannelAttention`` and then ``SpatialAttention`` to ``[N, C, H, W]``.
    Add the result to appearance features of the same shape (eq. 1).

    Args:
        channels: ``C``.
        channel_attention: Whether to apply it.
        spatial_attention: Whether to apply it.
        spatial_gate: See ``SpatialAttention``.
        reduction: See ``ChannelAttention``.
        learned_gain: Scale each channel of the result by a gain that starts at zero, so that a new
            modulator does not disturb a trained branch. The paper has none.

    Examples:
        >>> appearance, motion = torch.rand(2, 4, 64, 11, 11)
        >>> (appearance + TemporalModulator(64)(motion)).shape
        torch.Size([4, 64, 11, 11])
    """

    def __init__(
        self,
        channels: int,
        channel_attention: bool = True,
        spatial_attention: bool = True,
        spatial_gate: SpatialGate = "sigmoid",
        reduction: int = 16,
        learned_gain: bool = False,
    ) -> None:
        super().__init__()
        self.channel = ChannelAttention(channels, reduction) if channel_attention else nn.Identity()
        self.spatial = SpatialAttention(spatial_gate) if spatial_attention else nn.Identity()
        self.gain = nn.Parameter(torch.zeros(channels)) if learned_gain else None

    def forward(self, motion: Tensor) -> Tensor:
        attended = self.spatial(self.channel(motion))
        if self.gain is None:
            return attended
        return attended * self.gain.to(attended.dtype)[:, None, None]


class Teaching(nn.Module):
    """Amplify a student's features where a teacher sees the object (GTNet, eq. 7).

    ``features * (1 + sigmoid(logits))``, for features ``[N, C, H, W]`` and the teacher's logits
    ``[N, 1, h, w]``, which are resized first. Gradients reach the teacher.

    Args:
        mask: ``"logits"`` leaves the sigmoid out, the paper's other reading.

    Examples:
        >>> Teaching()(torch.ones(1, 8, 4, 4), torch.zeros(1, 1, 2, 2)).unique()
        tensor([1.5000])
    """

    def __init__(self, mask: TeachingMask = "probabilities") -> None:
        super().__init__()
        is_bounded = check_choice("teaching_mask", mask, TeachingMask) == "probabilities"
        self.mask = nn.Sigmoid() if is_bounded else nn.Identity()

    def forward(self, features: Tensor, logits: Tensor) -> Tensor:
        return features * (1 + self.mask(resize(logits, features.shape[-2:])))
