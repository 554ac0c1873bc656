"""Cropping and resizing pictures and per-pixel numbers alike."""

from typing import Any

import numpy as np
import numpy.typing as npt
from PIL import Image

from vsod.media.pictures import Pixels

# Numbers for each pixel: ``[H, W]`` or ``[H, W, C]``.
Field = npt.NDArray[np.float32]
# Left, top, right and bottom, as shares of the picture's sides.
Box = npt.NDArray[np.float64]
# Height and width.
Size = tuple[int, ...]

WHOLE: Box = np.array([0.0, 0.0, 1.0, 1.0])


def resize_pixels(pixels: Pixels, size: Size, box: Box = WHOLE) -> Pixels:
    """Resize a box of a grey or RGB picture with the antialiased bilinear filter."""
    return np.array(_resize(Image.fromarray(pixels), size, box))


def resize_field(field: Field, size: Size, box: Box = WHOLE) -> Field:
    """Do the same to a field, without rounding it."""
    if field.ndim == 3:
        return np.dstack([resize_field(plane, size, box) for plane in np.moveaxis(field, -1, 0)])
    return np.array(_resize(Image.fromarray(field.astype(np.float32)), size, box))


def box_around(shape: npt.NDArray[Any], margin: int = 0, grid: int = 1) -> tuple[slice, ...]:
    """Return the rows and columns around an array's non-zero pixels, of which it must have some.

    Example:
        >>> np.ones((9, 9))[box_around(np.pad([[1]], 4), margin=1, grid=2)].shape
        (4, 4)
    """
    spans = (np.flatnonzero(shape.max(axis=axis)) for axis in (1, 0))
    return tuple(slice(max(s[0] - margin, 0) // grid * grid, s[-1] + margin + 1) for s in spans)


def _resize(image: Image.Image, size: Size, box: Box) -> Image.Image:
    left, top, right, bottom = box.clip(0, 1) * np.tile(image.size, 2)
    return image.resize((size[1], size[0]), Image.Resampling.BILINEAR, (left, top, right, bottom))
