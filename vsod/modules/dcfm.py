"""The dynamic context-sensitive filtering module (Zhang et al., ICCV 2021, section 3.2)."""

from collections.abc import Sequence
from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.modules.layers import ConvBN, global_average
from vsod.options import check_choice

Affinity = Literal["mean", "sum"]
BranchFusion = Literal["attention", "sum"]
KernelGenerator = Literal["affinity", "stacked"]

KERNEL_SIZE = 3
# The kernel generator grows with the cube of its width, so wide features stop at the paper's.
WIDEST_DEFAULT_FILTER = 32


def dynamic_conv2d(features: Tensor, kernels: Tensor, dilation: int = 1) -> Tensor:
    """Convolve each sample with its own kernel, keeping its size.

    This is a matrix product over shifted copies. A grouped convolution would do the same, but
    exports to ONNX only with a fixed batch size.

    Args:
        features: ``[N, C, H, W]``.
        kernels: ``[N, C_out, C, k, k]``, with ``k`` odd.
        dilation: The spacing of a kernel's taps.

    Returns:
        ``[N, C_out, H, W]``.
    """
    height, width = features.shape[-2:]
    offsets = range(0, kernels.shape[-1] * dilation, dilation)
    padded = F.pad(features, [offsets[-1] // 2] * 4).movedim(1, -1)
    taps = [padded[:, y : y + height, x : x + width] for y in offsets for x in offsets]
    filtered = torch.cat(taps, dim=-1).flatten(1, 2) @ kernels.permute(0, 3, 4, 2, 1).flatten(1, 3)
    return filtered.unflatten(1, (height, width)).movedim(-1, 1)


class DynamicFilterUnit(nn.Module):
    """Filter features with a 3x3 kernel made from them and their context (eqs. 2 and 3).

    With Q from the context and K and V from the features, each read as channels by pixels:

        kernel = conv(pool(softmax(Q Kᵀ) V + Q))        output = kernel * V + bias

    As in the released code, the affinity is between channels and the pooling is *to* 3x3.

    Args:
        channels: Channels of ``features``.
        context_channels: Channels of ``context``.
        out_channels: Channels of Q, K, V and the output.
        dilation: The spacing of the kernel's taps.
        affinity: Whether Q Kᵀ is a mean or a sum over pixels. The released sum makes the softmax
            sharper on larger frames.
        kernel_generator: ``"stacked"`` makes the kernel by three convolutions on the context
            alone, the paper's "st" ablation.

    Examples:
        >>> unit = DynamicFilterUnit(16, context_channels=24, out_channels=8, dilation=3)
        >>> unit(torch.rand(2, 16, 9, 11), torch.rand(2, 24, 9, 11)).shape
        torch.Size([2, 8, 9, 11])
    """

    def __init__(
        self,
        channels: int,
        context_channels: int,
        out_channels: int,
        dilation: int = 1,
        affinity: Affinity = "mean",
        kernel_generator: KernelGenerator = "affinity",
    ) -> None:
        super().__init__()
        self.dilation = dilation
        self.affinity = check_choice("affinity", affinity, Affinity)
        self.kernel_generator = check_choice("kernel_generator", kernel_generator, KernelGenerator)
        if kernel_generator == "affinity":
            self.query = nn.Conv2d(context_channels, out_channels, 1)
            self.key = nn.Conv2d(channels, out_channels, 1)
        else:
            self.stack = nn.Sequential(
                nn.Conv2d(context_channels, out_channels, 3, padding=1),
                nn.ReLU(inplace=True),
                nn.Conv2d(out_channels, out_channels, 3, padding=1),
                nn.ReLU(inplace=True),
            )
        self.value = nn.Conv2d(channels, out_channels, 1)
        self.to_kernel = nn.Conv2d(out_channels, out_channels**2, 1)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, features: Tensor, context: Tensor) -> Tensor:
        value = self.value(features)
        # Every step from here to the kernel is linear, so pooling comes first and saves the rest.
        if self.kernel_generator == "affinity":
            query = self.query(context)
            weights = self._channel_affinity(query, self.key(features)).to(value.dtype)
            grid = _pool(query)
            grid = grid + (weights @ _pool(value).flatten(2)).view_as(grid)
        else:
            grid = _pool(self.stack(context))
        kernels = self.to_kernel(grid).unflatten(1, (-1, value.shape[1]))
        return (
            dynamic_conv2d(value, kernels, self.dilation) + self.bias.to(value.dtype)[:, None, None]
        )

    def _channel_affinity(self, query: Tensor, key: Tensor) -> Tensor:
        # A sum over thousands of pixels overflows float16 and is too coarse in bfloat16.
        with torch.autocast(query.device.type, enabled=False):
            scores = query.float().flatten(2) @ key.float().flatten(2).mT
            if self.affinity == "mean":
                scores = scores / (query.shape[-2] * query.shape[-1])
            return scores.softmax(dim=-1)


class DCFM(nn.Module):
    """Filter a frame's features with kernels that a neighbouring frame helps to make.

    One ``DynamicFilterUnit`` runs per dilation, and learned scores weigh their outputs
    (eqs. 1 to 5). Both inputs and the output are ``[N, channels, H, W]``.

    Args:
        channels: Channels of both frames' features.
        filter_channels: Width of the dynamic kernels. The default is a quarter of ``channels``,
            and at most 32.
        dilations: One unit is built for each.
        branch_fusion: ``"sum"`` adds the units' outputs without scores, the "noGA" ablation.
        affinity: See ``DynamicFilterUnit``.
        kernel_generator: See ``DynamicFilterUnit``. Its context is then the sum of both
            frames.

    Examples:
        >>> current, neighbour = torch.rand(2, 3, 40, 14, 18)
        >>> DCFM(40)(current, neighbour).shape
        torch.Size([3, 40, 14, 18])
    """

    def __init__(
        self,
        channels: int,
        filter_channels: int | None = None,
        dilations: Sequence[int] = (1, 3, 5),
        branch_fusion: BranchFusion = "attention",
        affinity: Affinity = "mean",
        kernel_generator: KernelGenerator = "affinity",
    ) -> None:
        super().__init__()
        check_choice("branch_fusion", branch_fusion, BranchFusion)
        if not dilations or min(dilations) < 1:
            raise ValueError(f"dilations must be one or more positive numbers, not {dilations}")
        if filter_channels is None:
            filter_channels = min(max(channels // 4, 1), WIDEST_DEFAULT_FILTER)
        reduced = 2 * filter_channels
        self.kernel_generator = kernel_generator
        self.reduce = nn.Conv2d(channels, reduced, 1, bias=False)
        self.units = nn.ModuleList(
            DynamicFilterUnit(
                reduced, channels, filter_channels, dilation, affinity, kernel_generator
            )
            for dilation in dilations
        )
        scored = branch_fusion == "attention" and len(dilations) > 1
        self.scores = nn.ModuleList(nn.Linear(filter_channels, 1) for _ in dilations if scored)
        self.merge = ConvBN(filter_channels, reduced, bias=True)
        self.expand = nn.Conv2d(reduced, channels, 1, bias=False)

    def forward(self, current: Tensor, neighbour: Tensor) -> Tensor:
        context = neighbour + current if self.kernel_generator == "stacked" else neighbour
        reduced = self.reduce(current)
        branches = [unit(reduced, context) for unit in self.units]
        if self.scores:
            scores = [
                score(global_average(b)) for score, b in zip(self.scores, branches, strict=True)
            ]
            weights = torch.stack(scores).softmax(dim=0).to(reduced.dtype)[..., None, None]
            branches = [b * weight for b, weight in zip(branches, weights.unbind(), strict=True)]
        return self.expand(self.merge(sum(branches[1:], branches[0])))


def _pool(features: Tensor) -> Tensor:
    if torch.compiler.is_exporting():
        # ONNX spells uneven windows out pixel by pixel. One axis at a time, that stays short.
        features = F.adaptive_avg_pool2d(features, (KERNEL_SIZE, features.shape[-1]))
    return F.adaptive_avg_pool2d(features, KERNEL_SIZE)
