"""One clock for a file's picture and sound, where the file's own jumps or starts anywhere."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer

_JUMP = Fraction(1, 4)  # Seconds backwards that mean a new recording, and not jitter.
# Broadcast streams carry the time of day, which a player would show as hours of nothing.
_BROADCAST_FORMATS, _LATEST_START = ("mpegts", "mpeg"), 60


def steady_packets(container: InputContainer, video: av.VideoStream) -> Iterator["av.Packet[Any]"]:
    """Yield the packets of a video stream and of all sound, with times that run on.

    Recordings that were joined each get one shift for all their streams, so that they stay in sync.
    The picture's reader and the sound's both call this, and so agree.
    """
    start = (video.start_time or 0) * (video.time_base or 0)
    is_arbitrary = start > _LATEST_START and container.format.name in _BROADCAST_FORMATS
    shifts = [Fraction(-start if start < 0 or is_arbitrary else 0)]
    recording: Counter[int] = Counter()
    last: dict[int, Fraction] = {}
    end = Fraction(0)
    for packet in container.demux(video, *container.streams.audio):
        index, unit = packet.stream_index, packet.time_base
        if packet.pts is not None and packet.dts is not None and unit:
            if packet.dts * unit < last.get(index, packet.dts * unit) - _JUMP:
                recording[index] += 1
                if recording[index] == len(shifts):
                    shifts.append(end - packet.pts * unit)
            last[index] = packet.dts * unit
            ticks = round(shifts[recording[index]] / unit)
            packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
            end = max(end, (packet.pts + (packet.duration or 0)) * unit)
        yield packet
