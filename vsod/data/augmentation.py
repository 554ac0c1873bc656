"""Random changes, drawn once for a whole clip."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import numpy.typing as npt
import torch
from PIL import Image
from torch import Tensor
from torchvision.transforms.v2 import functional as transforms

from vsod.media.pictures import Pixels

# Left, top, right and bottom, as shares of the picture's sides.
Box = npt.NDArray[np.float64]


@dataclass
class Augmentation:
    """A crop, flips and colour jitter, the same for every frame of a clip.

    DCFNet's own is ``Augmentation(min_area=0.7, vertical_flip=0.5, color_jitter=0)``.

    Args:
        min_area: The smallest share of a frame that the crop keeps.
        max_stretch: The largest factor between the crop's aspect ratio and the frame's.
        horizontal_flip: The probability of mirroring left to right.
        vertical_flip: The probability of mirroring top to bottom.
        color_jitter: The largest relative change of brightness, contrast and saturation.
        drift: A still picture becomes a moving clip by a crop that glides towards a second
            random one. This is the share of the way that it covers per frame.
    """

    min_area: float = 0.5
    max_stretch: float = 4 / 3
    horizontal_flip: float = 0.5
    vertical_flip: float = 0.0
    color_jitter: float = 0.3
    drift: float = 0.25

    def __post_init__(self) -> None:
        for name in ("min_area", "horizontal_flip", "vertical_flip", "color_jitter", "drift"):
            if not 0 <= getattr(self, name) <= 1:
                raise ValueError(f"{name} must be from 0 to 1, not {getattr(self, name)}")

    def apply(
        self,
        labelled: Sequence[tuple[Pixels, npt.NDArray[np.bool_]]],
        length: int,
        size: int,
        random: np.random.Generator,
    ) -> tuple[Tensor, Tensor]:
        """Make a clip from ``length`` frames and their masks, or from one still and its mask.

        Returns:
            Frames ``[T, 3, size, size]`` and soft masks ``[T, 1, size, size]``, in [0, 1].
        """
        boxes = [self._draw_box(random)] * length
        if len(labelled) == 1:
            step = (self._draw_box(random) - boxes[0]) * min(self.drift, 1 / length)
            boxes = [box + index * step for index, box in enumerate(boxes)]
            labelled = list(labelled) * length
        views = [
            np.dstack([_crop(frame, box, size), _crop(mask * np.uint8(255), box, size)])
            for (frame, mask), box in zip(labelled, boxes, strict=True)
        ]
        chances = {-1: self.horizontal_flip, -2: self.vertical_flip}
        flipped = [axis for axis, chance in chances.items() if random.random() < chance]
        clip = torch.from_numpy(np.stack(views)).movedim(-1, 1).flip(flipped).contiguous() / 255
        return self._jitter(clip[:, :3], random), clip[:, 3:]

    def _draw_box(self, random: np.random.Generator) -> Box:
        area = random.uniform(self.min_area, 1)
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


def _crop(pixels: Pixels, box: Box, size: int) -> Pixels:
    image = Image.fromarray(pixels)
    left, top, right, bottom = box.clip(0, 1) * np.tile(image.size, 2)
    return np.asarray(
        image.resize((size, size), Image.Resampling.BILINEAR, (left, top, right, bottom))
    )
