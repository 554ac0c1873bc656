"""The turns and mirrorings that a video asks its player for."""

from typing import NamedTuple

import av
import numpy as np

from vsod.arrays import Pixels


class Orientation(NamedTuple):
    """Whether to swap rows with columns, and then which way to read each."""

    transposed: bool = False
    row_step: int = 1
    column_step: int = 1

    @classmethod
    def of(cls, frame: av.VideoFrame) -> "Orientation":
        """Read the display matrix. PyAV's ``rotation`` mistakes a mirroring for a half turn."""
        matrix = frame.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return cls()
        # A pixel at (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        transposed = abs(b) > abs(a)
        down, across = (b, c) if transposed else (d, a)
        return cls(transposed, -1 if down < 0 else 1, -1 if across < 0 else 1)

    def apply(self, pixels: Pixels) -> Pixels:
        """Return ``[H, W, 3]`` pixels as they are meant to be seen."""
        swapped = pixels.swapaxes(0, 1) if self.transposed else pixels
        return np.ascontiguousarray(swapped[:: self.row_step, :: self.column_step])
