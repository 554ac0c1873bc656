"""Pictures made from a frame and its mask."""

from collections.abc import Callable
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageFilter, ImageOps

from vsod.errors import VsodError
from vsod.media.pictures import Pixels, read_picture
from vsod.options import DEFAULT_BACKGROUND, Mode, check_choice

TINT = (255, 0, 110)
_BLUR_SIDE, _BLUR_RADIUS = 160, 2.5

# Takes a frame and its mask or alpha.
Compose = Callable[[Pixels, Pixels], Pixels]


def overlay(frame: Pixels, mask: Pixels) -> Pixels:
    """Tint a ``[H, W, 3]`` frame where its ``[H, W]`` mask is high, at half opacity at most."""
    picture = Image.fromarray(frame)
    picture.paste(TINT, mask=Image.fromarray(mask >> 1))
    return np.asarray(picture)


def cutout(frame: Pixels, alpha: Pixels) -> Pixels:
    """Return RGBA. What is fully transparent is erased, so that it cannot be made visible again."""
    picture = Image.new("RGB", (alpha.shape[1], alpha.shape[0]))
    picture.paste(Image.fromarray(frame), mask=Image.fromarray(alpha > 0))
    picture.putalpha(Image.fromarray(alpha))
    return np.asarray(picture)


def compositor(
    mode: Mode, background: str | PathLike[str] | None = None, threshold: float | None = None
) -> Compose:
    """Return the function that makes a mode's output. :func:`vsod.segment` has the arguments."""
    check_choice("mode", mode, Mode)
    if background is not None and mode != "background":
        raise VsodError(f"a background has no effect in {mode} mode: add --mode background")
    if threshold is not None and not 0 <= threshold < 1:
        raise VsodError(f"the threshold is a probability from 0 to below 1, not {threshold:g}")
    simple: dict[Mode, Compose] = {"mask": lambda _, m: m, "overlay": overlay, "cutout": cutout}
    draw = simple.get(mode) or _replacing(fspath(background or DEFAULT_BACKGROUND))
    if has_edges := mode in ("cutout", "background"):
        from vsod.media.edges import refine_edges  # kornia is slow to import.

    def compose(frame: Pixels, mask: Pixels) -> Pixels:
        if threshold is not None:
            mask = (mask > 255 * threshold) * np.uint8(255)
        return draw(frame, refine_edges(frame, mask) if has_edges else mask)

    return compose


def _replacing(background: str) -> Compose:
    scenery = _blurred if background == "blur" else _fixed(background)

    def replace(frame: Pixels, alpha: Pixels) -> Pixels:
        picture, matte = Image.fromarray(frame), Image.fromarray(alpha)
        return np.asarray(Image.composite(picture, scenery(picture, matte), matte))

    return replace


def _blurred(picture: Image.Image, matte: Image.Image) -> Image.Image:
    factor = max(max(picture.size) // _BLUR_SIDE, 1)
    small = picture.reduce(factor)
    # Weighing by how much of a pixel is background keeps the object's colours out of the blur.
    small.putalpha(matte.reduce(factor).point(lambda level: max(255 - level, 16)))
    blur = ImageFilter.GaussianBlur(_BLUR_RADIUS * max(small.size) / _BLUR_SIDE)
    small = small.convert("RGBa").filter(blur).convert("RGBA").convert("RGB")
    return small.resize(picture.size, Image.Resampling.BILINEAR)


def _fixed(background: str) -> Callable[[Image.Image, Image.Image], Image.Image]:
    try:
        scenery = Image.new("RGB", (1, 1), ImageColor.getrgb(background)[:3])
    except ValueError:
        if not (path := Path(background).expanduser()).is_file():
            raise VsodError(
                f"the background {background!r} is no colour and no file: give blur, a colour "
                "such as white or '#00ff00', or a picture"
            ) from None
        scenery = Image.fromarray(read_picture(path))
    fitted = lru_cache(maxsize=1)(lambda size: ImageOps.fit(scenery, size))
    return lambda picture, _: fitted(picture.size)
