"""Writing video files."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer, OutputContainer
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from vsod.errors import VsodError
from vsod.media.audio import AudioCopier
from vsod.media.frames import Frame, PictureSequence, Write
from vsod.media.pictures import Pixels
from vsod.media.video_reader import VideoFile, VideoFormat

# With B-frames, MP4 would lose the duration of a last frame that is held.
_X264_OPTIONS = {"crf": "18", "preset": "veryfast", "bf": "0"}
_BT709 = 1


@contextmanager
def video_writer(path: Path, source: VideoFile | PictureSequence) -> Iterator[Write]:
    """Write H.264 with the source's timing and sound, and none of its tags."""
    try:
        with ExitStack() as stack:
            form, sound = VideoFormat(), None
            if isinstance(source, VideoFile):
                form, sound = source.format, stack.enter_context(source.open())
            encoder = _Encoder(stack.enter_context(av.open(f"file:{path}", "w")), form, sound)
            yield encoder.write
            encoder.finish()
    except av.FFmpegError as error:
        if isinstance(error, OSError):
            raise
        raise VsodError(
            f"cannot encode {path.name} ({error.strerror}): write a folder of PNGs instead"
        ) from error


class _Encoder:
    def __init__(
        self, container: OutputContainer, form: VideoFormat, sound: InputContainer | None
    ) -> None:
        self.container, self.time_base = container, form.time_base
        self.stream = container.add_stream("libx264", form.rate, _X264_OPTIONS)
        codec = self.stream.codec_context
        # Without this, times would snap to the average rate.
        codec.time_base = self.stream.time_base = form.time_base
        codec.sample_aspect_ratio = form.pixel_aspect
        codec.colorspace, codec.color_range = _BT709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = form.color_primaries, form.color_trc
        self.audio = None if sound is None else AudioCopier(sound, container)
        self.converter = VideoReformatter()
        self.durations: dict[int | None, int] = {}

    def write(self, frame: Frame, pixels: Pixels) -> None:
        stream = self.stream
        if not stream.codec_context.is_open:
            stream.height, stream.width = pixels.shape[:2]
            # The usual 4:2:0 sampling cannot hold odd sizes.
            stream.pix_fmt = "yuv444p" if stream.width % 2 or stream.height % 2 else "yuv420p"
        picture = self.converter.reformat(
            # Converted straight from grey, a mask would get a faint colour cast.
            av.VideoFrame.from_ndarray(np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels),
            stream.width,
            stream.height,
            stream.pix_fmt,
            src_color_range=ColorRange.JPEG,
            dst_color_range=ColorRange.MPEG,
            dst_colorspace=Colorspace.ITU709,
            threads=1,
        )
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
