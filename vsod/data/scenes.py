"""Scenes that the benchmarks lack, made from their pictures."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from vsod.arrays import Field, Mask, Pixels
from vsod.data.invented_flow import invent_flow

_TRIES = 30
_SMALLEST_CANVAS = 320


class Picture(NamedTuple):
    """A frame as it was read, with its mask and, if the network needs it, its flow or depth."""

    pixels: Pixels
    mask: Mask
    guide: Field | None = None


@dataclass
class Scenes:
    """How often a training sample becomes a scene of another kind. All are off by default.

    Args:
        empty: A crop without the object, whose mask is empty.
        small: A still's object, shrunk and pasted on another picture's background.
        distractor: A still with another picture's object behind its own. Only motion tells
            them apart, so this needs a network that reads flow, or ``Augmentation.animation``.
        distant: A still or a clip, shrunk and faded into more of its own background. No pasted
            outline gives such an object away. Samples with real flow or depth stay as they are.
    """

    empty: float = 0.0
    small: float = 0.0
    distractor: float = 0.0
    distant: float = 0.0

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 0 or sum(vars(self).values()) > 1:
            raise ValueError(f"the shares of scenes must be from 0 up and 1 at most in all: {self}")

    def apply(
        self,
        pictures: list[Picture],
        draw_other: Callable[[], Picture],
        shows_motion: bool,
        random: np.random.Generator,
    ) -> list[Picture]:
        """Return a clip's pictures, or one still, perhaps changed into such a scene."""
        shares = np.cumsum([self.empty, self.small, self.distractor, self.distant])
        kind = int(np.searchsorted(shares, random.random(), side="right")) if shares.any() else None
        [first, *others] = pictures
        if kind == 0:
            return _background(pictures, random) or pictures
        if kind == 3 and first.guide is None:
            return _from_afar(pictures, random) or pictures
        if others or first.guide is not None or not first.mask.any():
            return pictures  # Pasting would not fit real motion or depth.
        if kind == 1 and (backgrounds := _background([draw_other()], random)):
            return [Picture(*_paste(first, _enlarged(backgrounds[0].pixels), (0.1, 0.4), random))]
        if kind == 2 and shows_motion and (other := draw_other()).mask.any():
            crowded, _ = _paste(other, first.pixels, (0.3, 0.8), random)
            pixels = np.where(first.mask[..., None], first.pixels, crowded)
            return [Picture(pixels, first.mask, invent_flow(first.mask, random, moves=1))]
        return pictures


def _background(pictures: list[Picture], random: np.random.Generator) -> list[Picture]:
    """Crop the pictures to a large box that no object enters, if there is one."""
    objects = np.logical_or.reduce([picture.mask for picture in pictures])
    for side in np.linspace(0.8, 0.3, _TRIES):
        sides = (side * random.uniform(0.8, 1.2, 2)).clip(max=1)
        box = np.concatenate([corner := random.random(2) * (1 - sides), corner + sides])
        if not _crop(objects, box).any():
            crops = [Picture(*(None if a is None else _crop(a, box) for a in p)) for p in pictures]  # type: ignore[arg-type]
            return _mirrored(crops, 1 + random.random(2) * (1 / sides - 1))
    return []


def _mirrored(crops: list[Picture], factors: np.ndarray) -> list[Picture]:
    """Extend crops by their mirror images, lest a network take mere blur for emptiness."""
    if any(crop.guide is not None for crop in crops):
        return crops
    margins = [(0, extra) for extra in (crops[0].mask.shape * (factors - 1)).astype(int)]
    return [
        Picture(np.pad(pixels, [*margins, (0, 0)], "symmetric"), np.pad(mask, margins))
        for pixels, mask, _ in crops
    ]


def _from_afar(pictures: list[Picture], random: np.random.Generator) -> list[Picture]:
    """Shrink the pictures into one place on their own background, if they show enough of it."""
    size = np.array(pictures[0].mask.shape[::-1])
    inner = np.ceil(size * random.uniform(0.3, 0.6)).astype(int)
    left, top = random.integers(size - inner, endpoint=True)
    place = np.s_[top : top + inner[1], left : left + inner[0]]
    # From nothing at the edge to opaque a fifth of the way in.
    fade = np.outer(*((5 * np.bartlett(side) / 2).clip(max=1) for side in inner[::-1]))
    scenes = []
    for picture, background in zip(pictures, _background(pictures, random), strict=False):
        pixels = np.asarray(cv2.resize(background.pixels, size.tolist()), np.uint8)
        mask = np.zeros_like(picture.mask)
        shrink = partial(cv2.resize, dsize=inner, interpolation=cv2.INTER_AREA)
        cover = shrink(picture.mask.astype(np.float32))
        opacity = np.maximum(fade, cover)[..., None]
        pixels[place] = opacity * shrink(picture.pixels) + (1 - opacity) * pixels[place]
        mask[place] = cover > 0.5
        scenes.append(Picture(pixels, mask))
    return scenes


def _crop(array: np.ndarray, box: np.ndarray) -> np.ndarray:
    top, left, bottom, right = (box * np.tile(array.shape[:2], 2)).astype(int)
    return array[top : bottom + 1, left : right + 1]


def _enlarged(pixels: Pixels) -> Pixels:
    scale = max(_SMALLEST_CANVAS / min(pixels.shape[:2]), 1)
    size = round(pixels.shape[1] * scale), round(pixels.shape[0] * scale)
    return np.asarray(Image.fromarray(pixels).resize(size))


def _paste(
    source: Picture, canvas: Pixels, shares: tuple[float, float], random: np.random.Generator
) -> tuple[Pixels, Mask]:
    """Put an object anywhere on a canvas, at a share of its side, and return where it is."""
    cutout = Image.fromarray(np.dstack([source.pixels, source.mask * np.uint8(255)]))
    cutout = cutout.crop(cutout.getbbox())
    scale = random.uniform(*shares) * min(canvas.shape[:2]) / max(cutout.size)
    cutout = cutout.resize((max(int(cutout.width * scale), 1), max(int(cutout.height * scale), 1)))
    layer = Image.new("RGBA", (canvas.shape[1], canvas.shape[0]))
    left, top = random.integers(np.subtract(layer.size, cutout.size), endpoint=True).tolist()
    layer.paste(cutout, (left, top))
    scene = Image.alpha_composite(Image.fromarray(canvas).convert("RGBA"), layer)
    return np.asarray(scene.convert("RGB")), np.asarray(layer.getchannel("A")) > 128
