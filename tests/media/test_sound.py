"""Sound stays with its picture."""

from fractions import Fraction

import av
import numpy as np
import pytest

from tests.helpers import load_video, noise_frames, save_video
from tests.media.test_video import copy, each_container
from vsod import VsodError
from vsod.media.video_reader import VideoFile


def record(path, codec, rate=48000, layout="mono", start=0, video="libx264"):
    """Write a second in which a flash and a beep both begin at 0.5 s."""
    with av.open(str(path), "w", options={"output_ts_offset": str(start)}) as file:
        picture = file.add_stream(video, 10, width=64, height=48)
        sound = file.add_stream(codec, rate, layout=layout, bit_rate=192_000)
        for index in range(10):
            frame = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 255 * (index == 5), np.uint8))
            frame.pts, frame.time_base = index, Fraction(1, 10)
            file.mux(picture.encode(frame))
            beep = np.sin(np.arange(rate // 10) / 8) * 0.5 * (index == 5)
            planes = np.tile(beep.astype(np.float32), (sound.codec_context.channels, 1))
            samples = av.AudioFrame.from_ndarray(planes, "fltp", layout)
            samples.sample_rate, samples.pts = rate, index * rate // 10
            file.mux(sound.encode(samples))
        file.mux(picture.encode(None) + sound.encode(None))
    return path


def lags(path):
    """Return how long after each flash its beep begins."""
    frames, times = load_video(path)
    flashes = [time for frame, time in zip(frames, times, strict=True) if frame.mean() > 200]
    with av.open(str(path)) as container:
        loud = np.concatenate(
            [
                frame.time + np.flatnonzero(abs(frame.to_ndarray()[0]) > 0.1) / frame.sample_rate
                for frame in container.decode(audio=0)
            ]
        )
    return loud[np.diff(loud, prepend=-9) > 0.3] - flashes


@each_container
@pytest.mark.parametrize(
    ("codec", "layout"), [("aac", "mono"), ("libopus", "stereo"), ("flac", "5.1")]
)
def test_sound_stays_in_sync_and_keeps_its_channels(tmp_path, suffix, codec, layout):
    output = copy(record(tmp_path / "in.mkv", codec, layout=layout), tmp_path / f"out{suffix}")
    assert lags(output) == pytest.approx([0], abs=0.03)
    with av.open(str(output)) as container:
        channels = container.streams.audio[0].codec_context.channels
    assert channels == av.AudioLayout(layout).nb_channels


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize("codec", ["aac", "ac3"])
def test_joined_recordings_stay_in_sync_when_their_sound_changes(tmp_path, suffix, codec):
    kinds = [(48000, "stereo"), (48000, "5.1"), (44100, "stereo")] * 2
    parts = [record(tmp_path / "part.ts", codec, *kind).read_bytes() for kind in kinds]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    output = copy(tmp_path / "in.ts", tmp_path / f"out{suffix}")
    assert lags(output) == pytest.approx([0] * 6, abs=0.04)


@pytest.mark.parametrize("start", [60_000, 95_443])  # The second wraps, and reads as negative.
def test_a_broadcasts_clock_is_reset(tmp_path, start):
    output = copy(record(tmp_path / "in.ts", "ac3", start=start), tmp_path / "out.mp4")
    assert load_video(output)[1] == pytest.approx(np.arange(10) / 10, abs=1e-3)
    assert lags(output) == pytest.approx([0], abs=0.03)


def test_a_cut_wmv_is_noticed(tmp_path):
    path = record(tmp_path / "in.wmv", "wmav2", video="wmv2")
    assert len(list(VideoFile(path).frames())) == 10
    path.write_bytes(path.read_bytes()[:-3000])
    with pytest.raises(VsodError, match="cut short"):
        list(VideoFile(path).frames())


def test_webm_gets_square_pixels_since_it_cannot_be_told_their_shape(tmp_path):
    source = save_video(tmp_path / "in.mp4", noise_frames(2), aspect=Fraction(2))
    assert load_video(copy(source, tmp_path / "out.webm"))[0].shape == (2, 40, 112, 3)
