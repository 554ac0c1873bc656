"""GTNet (Ji et al., ICIP 2021)."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor, nn

from vsod.flow import FlowSettings
from vsod.models.backbone import Backbone
from vsod.models.guides import GuideKind
from vsod.models.network import SaliencyNetwork
from vsod.modules import RFB, PartialDecoder, Teaching, TemporalModulator
from vsod.modules.layers import resize, shaped_like
from vsod.modules.modulator import SpatialGate, TeachingMask
from vsod.options import FlowMethod, check_choice

Streams = Literal["both", "motion", "appearance"]
Decoder = Literal["partial", "plain"]

DECODED_LEVELS = 3


class TaughtOutputs(NamedTuple):
    """The student's logits, which are the prediction, and the teacher's."""

    logits: Tensor
    motion_logits: Tensor


class GTNet(SaliencyNetwork):
    """The Guidance and Teaching Network.

    A motion branch reads a picture of the optical flow, and an appearance branch reads the frame.
    Motion features join the appearance backbone at every level, through
    ``TemporalModulator``. The motion branch's own prediction then steers the
    appearance decoder, through ``Teaching``. The defaults are the paper's
    network; ``docs/gtnet.md`` lists what the paper leaves open.

    Args:
        backbone: A timm ResNet, MobileNet or EfficientNet. Each branch has its own.
        pretrained_backbone: Download its ImageNet weights.
        width: The channels of the receptive field blocks.
        input_size: The side to which frames are resized for training and inference.
        guide: What the motion branch reads. ``"depth"`` is the RGB-D network of appendix B.4.
        flow_method: How flow is estimated, for training and inference alike.
        flow_size: The side at which it is estimated.
        streams: ``"motion"`` and ``"appearance"`` keep one branch: "+M" and "+A" in Table 1.
        channel_attention: See ``TemporalModulator``.
        spatial_attention: See ``TemporalModulator``.
        spatial_gate: See ``TemporalModulator``.
        learned_gain: See ``TemporalModulator``.
        teaching: Whether the motion branch's prediction steers the appearance decoder.
        teaching_mask: See ``Teaching``.
        teacher_decoder: ``"plain"`` adds the motion branch's levels up instead of decoding them.
        student_decoder: The same for the appearance branch.

    Examples:
        >>> frames, flow_pictures = torch.rand(2, 1, 4, 3, 60, 90)
        >>> GTNet("resnet18")(frames, flow_pictures).shape
        torch.Size([1, 4, 1, 60, 90])
    """

    subnetwork_options = ("streams",)

    def __init__(
        self,
        backbone: str = "resnet50.tv_in1k",
        pretrained_backbone: bool = False,
        width: int = 32,
        input_size: int = 352,
        guide: GuideKind = "flow",
        flow_method: FlowMethod = "raft",
        flow_size: int = 352,
        streams: Streams = "both",
        channel_attention: bool = True,
        spatial_attention: bool = True,
        spatial_gate: SpatialGate = "sigmoid",
        learned_gain: bool = False,
        teaching: bool = True,
        teaching_mask: TeachingMask = "probabilities",
        teacher_decoder: Decoder = "partial",
        student_decoder: Decoder = "partial",
    ) -> None:
        modulator_options: dict[str, Any] = {
            "channel_attention": channel_attention,
            "spatial_attention": spatial_attention,
            "spatial_gate": spatial_gate,
            "learned_gain": learned_gain,
        }
        super().__init__(
            input_size,
            backbone=backbone,
            width=width,
            guide=check_choice("guide", guide, GuideKind),
            flow_method=flow_method,
            flow_size=flow_size,
            streams=check_choice("streams", streams, Streams),
            teaching=teaching,
            teaching_mask=teaching_mask,
            teacher_decoder=check_choice("teacher_decoder", teacher_decoder, Decoder),
            student_decoder=check_choice("student_decoder", student_decoder, Decoder),
            **modulator_options,
        )
        self.streams = streams
        if streams != "appearance":
            self.guide = guide
            self.flow = FlowSettings(flow_method, flow_size) if guide == "flow" else None
            self.motion = _Branch(Backbone(backbone, pretrained_backbone), width, teacher_decoder)
        if streams != "motion":
            self.appearance = _Branch(
                Backbone(backbone, pretrained_backbone), width, student_decoder
            )
        if streams == "both":
            self.modulators = nn.ModuleList(
                TemporalModulator(channels, **modulator_options)
                for channels in self.motion.backbone.channels
            )
            self.teaching = Teaching(teaching_mask) if teaching else None
            self.output_weights = {"logits": 0.5, "motion_logits": 0.5}  # Eq. 12.

    def forward_clips(self, clips: Tensor, guide: Tensor | None = None) -> Tensor:
        return shaped_like(self._predict(clips, guide)[0], clips)

    def outputs(self, frames: Tensor, guide: Tensor | None = None) -> NamedTuple:
        if self.streams != "both":
            return super().outputs(frames, guide)
        maps = self._predict(*self._as_clips(frames, guide))
        return TaughtOutputs(*(shaped_like(logits, frames) for logits in maps))

    def _predict(self, clips: Tensor, guide: Tensor | None = None) -> list[Tensor]:
        """Return the coarse logits of each branch for every frame, the prediction first."""
        frames = clips.flatten(0, 1)
        if guide is None:
            return [self.appearance.decode(self.appearance.backbone(frames))]
        motion = self.motion.backbone(guide.flatten(0, 1))
        teacher = self.motion.decode(motion)
        if self.streams == "motion":
            return [teacher]
        levels = self._guided_levels(frames, motion)[-DECODED_LEVELS:]
        if self.teaching is not None:
            levels = [self.teaching(level, teacher) for level in levels]
        return [self.appearance.decode(levels), teacher]

    def _guided_levels(self, frames: Tensor, motion: Sequence[Tensor]) -> list[Tensor]:
        """Eq. 1: each appearance stage takes the one before it plus the modulated motion."""
        guidance = (
            modulate(level) for modulate, level in zip(self.modulators, motion, strict=True)
        )
        return self.appearance.backbone(frames, dict(enumerate(guidance)))


class _Branch(nn.Module):
    """A backbone, and the blocks that turn its coarsest levels into logits (eqs. 5 and 8)."""

    def __init__(self, backbone: Backbone, width: int, decoder: Decoder) -> None:
        super().__init__()
        self.backbone = backbone
        self.rfbs = nn.ModuleList(RFB(c, width) for c in backbone.channels[-DECODED_LEVELS:])
        self.decoder = PartialDecoder(width) if decoder == "partial" else _PlainHead(width)

    def decode(self, levels: Sequence[Tensor]) -> Tensor:
        pairs = zip(self.rfbs, levels[-DECODED_LEVELS:], strict=True)
        return self.decoder(*(rfb(level) for rfb, level in pairs))


class _PlainHead(nn.Module):
    """What stands in for a decoder in the ablations: the sum of the levels, projected to logits."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.predict = nn.Conv2d(channels, 1, 1)

    def forward(self, *levels: Tensor) -> Tensor:
        resized = [resize(level, levels[0].shape[-2:]) for level in levels]
        return self.predict(torch.stack(resized).sum(dim=0))
