"""Carrying a video's sound into a copy of it."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from av.container import InputContainer, OutputContainer

from vsod.media.timeline import steady_packets

# The codecs that ordinary players accept in a container. Other sound is converted.
_COPIED_CODECS, _COPIED_TO_WEBM = ("aac", "mp3", "ac3", "eac3", "alac"), ("opus", "vorbis")
_LOWEST_COPIED_RATE = 16000  # MP4 takes no slower MP3.
_CONVERTED_RATE, _BITS_PER_CHANNEL = 48000, 80_000
_LAYOUTS = {1: "mono", 6: "5.1", 8: "7.1"}  # What both encoders take. The rest becomes stereo.
_PRE_ROLL_PACKETS = 2  # A decoder needs these to play the first audible one.
_ENCODER_PADDING = 2048  # Samples. A longer lead-in is sound that was trimmed off.


class AudioCopier:
    """Copy every audio track of one container to another, converting it where needed."""

    def __init__(
        self, source: InputContainer, video: av.VideoStream, output: OutputContainer
    ) -> None:
        playable = [stream for stream in source.streams.audio if stream.codec_context is not None]
        self.tracks = {stream.index: _Track(stream, source, output) for stream in playable}
        self.packets = steady_packets(source, video) if playable else iter(())
        self.position = Fraction(0)

    def copy_until(self, seconds: Fraction | None) -> None:
        """Write the sound up to a time, or all that is left, so that it interleaves with video."""
        while seconds is None or self.position <= seconds:
            if (packet := next(self.packets, None)) is None:
                return
            if track := self.tracks.get(packet.stream_index):
                if packet.pts is not None and packet.time_base:
                    self.position = packet.pts * packet.time_base
                track.write(packet)


class _Track:
    def __init__(
        self, stream: av.AudioStream, source: InputContainer, output: OutputContainer
    ) -> None:
        self.stream, self.output = stream, output
        decoder = stream.codec_context
        to_webm, codec = output.format.name == "webm", decoder.codec.canonical_name
        self.is_copied = (
            codec in (_COPIED_TO_WEBM if to_webm else _COPIED_CODECS)
            and decoder.rate >= _LOWEST_COPIED_RATE
            # A broadcast's AAC may change its channels or rate, which other containers state once.
            and (codec, source.format.name) != ("aac", "mpegts")
        )
        self.track: Any
        if self.is_copied:
            self.track = output.add_stream_from_template(stream)
            if decoder.initial_padding > _ENCODER_PADDING:
                # It is dropped in write. A Matroska player would skip as much again.
                self.track.codec_context.initial_padding = 0
        else:
            layout = _LAYOUTS.get(decoder.channels, "stereo")
            self.track = output.add_stream(
                "libopus" if to_webm else "aac", _CONVERTED_RATE, layout=layout
            )
            encoder = self.track.codec_context
            encoder.bit_rate = _BITS_PER_CHANNEL * encoder.channels
        self.track.disposition = stream.disposition
        self._resamplers: dict[tuple[str, str, int], av.AudioResampler] = {}
        self._last_time: int | None = None

    def write(self, packet: "av.Packet[Any]") -> None:
        if packet.pts is not None and packet.pts + _PRE_ROLL_PACKETS * (packet.duration or 1) < 0:
            return  # Sound that was trimmed off, which not every container can hide.
        if not self.is_copied:
            for converted in self._convert(packet):
                self._mux(converted)
        elif packet.size:
            packet.stream = self.track
            self._mux(packet)

    def _convert(self, packet: "av.Packet[Any]") -> Iterator["av.Packet[Any]"]:
        frames, track, encoder = [], self.track, self.track.codec_context
        with suppress(av.InvalidDataError):  # Players skip a damaged packet too.
            frames = self.stream.decode(packet)
        for frame in frames:
            kind = frame.format.name, frame.layout.name, frame.sample_rate
            if kind not in self._resamplers:
                resampler = av.AudioResampler(encoder.format, encoder.layout, encoder.rate)
                self._resamplers = {kind: resampler}
            for resampled in self._resamplers[kind].resample(frame):
                resampled.pts = round((resampled.time or 0) * encoder.rate)
                resampled.time_base = Fraction(1, encoder.rate)
                yield from track.encode(resampled)
        if not packet.size:
            yield from track.encode(None)

    def _mux(self, packet: "av.Packet[Any]") -> None:
        if packet.dts is not None:
            if self._last_time is not None and packet.dts <= self._last_time:
                return  # Where recordings overlap. Containers refuse time that stands still.
            self._last_time = packet.dts
        self.output.mux(packet)
