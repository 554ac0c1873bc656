"""Reading video files."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.stream import Disposition
from av.video.reformatter import VideoReformatter

from vsod.errors import VsodError
from vsod.media.frames import DEFAULT_RATE, Frame, frame_name
from vsod.media.orientation import Orientation
from vsod.media.truncation import is_truncated

# FFmpeg would also follow playlists to other files and hosts, and show text files as video.
_CONTAINERS = (
    "mov,matroska,avi,gif,apng,mpegts,mpeg,mpegvideo,flv,ogg,asf,mxf,rm,dv,nut,ivf,"
    "yuv4mpegpipe,h264,hevc,m4v"
)
_OPEN_OPTIONS = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "file"}

MAX_PIXELS = 8192 * 8192


@dataclass(frozen=True)
class VideoFormat:
    """What a copy of a video must keep in order to look the same. The defaults suit pictures."""

    rate: Fraction = DEFAULT_RATE
    time_base: Fraction = 1 / DEFAULT_RATE
    pixel_aspect: Fraction = Fraction(1)
    color_primaries: int = 2  # Unspecified.
    color_trc: int = 2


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
            return self._video_stream(container).frames or None

    @cached_property
    def format(self) -> VideoFormat:
        with self.open() as container:
            stream = self._video_stream(container)
            first = next(self._decode(container, stream))
            aspect = stream.sample_aspect_ratio or Fraction(1)
            rate = _rate(stream)
            return VideoFormat(
                rate,
                stream.time_base or 1 / rate,
                1 / aspect if Orientation.of(first).transposed else aspect,
                first.color_primaries,
                first.color_trc,
            )

    @contextmanager
    def open(self) -> Iterator[InputContainer]:
        """Open the file as a container, and as nothing else."""
        try:
            container = av.open(
                f"file:{self.path}", container_options=_OPEN_OPTIONS, metadata_errors="replace"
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
            stream = self._video_stream(container)
            stream.thread_type = "AUTO"
            for index, frame in enumerate(self._decode(container, stream)):
                orientation = orientation or Orientation.of(frame)
                unit = frame.time_base or 1 / _rate(stream)
                time = (frame.pts or 0) * unit
                if previous is not None and time <= previous.time:
                    time = previous.time + previous.duration
                rgb = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
                upright = orientation.apply(np.asarray(rgb, np.uint8))
                duration = frame.duration * unit or 1 / _rate(stream)
                yield (previous := Frame(upright, frame_name(index), time, duration))

    def _video_stream(self, container: InputContainer) -> av.VideoStream:
        for stream in container.streams.video:
            if Disposition.attached_pic not in stream.disposition:
                if stream.codec_context is None:
                    raise VsodError(f"{self.path} uses a codec that FFmpeg lacks: convert it")
                if stream.width * stream.height > MAX_PIXELS:
                    raise VsodError(
                        f"{self.path} is {stream.width}x{stream.height}, over the limit of "
                        "8192x8192 pixels in all: scale it down"
                    )
                return stream
        raise VsodError(f"{self.path} has no video track: give a video or a picture")

    def _decode(self, container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
        count, whole = 0, True
        # AVI has times for packets alone, and FFmpeg's guesses for reordered frames run late.
        slots: deque[int | None] = deque(maxlen=None if container.format.name == "avi" else 0)
        try:
            for packet in container.demux(stream):
                if packet.size:
                    whole = not packet.is_corrupt  # Playback survives all but a cut last packet.
                    slots.append(packet.dts)
                for frame in stream.decode(packet):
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


def _rate(stream: av.VideoStream) -> Fraction:
    return stream.guessed_rate or stream.average_rate or DEFAULT_RATE
