"""DCFNet (Zhang et al., ICCV 2021)."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, starmap
from typing import Any, cast

import torch
from torch import Tensor, nn

from vsod.models.backbone import Backbone
from vsod.models.network import ChunkMap, SaliencyNetwork
from vsod.models.overlap import overlap
from vsod.modules import ASPP, CrossScaleFusion, FrameChange, TemporalBlock
from vsod.modules.dcfm import Affinity, BranchFusion, KernelGenerator
from vsod.modules.layers import ConvBN, per_frame, resize
from vsod.modules.resized_conv import convolve_resized
from vsod.modules.temporal import Blend

STAGES = 4
# The backbone's levels at strides 8 and 16.
CHANGE_LEVELS = (2, 3)

# One [B, T, width, h, w] tensor per decoder stage, coarsest first. A stage rewrites its own.
Levels = list[Tensor]


class DCFNet(SaliencyNetwork):
    """The Dynamic Context-sensitive Filtering Network.

    A per-frame encoder feeds a four-stage decoder. Each stage ends in a
    ``TemporalBlock``, and so sees one frame further each way. The defaults
    are the released network, which departs from the paper as ``docs/dcfnet.md`` lists.

    Args:
        backbone: A timm ResNet, MobileNet or EfficientNet.
        pretrained_backbone: Download its ImageNet weights.
        width: The decoder's channels.
        input_size: The side to which frames are resized for training and inference.
        output_stride: 16 dilates the backbone's last stage; 32 is cheaper.
        aspp_dilations: Dilations of the context block on the last stage.
        temporal_stages: How many stages have a temporal block, coarsest first. 0 is the
            still-image form used for pre-training, and the "S" ablation.
        spatial_skips: ``False`` feeds the decoder at its coarsest stage only, the "T" ablation.
        frame_change: Add a ``FrameChange`` to the backbone, which the paper
            lacks. The network then sees one more frame each way.
        late_upsampling: Convolve coarse features before upsampling them, and not after as the
            released network does. That has the same parameters and is cheaper.
        affinity: The released ``"sum"`` over pixels, or the size-independent ``"mean"``.
        bidirectional: See ``TemporalBlock``.
        blend: See ``TemporalBlock``.
        dilations: See ``DCFM``.
        branch_fusion: See ``DCFM``.
        kernel_generator: See ``DCFM``.

    Examples:
        >>> DCFNet("resnet18", width=16)(torch.rand(2, 4, 3, 60, 90)).shape
        torch.Size([2, 4, 1, 60, 90])
    """

    subnetwork_options = ("temporal_stages", "frame_change")

    def __init__(
        self,
        backbone: str = "resnet101.tv_in1k",
        pretrained_backbone: bool = False,
        width: int = 128,
        input_size: int = 448,
        output_stride: int = 16,
        aspp_dilations: Sequence[int] = (6, 12, 18),
        temporal_stages: int = STAGES,
        spatial_skips: bool = True,
        affinity: Affinity = "sum",
        bidirectional: bool = True,
        blend: Blend = "gate",
        dilations: Sequence[int] = (1, 3, 5),
        branch_fusion: BranchFusion = "attention",
        kernel_generator: KernelGenerator = "affinity",
        frame_change: bool = False,
        late_upsampling: bool = False,
    ) -> None:
        if not 0 <= temporal_stages <= STAGES:
            raise ValueError(f"temporal_stages must be from 0 to {STAGES}, not {temporal_stages}")
        block_options: dict[str, Any] = {
            "affinity": affinity,
            "bidirectional": bidirectional,
            "blend": blend,
            "dilations": list(dilations),
            "branch_fusion": branch_fusion,
            "kernel_generator": kernel_generator,
        }
        super().__init__(
            input_size,
            backbone=backbone,
            width=width,
            output_stride=output_stride,
            aspp_dilations=list(aspp_dilations),
            temporal_stages=temporal_stages,
            spatial_skips=spatial_skips,
            frame_change=frame_change,
            late_upsampling=late_upsampling,
            **block_options,
        )
        self.past_frames = temporal_stages + frame_change
        self.future_frames = self.past_frames if bidirectional else 0

        self.backbone = Backbone(backbone, pretrained_backbone, output_stride)
        *skip_channels, top_channels = self.backbone.channels[1:]
        self.change = None
        if frame_change:
            channels = [self.backbone.channels[level] for level in CHANGE_LEVELS]
            self.change = FrameChange(channels, bidirectional=bidirectional)
        self.aspp = ASPP(top_channels, 2 * width, aspp_dilations)
        self.fusion = CrossScaleFusion(
            [*skip_channels, 2 * width],
            self.backbone.strides[1:],
            width,
            targets=range(STAGES) if spatial_skips else [STAGES - 1],
        )
        self.decoder = nn.ModuleList(
            _Gather(width, stage, late_upsampling) for stage in range(STAGES)
        )
        self.temporal = nn.ModuleList(
            TemporalBlock(width, **block_options) for _ in range(temporal_stages)
        )
        self.head = _Head(width, late_upsampling)

    def forward_clips(self, clips: Tensor) -> Tensor:
        levels = self._encode(clips)
        for stage, gather in enumerate(self.decoder):
            levels = self._refine(stage, gather(levels))
        return self.head(levels, clips.shape[-2:])

    def stream(
        self, chunks: Iterable[Sequence[Tensor]], map_chunks: ChunkMap = map
    ) -> Iterator[Tensor]:
        """Like the base method, but carry features between chunks, so that nothing runs twice."""
        chunks = iter(chunks)
        if (first := next(chunks, None)) is None:
            return
        clips = (self._as_clips(chunk[0], None) for chunk in chain([first], chunks))
        windows = self._with_neighbours(clips, needed=self.change is not None)
        features: Iterator[Levels] = map_chunks(lambda w: self._encode(w[0][0], w[1]), windows)
        for stage, gather in enumerate(self.decoder):
            windows = self._with_neighbours(map(gather, features), stage < len(self.temporal))
            features = starmap(partial(self._refine, stage), windows)
        yield from map(partial(self.head, size=first[0].shape[-2:]), features)

    def streamed_parts(self) -> list[nn.Module]:
        # The temporal blocks see more shapes and offsets than torch.compile will keep.
        return [self.backbone, self.aspp, self.fusion, self.head.predict]

    def _with_neighbours(
        self, chunks: Iterable[Sequence[Tensor]], needed: bool
    ) -> Iterator[tuple[list[Tensor], slice]]:
        return overlap(chunks, past=int(needed), future=int(needed and self.future_frames > 0))

    def _encode(self, clips: Tensor, due: slice = slice(None)) -> Levels:
        changes = [] if self.change is None else self.change(clips, due)
        additions = {at: c.flatten(0, 1) for at, c in zip(CHANGE_LEVELS, changes, strict=False)}
        clips = clips[:, due]
        _, *skips, top = self.backbone(clips.flatten(0, 1), additions)
        fused = self.fusion([*skips, self.aspp(top)])
        unfed = skips[: STAGES - len(fused)]
        blanks = [fused[0].new_zeros(*fused[0].shape[:2], *skip.shape[-2:]) for skip in unfed]
        return [level.unflatten(0, clips.shape[:2]) for level in reversed([*blanks, *fused])]

    def _refine(self, stage: int, levels: Levels, due: slice = slice(None)) -> Levels:
        refined = [level[:, due] for level in levels]
        if stage < len(self.temporal):
            refined[stage] = self.temporal[stage](levels[stage], due)
        return refined


class _Links(nn.ModuleList):
    """A convolution for each of several stages, which also brings it to one size."""

    def __init__(self, width: int, count: int, late_upsampling: bool) -> None:
        super().__init__(ConvBN(width, width) for _ in range(count))
        self.late_upsampling = late_upsampling

    def forward(self, levels: Sequence[Tensor], size: Sequence[int]) -> list[Tensor]:
        pairs = zip(cast(Iterable[ConvBN], self), levels, strict=True)
        if self.late_upsampling:
            return [resize(link(level), size) for link, level in pairs]
        return [convolve_resized(link, level, size) for link, level in pairs]


class _Gather(nn.Module):
    """Add the outputs of all coarser stages to one stage's encoder features."""

    def __init__(self, width: int, stage: int, late_upsampling: bool) -> None:
        super().__init__()
        self.links = _Links(width, stage, late_upsampling)

    def forward(self, levels: Levels) -> Levels:
        stage = len(self.links)
        total = per_frame(self._add, *levels[: stage + 1])
        return [*levels[:stage], total, *levels[stage + 1 :]]

    def _add(self, *levels: Tensor) -> Tensor:
        *coarser, own = levels
        return sum(self.links(coarser, own.shape[-2:]), own)


class _Head(nn.Module):
    """Predict logits from the outputs of all four stages."""

    def __init__(self, width: int, late_upsampling: bool) -> None:
        super().__init__()
        self.links = _Links(width, STAGES, late_upsampling)
        self.predict = nn.Sequential(
            ConvBN(STAGES * width, width), ConvBN(width, 2 * width), nn.Conv2d(2 * width, 1, 1)
        )

    def forward(self, levels: Levels, size: Sequence[int]) -> Tensor:
        return per_frame(lambda *frames: resize(self._predict(frames), size), *levels)

    def _predict(self, levels: Sequence[Tensor]) -> Tensor:
        linked = self.links(levels, levels[-1].shape[-2:])
        return self.predict(torch.cat(linked[::-1], dim=1))
