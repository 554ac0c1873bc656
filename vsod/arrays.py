"""The kinds of NumPy array that the packages pass to one another."""

from typing import Any

import numpy as np
import numpy.typing as npt

# Grey ``[H, W]``, RGB ``[H, W, 3]`` or RGBA.
Pixels = npt.NDArray[np.uint8]
# Where the object is: ``[H, W]``.
Mask = npt.NDArray[np.bool_]
# Numbers for each pixel: ``[H, W]`` or ``[H, W, C]``.
Field = npt.NDArray[np.float32]


def box_around(shape: npt.NDArray[Any], margin: int = 0, grid: int = 1) -> tuple[slice, ...]:
    """Return the rows and columns around an array's non-zero pixels, of which it must have some.

    Examples:
        >>> np.ones((9, 9))[box_around(np.pad([[1]], 4), margin=1, grid=2)].shape
        (4, 4)
    """
    spans = (np.flatnonzero(shape.max(axis=axis)) for axis in (1, 0))
    return tuple(slice(max(s[0] - margin, 0) // grid * grid, s[-1] + margin + 1) for s in spans)
