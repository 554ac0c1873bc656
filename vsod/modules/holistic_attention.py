"""CPD's way to let a first, rough map steer the features of a second."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_KERNEL_SIZE = 31
_KERNEL_REACH = 4 + 9 / 62  # In standard deviations, as the released code has it.


class HolisticAttention(nn.Module):
    """Keep the features in and around a map's objects (Wu et al., CVPR 2019).

    ``features * max(map, stretch(blur(map)))``, for features ``[N, C, H, W]`` and a map of
    probabilities ``[N, 1, H, W]``. The blur starts as a Gaussian and is trained, and the stretch
    brings each image's blurred map to [0, 1].

    Examples:
        >>> HolisticAttention()(torch.rand(2, 64, 44, 44), torch.rand(2, 1, 44, 44)).shape
        torch.Size([2, 64, 44, 44])
    """

    def __init__(self) -> None:
        super().__init__()
        edges = torch.linspace(-_KERNEL_REACH, _KERNEL_REACH, _KERNEL_SIZE + 1, dtype=torch.float64)
        profile = torch.special.ndtr(edges).diff().sqrt()
        self.kernel = nn.Parameter(
            (profile.outer(profile) / profile.sum() ** 2).float()[None, None]
        )

    def forward(self, features: Tensor, probabilities: Tensor) -> Tensor:
        # The stretch divides by a difference that lower precisions would round to nothing.
        with torch.autocast(features.device.type, enabled=False):
            blurred = F.conv2d(
                probabilities.float(), self.kernel.float(), padding=_KERNEL_SIZE // 2
            )
            low, high = (end(blurred, (2, 3), keepdim=True) for end in (torch.amin, torch.amax))
            attention = torch.maximum(probabilities.float(), (blurred - low) / (high - low + 1e-8))
        return features * attention.to(features.dtype)
