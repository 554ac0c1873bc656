"""Small pieces that several blocks and networks share."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn


class ConvBN(nn.Sequential):
    """A size-preserving convolution (at stride 1), BatchNorm and, by default, ReLU."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | tuple[int, int] = 3,
        *,
        stride: int = 1,
        dilation: int = 1,
        bias: bool = False,
        relu: bool = True,
    ) -> None:
        super().__init__()
        kernel = (kernel_size, kernel_size) if isinstance(kernel_size, int) else kernel_size
        padding = dilation * (kernel[0] // 2), dilation * (kernel[1] // 2)
        self.conv = nn.Conv2d(
            in_channels, out_channels, kernel, stride, padding, dilation, bias=bias
        )
        self.bn = _BatchNorm(out_channels)
        if relu:
            self.relu = nn.ReLU(inplace=True)


class _BatchNorm(nn.BatchNorm2d):
    """BatchNorm that also trains on one pooled sample, which has no statistics of its own."""

    def forward(self, features: Tensor) -> Tensor:
        if self.training and features.numel() == self.num_features:
            return F.batch_norm(
                features, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps
            )
        return super().forward(features)


def resize(features: Tensor, size: Sequence[int], aligned: bool = True) -> Tensor:
    """Resize ``[N, C, H, W]`` bilinearly, by default with aligned corners as most decoders do."""
    if tuple(features.shape[-2:]) == tuple(size):
        return features
    return F.interpolate(features, size=tuple(size), mode="bilinear", align_corners=aligned)


def shaped_like(logits: Tensor, frames: Tensor, aligned: bool = True) -> Tensor:
    """Give ``[N, 1, h, w]`` logits the size and the leading axes of their pictures or clips."""
    return resize(logits, frames.shape[-2:], aligned).unflatten(0, frames.shape[:-3])


def global_average(features: Tensor) -> Tensor:
    """Average ``[N, C, H, W]`` over its pixels, giving ``[N, C]``."""
    return features.mean(dim=(-2, -1))


def per_frame(function: Callable[..., Tensor], *clips: Tensor) -> Tensor:
    """Apply a function of ``[N, C, H, W]`` batches to every frame of ``[B, T, C, H, W]`` clips."""
    return function(*(clip.flatten(0, 1) for clip in clips)).unflatten(0, clips[0].shape[:2])


def neighbours(clip: Tensor) -> tuple[Tensor, Tensor]:
    """Return each frame's previous and following one, which at a clip's ends is itself."""
    padded = join_clips(clip[:, :1], clip, clip[:, -1:])
    return padded[:, :-2], padded[:, 2:]


def join_clips(*clips: Tensor) -> Tensor:
    """Concatenate ``[B, T, C, H, W]`` clips in time.

    A plain ``torch.cat`` would lose the channels-last layout that fast convolutions need.
    """
    return torch.cat([clip.movedim(2, -1) for clip in clips], dim=1).movedim(-1, 2)
