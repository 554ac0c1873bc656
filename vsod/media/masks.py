"""Reading masks and predicted maps, however they were saved."""

from pathlib import Path

import numpy as np
import numpy.typing as npt
from PIL import Image

from vsod.media.pictures import Pixels, eight_bit, opened_picture

Mask = npt.NDArray[np.bool_]

VOID_INDEX = 255
_VOID_COLOR = (224, 224, 192)  # In the palette that DAVIS shares with Pascal VOC.
_MOST_LABELS = 16
_JPEG_TINT = 32  # The most colour that compression adds to a grey picture.


def read_mask(path: Path) -> Mask:
    """Read a mask as Boolean ``[H, W]``, by the rules in ``docs/datasets.md``."""
    with opened_picture(path) as image:
        objects = _colored_objects(image)
        if objects is not None and image.mode == "P":
            return objects
        is_colored = objects is not None
        if objects is None:
            objects = _grey_objects(image)
        if image.has_transparency_data:
            opaque = np.asarray(image.convert("RGBA").getchannel("A")) > 128
            if not opaque.all():  # A cut-out, or strokes on a clear layer.
                visible = objects & opaque
                return opaque if is_colored or not visible.any() else visible
        return objects


def read_fbms_mask(path: Path) -> Mask:
    """Read one of FBMS's own masks: objects in colours on white, or in greys on black."""
    with opened_picture(path) as image:
        if image.mode == "RGB":
            return np.asarray(image).min(axis=2) < 255
        return np.asarray(image) > 0


def read_map(path: Path) -> Pixels:
    """Read a predicted map as uint8 ``[H, W]``: its first channel, or its coloured objects."""
    with opened_picture(path) as image:
        if image.mode == "P" and (objects := _colored_objects(image)) is not None:
            return objects * np.uint8(255)
        if image.mode in ("RGB", "RGBA", "LA"):
            return np.array(image.getchannel(0))
        return np.array(eight_bit(image).convert("L"))


def _colored_objects(image: Image.Image) -> Mask | None:
    """Return the objects of a mask that has a colour for each, or ``None`` if it is grey."""
    if image.mode not in ("P", "RGB", "RGBA"):
        return None
    red, green, blue = planes = [np.asarray(plane) for plane in image.convert("RGB").split()]
    high, low = np.maximum.reduce(planes), np.minimum.reduce(planes)
    if (high - low).max() < _JPEG_TINT:
        return None
    if image.mode != "P":
        void = (red == _VOID_COLOR[0]) & (green == _VOID_COLOR[1]) & (blue == _VOID_COLOR[2])
        return (high >= 64) & ~void  # The palette's darkest colours are 64 and 128.
    indices = np.asarray(image)
    # Optimisers reorder palettes, so black is the background wherever there is some.
    objects: Mask = high > 0 if not high.all() else indices != 0
    return objects & (indices != VOID_INDEX)


def _grey_objects(image: Image.Image) -> Mask:
    grey = np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("L"))
    top = grey.max()
    if top > 128:
        return grey > (128 if top <= 255 else 128 * 257)
    if top <= 1:
        return grey > 0.5
    # Dark and with few levels, it holds one label for each object.
    return grey > (grey.min() if len(np.unique(grey)) <= _MOST_LABELS else 128)
