"""Cropping and resizing pictures and per-pixel numbers alike."""

import numpy as np
import numpy.typing as npt
from PIL import Image

from vsod.arrays import Field, Pixels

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


def _resize(image: Image.Image, size: Size, box: Box) -> Image.Image:
    left, top, right, bottom = box.clip(0, 1) * np.tile(image.size, 2)
    return image.resize((size[1], size[0]), Image.Resampling.BILINEAR, (left, top, right, bottom))
