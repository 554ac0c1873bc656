"""A convolution of enlarged features, computed at their own, smaller size."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.modules.layers import ConvBN, resize


def convolve_resized(layer: ConvBN, features: Tensor, size: Sequence[int]) -> Tensor:
    """Return ``layer(resize(features, size))`` for a plain 3x3 ``ConvBN``, with less work.

    Resizing treats all channels alike, so each of the nine taps can mix them first. What is left,
    to enlarge, shift and sum the taps, is one matrix product along each axis. At four times the
    side, that is a fifth of the arithmetic. At twice the side, it gains nothing.

    Examples:
        >>> convolve_resized(ConvBN(8, 4), torch.rand(2, 8, 5, 7), (20, 27)).shape
        torch.Size([2, 4, 20, 27])
    """
    if size[0] <= 2 * features.shape[-2]:
        return layer(resize(features, size))
    return layer.relu(layer.bn(_taps_first(layer.conv, features, size)))


def _taps_first(conv: nn.Conv2d, features: Tensor, size: Sequence[int]) -> Tensor:
    height, width = features.shape[-2:]
    # Rows of taps run over (kernel row, y), and columns over (x, kernel column).
    pixels = features.flatten(2).mT[:, None]
    taps = pixels @ conv.weight.permute(2, 1, 3, 0).flatten(2)
    taps = taps.reshape(-1, 3 * height, 3 * width, conv.out_channels)
    down = _shifted_resizing(height, size[0], features).permute(2, 0, 1).flatten(1)
    across = _shifted_resizing(width, size[1], features).permute(2, 1, 0).flatten(1)
    convolved = (down[None] @ (across[None] @ taps).flatten(2)).unflatten(2, (size[1], -1))
    return (convolved if conv.bias is None else convolved + conv.bias).movedim(-1, 1)


def _shifted_resizing(old: int, new: int, like: Tensor) -> Tensor:
    """Return ``[3, old, new]``: what each old position gives each new one, through each tap."""
    weights = resize(torch.eye(old, device=like.device)[None, None], (old, new))[0, 0]
    padded = F.pad(weights, (1, 1))
    return torch.stack([padded[:, tap : tap + new] for tap in range(3)]).to(like.dtype)
