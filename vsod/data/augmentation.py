"""Random changes, drawn once for a whole clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor
from torchvision.transforms.v2 import functional as transforms

from vsod.arrays import Field, Mask, Pixels
from vsod.data.invented_flow import invent_flow
from vsod.data.scenes import Picture, Scenes
from vsod.flow import FlowSettings
from vsod.media.geometry import Box, resize_pixels
from vsod.models.guides import guide_picture


@dataclass
class Augmentation:
    """A crop, flips and colour jitter, the same for every frame of a clip, and motion for stills.

    Args:
        min_area: The smallest share of a frame that the crop keeps.
        max_area: The largest.
        max_stretch: The largest factor between the crop's aspect ratio and the frame's.
        horizontal_flip: The probability of mirroring left to right.
        vertical_flip: The probability of mirroring top to bottom.
        color_jitter: The largest relative change of brightness, contrast and saturation.
        drift: A still picture becomes a moving clip by a crop that glides towards a second
            random one. This is the share of the way that it covers per frame.
        animation: The probability that a still is instead warped along invented flow, so that its
            object moves against the background. It acts on clips of two frames or more, for
            networks that read no flow or depth.
        freeze: The probability that a video gives one frame, which is then treated as a still.
        invented_flow: The probability that a still picture gets invented flow, and not none.
        scenes: Empty scenes, small or distant objects, and still distractors.
    """

    min_area: float = 0.5
    max_area: float = 1.0
    max_stretch: float = 4 / 3
    horizontal_flip: float = 0.5
    vertical_flip: float = 0.0
    color_jitter: float = 0.3
    drift: float = 0.25
    animation: float = 0.0
    invented_flow: float = 0.7
    scenes: Scenes = field(default_factory=Scenes)
    freeze: float = 0.0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if name not in ("max_stretch", "scenes") and not 0 <= value <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {value}")

    def flow_for_still(self, mask: Mask, random: np.random.Generator) -> Field:
        """Return invented flow or, so that lone pictures work too, no motion."""
        if random.random() < self.invented_flow:
            return invent_flow(mask, random)
        return np.zeros((1, 1, 2), np.float32)

    def apply(
        self,
        pictures: Sequence[Picture],
        length: int,
        size: int,
        random: np.random.Generator,
        flow: FlowSettings | None = None,
    ) -> tuple[Tensor, Tensor, Tensor | None]:
        """Make a clip from ``length`` frames, or from one still.

        Their guides are flow if ``flow`` gives its settings, and else depth.

        Returns:
            Frames ``[T, 3, size, size]``, soft masks ``[T, 1, size, size]`` and, if the pictures
            have one, their guide, shaped like the frames. All are in [0, 1].
        """
        boxes = [self._draw_box(random)] * length
        if len(pictures) == 1:
            step = (self._draw_box(random) - boxes[0]) * min(self.drift, 1 / length)
            boxes = [box + index * step for index, box in enumerate(boxes)]
            pictures = list(pictures) * length
        chances = self.vertical_flip, self.horizontal_flip
        flips = tuple(axis for axis, chance in enumerate(chances) if random.random() < chance)

        frames, masks, guides = [], [], []
        for (pixels, mask, guide), box in zip(pictures, boxes, strict=True):
            frames.append(resize_pixels(pixels, (size, size), box))
            masks.append(resize_pixels(mask * np.uint8(255), (size, size), box)[..., None])
            if guide is not None:
                guides.append(guide_picture(guide, flow, size, box, flips))
        return (
            self._jitter(_as_clip(frames, flips), random),
            _as_clip(masks, flips),
            torch.stack(guides) if guides else None,
        )

    def _draw_box(self, random: np.random.Generator) -> Box:
        area = random.uniform(self.min_area, self.max_area)
        stretch = math.pow(self.max_stretch, random.uniform(-1, 1))
        sides = np.sqrt([area * stretch, area / stretch]).clip(max=1)
        corner = random.random(2) * (1 - sides)
        return np.concatenate([corner, corner + sides])

    def _jitter(self, frames: Tensor, random: np.random.Generator) -> Tensor:
        brightness, contrast, saturation = 1 + self.color_jitter * random.uniform(-1, 1, 3)
        frames = transforms.adjust_brightness(frames, brightness)
        return transforms.adjust_saturation(
            transforms.adjust_contrast(frames, contrast), saturation
        )


def _as_clip(views: list[Pixels], flips: tuple[int, ...]) -> Tensor:
    clip = torch.from_numpy(np.stack(views)).movedim(-1, 1).contiguous()
    return clip.flip([axis - 2 for axis in flips]).float().div_(255)
