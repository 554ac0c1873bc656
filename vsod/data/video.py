"""The files of one video in a dataset."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from vsod.arrays import Mask
from vsod.errors import VsodError
from vsod.media.masks import read_mask


@dataclass
class Video:
    """The files of one video. A still picture is a video of one frame.

    Attributes:
        name: Unique within its dataset.
        frames: In order.
        masks: By frame index: one file, or one for each object. Other frames are only context.
        guides: Ready-made ``"flow"`` and ``"depth"`` files, each by frame index.
        is_still: Whether it comes from a set of still pictures.
    """

    name: str
    frames: list[Path]
    masks: dict[int, list[Path]]
    guides: dict[str, dict[int, Path]] = field(default_factory=dict)
    is_still: bool = False

    @property
    def has_frames(self) -> bool:
        """Whether ``frames`` are real. Where only masks were found, those stand in."""
        return self.frames[0] not in self.masks.get(0, ())

    def scored(self, keep_ends: bool = False) -> list[int]:
        """Return the frames with a mask, less a video's first and last as in the papers."""
        labelled = sorted(self.masks)
        return labelled if keep_ends or self.is_still else labelled[1:-1]

    def read_mask(self, index: int, size: tuple[int, ...] | None = None) -> Mask:
        """Read the union of a frame's masks, which must have the frame's ``size`` if given."""
        masks = [read_mask(path) for path in self.masks[index]]
        size = size or masks[0].shape
        for path, mask in zip(self.masks[index], masks, strict=True):
            if mask.shape != size:
                raise VsodError(
                    f"{path} is {mask.shape[1]}x{mask.shape[0]} but its frame is "
                    f"{size[1]}x{size[0]}: save both at one size"
                )
        return np.logical_or.reduce(masks)
