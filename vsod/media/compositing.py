"""Pictures made from a frame and its mask."""

from collections.abc import Callable
from functools import lru_cache
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageColor, ImageOps

from vsod.arrays import Pixels, box_around
from vsod.errors import VsodError
from vsod.media.pictures import read_picture
from vsod.options import DEFAULT_BACKGROUND, Mode, check_choice

TINT = (255, 0, 110)
_BLUR_SIDE, _BLUR_RADIUS = 160, 2.5
# Inside the object, the blur still needs some colour to show.
_LEAST_WEIGHT = 16

# Takes a frame and its mask or alpha.
Compose = Callable[[Pixels, Pixels], Pixels]


def overlay(frame: Pixels, mask: Pixels) -> Pixels:
    """Tint a ``[H, W, 3]`` frame where its ``[H, W]`` mask is high, at half opacity at most."""
    return _paste(_filled(TINT, mask.shape), frame.copy(), mask >> np.uint8(1))


def cutout(frame: Pixels, alpha: Pixels) -> Pixels:
    """Return RGBA. What is fully transparent is erased, so that it cannot be made visible again."""
    picture: Any = cv2.copyTo(cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA), alpha)
    picture[..., 3] = alpha
    return picture


def compositor(
    mode: Mode, background: str | PathLike[str] | None = None, threshold: float | None = None
) -> Compose:
    """Return the function that makes a mode's output. ``vsod.segment`` has the arguments."""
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
    return lambda frame, alpha: _paste(frame, scenery(frame, alpha), alpha)


def _paste(front: Pixels, back: Pixels, alpha: Pixels) -> Pixels:
    """Blend ``front`` into ``back``, which is changed and returned."""
    if alpha.any():
        box = box_around(alpha)
        weights: Any = cv2.cvtColor(alpha[box], cv2.COLOR_GRAY2RGB)
        layers = (front[box], weights), (back[box], ~weights)
        back[box] = cv2.add(*(cv2.multiply(*layer, scale=1 / 255) for layer in layers))  # type: ignore[call-overload]
    return back


@lru_cache(maxsize=1)
def _filled(color: tuple[int, ...], size: tuple[int, ...]) -> Pixels:
    return np.full((*size, 3), color, np.uint8)


def _blurred(frame: Pixels, alpha: Pixels) -> Any:
    height, width = alpha.shape
    factor = max(max(height, width) // _BLUR_SIDE, 1)
    colors, matte = (np.asarray(Image.fromarray(p).reduce(factor)) for p in (frame, alpha))
    # Weighing by how much of a pixel is background keeps the object's colours out of the blur.
    weights = np.maximum(255 - matte, _LEAST_WEIGHT).astype(np.float32)[..., None]
    radius = _BLUR_RADIUS * max(matte.shape) / _BLUR_SIDE
    sums: Any = cv2.GaussianBlur(np.dstack([colors * weights, weights]), (0, 0), radius)
    return cv2.resize(cv2.convertScaleAbs(sums[..., :3] / sums[..., 3:]), (width, height))


def _fixed(background: str) -> Compose:
    try:
        scenery = Image.new("RGB", (1, 1), ImageColor.getrgb(background)[:3])
    except ValueError:
        if not (path := Path(background).expanduser()).is_file():
            raise VsodError(
                f"the background {background!r} is no colour and no file: give blur, a colour "
                "such as white or '#00ff00', or a picture"
            ) from None
        scenery = Image.fromarray(read_picture(path))
    fitted = lru_cache(maxsize=1)(lambda size: np.asarray(ImageOps.fit(scenery, size)))
    return lambda _, alpha: fitted(alpha.shape[::-1]).copy()
