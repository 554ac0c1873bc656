"""Carrying a video's sound into a copy of it."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer

# The codecs that ordinary players accept in a container. Other sound is converted.
_COPIED_CODECS, _COPIED_TO_WEBM = ("aac", "mp3", "ac3", "eac3", "alac"), ("opus", "vorbis")
_CONVERTED_RATE = 48000
_LOWEST_COPIED_RATE = 16000  # MP4 takes no slower MP3.
_PRE_ROLL_PACKETS = 2  # A decoder needs these to play the first audible one.


class AudioCopier:
    """Copy every audio track of one container to another, converting it where needed."""

    def __init__(self, source: InputContainer, output: OutputContainer) -> None:
        self.output = output
        self.to_webm = output.format.name == "webm"
        playable = [stream for stream in source.streams.audio if stream.codec_context is not None]
        self.tracks = {stream: self._add_track(stream) for stream in playable}
        # With no streams named, demux would give all of them.
        self.packets: Iterator[av.Packet[Any]] = source.demux(playable) if playable else iter(())
        self.position = Fraction(0)
        # Per track, in its time base: the last packet's time, and the shift that keeps order.
        self.last_times: dict[av.AudioStream, int] = {}
        self.shifts = dict.fromkeys(playable, 0)

    def copy_until(self, seconds: Fraction | None) -> None:
        """Write the sound up to a time, or all that is left, so that it interleaves with video."""
        while seconds is None or self.position <= seconds:
            if (packet := next(self.packets, None)) is None:
                return
            self._write(packet)

    def _add_track(self, stream: av.AudioStream) -> av.AudioStream:
        if self._is_copied(stream):
            return self.output.add_stream_from_template(stream)
        layout = "mono" if stream.channels == 1 else "stereo"
        if self.to_webm:
            return self.output.add_stream("libopus", _CONVERTED_RATE, layout=layout)
        return self.output.add_stream("aac", _CONVERTED_RATE, layout=layout)

    def _write(self, packet: "av.Packet[Any]") -> None:
        stream = packet.stream
        track = self.tracks[stream]
        if packet.pts is not None and packet.time_base:
            duration = packet.duration or 1
            if packet.pts + _PRE_ROLL_PACKETS * duration < 0:
                return  # Sound that was trimmed off, which not every container can hide.
            # Time starts again in the middle of joined recordings.
            last = self.last_times.get(stream)
            if last is not None and packet.pts + self.shifts[stream] <= last:
                self.shifts[stream] = last + duration - packet.pts
            packet.pts = packet.dts = self.last_times[stream] = packet.pts + self.shifts[stream]
            self.position = packet.pts * packet.time_base
        if not self._is_copied(stream):
            for frame in stream.decode(packet):
                self.output.mux(track.encode(frame))
            if not packet.size:
                self.output.mux(track.encode(None))
        elif packet.size:
            packet.stream = track
            self.output.mux(packet)

    def _is_copied(self, stream: av.AudioStream) -> bool:
        codecs = _COPIED_TO_WEBM if self.to_webm else _COPIED_CODECS
        fits = stream.codec_context.codec.canonical_name in codecs
        return fits and stream.rate >= _LOWEST_COPIED_RATE
