"""Finding the hard cuts between a video's shots."""

import math

import numpy as np
import numpy.typing as npt
from PIL import Image

from vsod.arrays import Pixels

# No two adjacent frames of DAVIS train pass both, and 99.9% of the joins between its videos do.
_LAYOUT_CHANGE, _PALETTE_CHANGE = 0.06, 0.15
_SAMPLES_PER_SIDE = 64


class ShotCounter:
    """Number the shots of a video: call it with each frame in turn.

    A cut changes both where the colours are and which there are. Motion changes only the first.

    Examples:
        >>> count = ShotCounter()
        >>> [count(np.full((48, 64, 3), level, np.uint8)) for level in (20, 22, 200, 198)]
        [0, 0, 1, 1]
    """

    def __init__(self) -> None:
        self._shot = 0
        self._last: tuple[npt.NDArray[np.float64], npt.NDArray[np.float64]] | None = None

    def __call__(self, frame: Pixels) -> int:
        rows, columns = (max(side // _SAMPLES_PER_SIDE, 1) for side in frame.shape[:2])
        samples = frame[::rows, ::columns]
        layout = np.asarray(Image.fromarray(samples).resize((8, 8), Image.Resampling.BOX)) / 255
        colors = ((samples >> 6) @ (16, 4, 1)).ravel()
        palette = np.bincount(colors, minlength=64) / colors.size
        if self._last is not None:
            by_chance = 6 / math.sqrt(colors.size)  # The palette of a tiny frame is noisy.
            moved = abs(layout - self._last[0]).mean() > _LAYOUT_CHANGE
            recolored = abs(palette - self._last[1]).sum() / 2 > max(_PALETTE_CHANGE, by_chance)
            self._shot += int(moved and recolored)
        self._last = layout, palette
        return self._shot
