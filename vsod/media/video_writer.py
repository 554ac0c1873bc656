"""Writing video files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from vsod.arrays import Pixels
from vsod.errors import VsodError
from vsod.media.audio import AudioCopier
from vsod.media.encodings import choose_encoding
from vsod.media.frames import Frame, PictureSequence, Write
from vsod.media.video_reader import VideoFile, VideoFormat

_BT709 = 1
_MATROSKA = (".mkv", ".webm")


@contextmanager
def video_writer(path: Path, source: VideoFile | PictureSequence | VideoFormat) -> Iterator[Write]:
    """Write a video with the source's timing and sound, and none of its tags."""
    try:
        with ExitStack() as stack:
            form, sound = source if isinstance(source, VideoFormat) else VideoFormat(), None
            if isinstance(source, VideoFile):
                form, opened = source.format, stack.enter_context(source.open())
                sound = opened, source.video_stream(opened)
            # By default the picture would be shifted by as much as the sound starts before zero.
            timing = {"avoid_negative_ts": "disabled"} if path.suffix.lower() in _MATROSKA else {}
            container = stack.enter_context(av.open(f"file:{path}", "w", container_options=timing))
            encoder: _Encoder | None = None

            def write(frame: Frame, pixels: Pixels) -> None:
                nonlocal encoder
                encoder = encoder or _Encoder(container, path.suffix, pixels.shape, form, sound)
                encoder.write(frame, pixels)

            yield write
            if encoder:
                encoder.finish()
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise VsodError(
            f"cannot encode {path.name} ({error.strerror}): write a folder of PNGs instead"
        ) from error


class _Encoder:
    """The streams of one file. Frames of another size than the first are scaled to it."""

    def __init__(
        self,
        container: OutputContainer,
        suffix: str,
        shape: tuple[int, ...],
        form: VideoFormat,
        sound: tuple[InputContainer, av.VideoStream] | None,
    ) -> None:
        self.container, self.time_base = container, form.time_base
        encoding = choose_encoding(suffix, shape)
        stream = container.add_stream(encoding.codec, form.rate, dict(encoding.options))
        assert isinstance(stream, av.VideoStream)
        self.stream, codec = stream, stream.codec_context
        (height, width, *_), aspect = shape, form.pixel_aspect
        # PyAV cannot state a pixel shape in Matroska, and of our codecs only H.264 has its own.
        if suffix.lower() in _MATROSKA and encoding.codec != "libx264":
            height, width = max(height, round(height / aspect)), max(width, round(width * aspect))
            aspect = Fraction(1)
        codec.height, codec.width, codec.pix_fmt = height, width, encoding.pixel_format
        # Without this, times would snap to the average rate.
        codec.time_base = stream.time_base = form.time_base
        codec.sample_aspect_ratio = aspect
        codec.color_primaries, codec.color_trc = form.color_primaries, form.color_trc
        self.matrix = Colorspace.ITU601 if form.is_untagged_hd else Colorspace.ITU709
        is_rgb = av.VideoFormat(encoding.pixel_format).is_rgb
        self.range = ColorRange.JPEG if is_rgb else ColorRange.MPEG
        codec.color_range = self.range
        if not (form.is_untagged_hd or is_rgb):
            codec.colorspace = _BT709
        self.audio = None if sound is None else AudioCopier(*sound, container)
        self.converter = VideoReformatter()
        self.durations: dict[int | None, int] = {}

    def write(self, frame: Frame, pixels: Pixels) -> None:
        if pixels.ndim == 2:  # Converted straight from grey, a mask would get a faint colour cast.
            pixels = np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB), np.uint8)
        layout = "rgba" if pixels.shape[2] == 4 else "rgb24"
        codec = self.stream.codec_context
        picture = self.converter.reformat(
            av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), layout),
            codec.width,
            codec.height,
            codec.pix_fmt,
            src_color_range=ColorRange.JPEG,
            dst_color_range=self.range,
            dst_colorspace=self.matrix,
            threads=1,
        )
        picture.colorspace = codec.colorspace
        picture.pts, picture.time_base = round(frame.time / self.time_base), self.time_base
        self.durations[picture.pts] = round(frame.duration / self.time_base)
        self._encode(picture)
        if self.audio:
            self.audio.copy_until(frame.time)

    def finish(self) -> None:
        self._encode(None)
        if self.audio:
            self.audio.copy_until(None)

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(picture):
            packet.duration = self.durations.pop(packet.pts, 0)
            self.container.mux(packet)
