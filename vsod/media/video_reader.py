"""Reading video files."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter
from PIL import Image

from vsod.arrays import Pixels
from vsod.errors import VsodError
from vsod.media.frames import DEFAULT_RATE, Frame, frame_name
from vsod.media.orientation import Orientation
from vsod.media.pictures import MAX_PIXELS, on_white, refuse_oversized
from vsod.media.timeline import steady_packets
from vsod.media.truncation import is_truncated

# FFmpeg would also follow playlists to other files and hosts, and show text files as video.
_CONTAINERS = (
    "mov,matroska,avi,gif,apng,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,rm,dv,nut,ivf,"
    "yuv4mpegpipe,h264,hevc,m4v"
)
_OPEN_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}

# FFmpeg's own decoders for these drop the alpha.
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}
_UNSPECIFIED = 2
_HD_WIDTH, _SD_HEIGHT = 1280, 576


@dataclass(frozen=True)
class VideoFormat:
    """What a copy of a video must keep in order to look the same. The defaults suit pictures."""

    rate: Fraction = DEFAULT_RATE
    time_base: Fraction = 1 / DEFAULT_RATE
    pixel_aspect: Fraction = Fraction(1)
    color_primaries: int = _UNSPECIFIED
    color_trc: int = _UNSPECIFIED
    # Players disagree on such a video's colours, so only a copy as untagged looks the same in all.
    is_untagged_hd: bool = False


@dataclass
class VideoFile:
    """A local video file. Nothing is read until it is needed."""

    path: Path

    @property
    def files(self) -> list[Path]:
        return [self.path]

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def length(self) -> int | None:
        """The number of frames that the header states, which may be wrong."""
        with self.open() as container:
            return self.video_stream(container).frames or None

    @cached_property
    def format(self) -> VideoFormat:
        with self.open() as container:
            stream = self.video_stream(container)
            first = next(self._decode(container, stream))
            aspect = _fraction(stream.sample_aspect_ratio or Fraction(1))
            rate = _rate(stream)
            return VideoFormat(
                rate,
                _fraction(stream.time_base or 1 / rate),
                1 / aspect if Orientation.of(first).transposed else aspect,
                first.color_primaries,
                first.color_trc,
                first.colorspace == _UNSPECIFIED
                and first.format.name.startswith("yuv")
                and (first.width >= _HD_WIDTH or first.height > _SD_HEIGHT),
            )

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        """Open the file as a container, and as nothing else."""
        try:
            container = av.open(
                f"file:{self.path}",
                # The decoder's limit, for frames that are larger than the header says.
                options={"max_pixels": str(MAX_PIXELS)},
                container_options=_OPEN_OPTIONS,
            )
        except PermissionError:
            raise VsodError(f"cannot read {self.path}: permission denied") from None
        except av.FFmpegError as error:
            raise VsodError(
                f"{self.path} is not a video, or is damaged: give a video such as MP4, "
                "a picture, or a folder of frames"
            ) from error
        with container:
            yield container

    def frames(self) -> Generator[Frame, None, None]:
        """Yield every frame, named ``00000`` onward, with times that always increase."""
        converter = VideoReformatter()
        previous: Frame | None = None
        orientation: Orientation | None = None
        with self.open() as container:
            stream = self.video_stream(container)
            stream.codec_context.thread_type = "AUTO"
            for index, frame in enumerate(self._decode(container, stream)):
                orientation = orientation or Orientation.of(frame)
                unit = frame.time_base or stream.time_base or 1 / _rate(stream)
                time = (frame.pts or 0) * unit
                if previous is not None and time <= previous.time:
                    time = previous.time + previous.duration
                upright = orientation.apply(_to_rgb(frame, converter))
                duration = frame.duration * unit or 1 / _rate(stream)
                yield (previous := Frame(upright, frame_name(index), time, duration))

    def video_stream(self, container: InputContainer) -> av.VideoStream:
        """Return the open file's picture track."""
        for stream in container.streams.video:
            if Disposition.attached_pic not in stream.disposition:
                if (decoder := stream.codec_context) is None:
                    raise VsodError(f"{self.path} uses a codec that FFmpeg lacks: convert it")
                refuse_oversized(self.path, decoder.width, decoder.height)
                decoder.options = {"max_pixels": str(MAX_PIXELS)}
                return stream
        raise VsodError(f"{self.path} has no video track: give a video or a picture")

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        count, whole, decoder = 0, True, _decoder(stream)
        # AVI has times for packets alone, and FFmpeg's guesses for reordered frames run late.
        slots: deque[int | None] = deque(maxlen=None if container.format.name == "avi" else 0)
        try:
            for packet in steady_packets(container, stream):
                if packet.stream_index != stream.index:
                    continue
                if packet.size:
                    whole = not packet.is_corrupt  # Playback survives all but a cut last packet.
                    slots.append(packet.dts)
                for frame in decoder.decode(packet):
                    frame.pts = slots.popleft() if slots else frame.pts
                    count += 1
                    yield frame
        except av.FFmpegError:
            whole = False
        if not whole or not count or is_truncated(self.path, container):
            raise VsodError(
                f"{self.path} is damaged or cut short after {count} frames: "
                "get a complete copy, or re-encode the part that plays"
            )


def _decoder(stream: av.VideoStream) -> Any:
    has_alpha = any(key.lower() == "alpha_mode" for key in stream.metadata)
    if has_alpha and (name := _ALPHA_DECODERS.get(stream.codec_context.name)):
        decoder = av.CodecContext.create(name, "r")
        decoder.options = {"max_pixels": str(MAX_PIXELS)}
        return decoder
    return stream


def _to_rgb(frame: av.VideoFrame, converter: VideoReformatter) -> Pixels:
    has_alpha = any(component.is_alpha for component in frame.format.components)
    converted = converter.reformat(frame, format="rgba" if has_alpha else "rgb24", threads=1)
    pixels = np.asarray(converted.to_ndarray(), np.uint8)
    return on_white(Image.fromarray(pixels)) if has_alpha else pixels


def _rate(stream: av.VideoStream) -> Fraction:
    return _fraction(stream.guessed_rate or stream.average_rate or DEFAULT_RATE)


def _fraction(ratio: av.AVRational | Fraction) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)
