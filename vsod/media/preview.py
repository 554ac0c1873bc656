"""A small version of a result, which a notebook shows inline."""

import base64
import io
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image, ImageOps

from vsod.media.compositing import overlay
from vsod.media.frames import DEFAULT_RATE, Frame
from vsod.media.pictures import Pixels
from vsod.media.sources import find_sources
from vsod.media.video_writer import video_writer

MOST_FRAMES = 120
_SIDE, _STRIP_FRAMES, _STRIP_SIDE = 480, 5, 240


class Preview:
    """The first 120 frames of a video, small. A notebook shows them as a strip of pictures.

    Args:
        frames: Anything that :func:`vsod.segment` reads or writes, or grey or RGB arrays.
        masks: One for each array, to tint it with.

    Example:
        >>> frames, masks = np.zeros((9, 48, 64, 3), np.uint8), np.zeros((9, 48, 64), np.uint8)
        >>> Preview(frames, masks).strip().size
        (1200, 180)
    """

    def __init__(
        self, frames: str | PathLike[str] | Iterable[Pixels], masks: Iterable[Pixels] | None = None
    ) -> None:
        if isinstance(frames, str | PathLike):
            timed = find_sources(Path(frames).expanduser())[0].frames()
        else:
            step = 1 / DEFAULT_RATE
            timed = (Frame(np.asarray(p), "", n * step, step) for n, p in enumerate(frames))
        with closing(timed):
            self._frames = list(_shrunk(islice(timed, MOST_FRAMES), masks))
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
            with video_writer(path := Path(folder, "preview.mp4")) as write:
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


def _shrunk(frames: Iterator[Frame], masks: Iterable[Pixels] | None) -> Iterator[Frame]:
    """Bring the frames to one small, even size, and to a steady rate that suits the first."""
    masks, size, step = iter(() if masks is None else masks), (0, 0), 1 / DEFAULT_RATE
    for index, frame in enumerate(frames):
        pixels = np.asarray(Image.fromarray(frame.pixels).convert("RGB"))
        if (mask := next(masks, None)) is not None:
            pixels = overlay(pixels, np.asarray(mask))
        if not index:
            scale = min(_SIDE / max(pixels.shape[:2]), 1)
            height, width = (max(round(side * scale / 2), 1) * 2 for side in pixels.shape[:2])
            size = width, height
        yield Frame(np.asarray(Image.fromarray(pixels).resize(size)), "", index * step, step)
