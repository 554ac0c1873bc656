"""A small version of a result, which a notebook shows inline."""

import base64
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from fractions import Fraction
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from vsod.arrays import Pixels
from vsod.media.compositing import overlay
from vsod.media.frames import DEFAULT_RATE, Frame, PictureSequence
from vsod.media.geometry import resize_pixels
from vsod.media.sources import find_sources
from vsod.media.video_reader import VideoFile, VideoFormat
from vsod.media.video_writer import video_writer

MOST_FRAMES = 120
_SIDE, _STRIP_FRAMES, _STRIP_SIDE = 480, 5, 240


class Preview:
    """The first 120 frames of a video, small. A notebook shows them as a strip of pictures.

    Args:
        frames: Anything that ``vsod.segment`` reads or writes, or grey or RGB arrays.
        masks: One for each array, to tint it with: uint8, or else from 0 to 1.

    Examples:
        >>> frames, masks = np.zeros((9, 48, 64, 3), np.uint8), np.zeros((9, 48, 64), np.uint8)
        >>> Preview(frames, masks).strip().size
        (1200, 180)
    """

    def __init__(
        self,
        frames: str | PathLike[str] | PictureSequence | Iterable[Pixels],
        masks: Iterable[ArrayLike] | None = None,
    ) -> None:
        if masks is not None and isinstance(frames, Iterator):
            raise ValueError("give the frames as a list: the masks may draw on the same iterator")
        source = (
            find_sources(Path(frames).expanduser())[0]
            if isinstance(frames, str | PathLike)
            else frames
        )
        self._format = source.format if isinstance(source, VideoFile) else VideoFormat()
        if isinstance(source, VideoFile | PictureSequence):
            timed = source.frames()
        else:
            step = 1 / DEFAULT_RATE
            timed = (Frame(np.asarray(p), "", n * step, step) for n, p in enumerate(source))
        with closing(timed):
            self._frames = list(
                _shrunk(islice(timed, MOST_FRAMES), masks, self._format.pixel_aspect)
            )
        if not self._frames:
            raise ValueError("there are no frames to show")

    def strip(self) -> Image.Image:
        """Return up to five evenly spaced frames, side by side."""
        places = np.unique(np.linspace(0, len(self._frames) - 1, _STRIP_FRAMES).round().astype(int))
        pictures = (Image.fromarray(self._frames[place].pixels) for place in places)
        shown = [ImageOps.contain(picture, (_STRIP_SIDE, _STRIP_SIDE)) for picture in pictures]
        return Image.fromarray(np.hstack([np.asarray(picture) for picture in shown]))

    def video(self) -> "InlineVideo":
        """Return the frames as a silent video, which a notebook plays."""
        with TemporaryDirectory() as folder:
            form = replace(self._format, pixel_aspect=Fraction(1), is_untagged_hd=False)
            with video_writer(path := Path(folder, "preview.mp4"), form) as write:
                for frame in self._frames:
                    write(frame, frame.pixels)
            return InlineVideo(path.read_bytes())

    def _repr_png_(self) -> bytes:
        self.strip().save(file := io.BytesIO(), "PNG")
        return file.getvalue()


class InlineVideo:
    """An MP4 file's bytes, shown in a player."""

    def __init__(self, mp4: bytes) -> None:
        self.mp4 = mp4

    def _repr_html_(self) -> str:
        source = f"data:video/mp4;base64,{base64.b64encode(self.mp4).decode()}"
        return f'<video controls autoplay loop muted src="{source}"></video>'


def _as_mask(given: ArrayLike, size: tuple[int, ...]) -> Pixels:
    mask = np.asarray(given)
    mask = mask.squeeze() if mask.ndim > 2 else mask
    if mask.ndim != 2:
        raise ValueError(f"a mask must be [H, W], not {list(mask.shape)}")
    return resize_pixels((mask if mask.dtype == np.uint8 else mask * 255).astype(np.uint8), size)


def _shrunk(
    frames: Iterator[Frame], masks: Iterable[ArrayLike] | None, aspect: Fraction
) -> Iterator[Frame]:
    """Bring the frames to one small, even size with square pixels."""
    masks, size = iter(() if masks is None else masks), (0, 0)
    for index, frame in enumerate(frames):
        pixels = np.asarray(Image.fromarray(frame.pixels).convert("RGB"))
        if (given := next(masks, None)) is not None:
            pixels = overlay(pixels, _as_mask(given, pixels.shape[:2]))
        if not index:
            sides = pixels.shape[1] * float(aspect), pixels.shape[0]
            scale = min(_SIDE / max(sides), 1)
            width, height = (max(round(side * scale / 2), 1) * 2 for side in sides)
            size = width, height
        yield frame._replace(pixels=np.asarray(Image.fromarray(pixels).resize(size)))
