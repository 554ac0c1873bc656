"""Reading masks and predicted maps, however they were saved."""

from pathlib import Path

import numpy as np
from PIL import Image

from vsod.arrays import Mask, Pixels
from vsod.errors import VsodError
from vsod.media.pictures import opened_picture

MOST_LABELS = 16
_VOID = 255
_VOID_COLOR = (224, 224, 192)  # In the palette that DAVIS shares with Pascal VOC.
_TINT = 32  # The most colour that compression adds to a grey picture.


def read_mask(path: Path) -> Mask:
    """Read a mask as Boolean ``[H, W]``, by the rules in ``docs/datasets.md``."""
    with opened_picture(path) as image:
        if path.name.lower().endswith("_gt.ppm"):  # FBMS draws on white.
            return np.asarray(image.convert("RGB")).min(axis=2) < 255
        if (alpha := _alpha(image)) is None:
            colored = _colored_objects(image, path)
            return _grey_objects(_grey(image)) if colored is None else colored
        # A cut-out, or strokes on a clear layer.
        opaque: Mask = alpha > alpha.max() // 2
        if _is_colored(np.asarray(image.convert("RGB"))[opaque]):
            return opaque & ~_void(image)
        white = (_grey(image) > 128) & opaque
        return white if white.any() else opaque


def read_map(path: Path, labels: bool = False) -> Pixels:
    """Read a predicted map as uint8 ``[H, W]``. With ``labels``, every level but 0 becomes 255."""
    with opened_picture(path) as image:
        if (grey := _alpha(image)) is None:
            colored = _colored_objects(image, path)
            grey = _grey(image, first_channel=True) if colored is None else colored * np.uint8(255)
        elif np.ptp(drawn := _grey(image, first_channel=True)) and not _is_colored(image):
            grey = np.minimum(grey, drawn)
    return (grey > 0) * np.uint8(255) if labels else grey


def _alpha(image: Image.Image) -> Pixels | None:
    """Return the alpha channel, if any of the picture is transparent."""
    if not image.has_transparency_data:
        return None
    alpha = np.array(image.convert("RGBA").getchannel("A"))
    return alpha if alpha.min() < 255 else None


def _grey(image: Image.Image, first_channel: bool = False) -> Pixels:
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        top = float(values.max())
        if image.mode == "F" and top <= 1:
            values = values * 255
        elif top > 255:  # Two levels are a mask, whatever the upper one is.
            values = values * (255 / (top if len(np.unique(values)) == 2 else max(top, 65535)))
        return np.nan_to_num(values).clip(0, 255).round().astype(np.uint8)
    if first_channel and image.mode in ("RGB", "RGBA"):
        return np.array(image.getchannel(0))
    return np.array(image.convert("L"))


def _is_colored(picture: Image.Image | Pixels) -> bool:
    rgb = np.asarray(picture.convert("RGB") if isinstance(picture, Image.Image) else picture)
    red, green, blue = np.moveaxis(rgb, -1, 0)
    spread = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    return bool(spread.max(initial=0) >= _TINT)


def _void(image: Image.Image) -> Mask:
    rgb = np.asarray(image.convert("RGB"))
    void: Mask = (rgb == _VOID_COLOR).all(axis=2)
    if image.mode == "P":  # Some palettes have a plain grey or white there.
        void |= (np.asarray(image) == _VOID) & (rgb.min(axis=2) == rgb.max(axis=2))
    return void


def _colored_objects(image: Image.Image, path: Path) -> Mask | None:
    """Return the objects of a mask that has a colour for each, or ``None`` if it is grey."""
    if image.mode not in ("P", "RGB", "RGBA") or not _is_colored(image):
        return None
    rgb = np.asarray(image.convert("RGB"))
    # The usual palette's darkest colours have a channel at 64.
    for background in (rgb.max(axis=2) < 64, rgb.min(axis=2) > 255 - _TINT):
        if background.any():
            return ~background & ~_void(image)
    if image.mode == "P" or not np.ptp(rgb, axis=(0, 1)).any():
        objects = np.asarray(image) != 0 if image.mode == "P" else rgb.any(axis=2)
        return objects & ~_void(image)
    raise VsodError(f"{path} is in colours, with no black or white background: save it in grey")


def _grey_objects(grey: Pixels) -> Mask:
    counted = Image.fromarray(grey).getcolors(MOST_LABELS)
    if counted is None:  # Soft edges.
        return grey > 128
    levels = sorted(level for _, level in counted if isinstance(level, int))
    if levels[-1] <= 128:  # One dark level for each object.
        return grey > (0 if levels == [1] else levels[0])
    # Levels that fill an area are labels too, unlike the odd grey pixel on an edge.
    labels = [level for level in levels[1:] if level <= 128 and _fills_an_area(grey == level)]
    if 1 in labels and levels[-2] < MOST_LABELS:
        return (grey > 0) & (grey != _VOID)
    bright = [level for level in labels if level >= MOST_LABELS]
    return (grey > 128) | np.isin(grey, bright) if bright else grey > 128


def _fills_an_area(pixels: Mask) -> bool:
    tall = pixels[:-2] & pixels[1:-1] & pixels[2:]
    return bool((tall[:, :-2] & tall[:, 1:-1] & tall[:, 2:]).any())
