from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from tests.helpers import load_video, noise_frames, save_video
from vsod import VsodError
from vsod.media import pictures, video_reader
from vsod.media.video_reader import VideoFile
from vsod.media.video_writer import video_writer

each_container = pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".webm"])


def copy(source, output, change=lambda pixels: pixels):
    video = VideoFile(source)
    with video_writer(output, video) as write:
        for frame in video.frames():
            write(frame, change(frame.pixels))
    return output


@each_container
@pytest.mark.parametrize("size", [(40, 56), (33, 21)])
def test_a_copy_keeps_sizes_colours_and_uneven_times(tmp_path, suffix, size):
    colours = np.array([[0, 200, 0], [200, 30, 60], [255, 255, 255], [0, 0, 0]], np.uint8)
    frames = np.broadcast_to(colours[:, None, None], (4, *size, 3)).copy()
    source = save_video(tmp_path / "in.mkv", frames, times=[0, 33, 290, 301])
    copied, times = load_video(copy(source, tmp_path / f"out{suffix}"))
    assert np.abs(copied.astype(int) - frames).max() <= 4
    assert times == pytest.approx([0, 0.033, 0.29, 0.301], abs=1e-3)


def test_untagged_hd_keeps_its_colours_whatever_a_player_assumes(tmp_path):
    source = save_video(tmp_path / "in.mp4", np.full((1, 720, 1280, 3), (0, 200, 0), np.uint8))
    frames = []
    for path in (source, copy(source, tmp_path / "out.mp4")):
        with av.open(str(path)) as container:
            frames += container.decode(video=0)
    assert frames[0].colorspace == frames[1].colorspace
    before, after = (frame.to_ndarray(format="yuv444p").astype(int) for frame in frames)
    assert np.abs(before - after).max() <= 2


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_mask_keeps_its_level(tmp_path, level):
    source = save_video(tmp_path / "in.mp4", noise_frames(1))
    output = copy(source, tmp_path / "out.mp4", lambda _: np.full((40, 56), level, np.uint8))
    assert np.abs(load_video(output)[0].astype(int) - level).max() <= 1


@each_container
@pytest.mark.parametrize("codec", ["aac", "pcm_s16le"])
def test_sound_is_kept(tmp_path, suffix, codec):
    source = save_video(tmp_path / "in.mov", noise_frames(10), audio=codec)
    with av.open(str(copy(source, tmp_path / f"out{suffix}"))) as container:
        sound = list(container.decode(audio=0))
    assert sum(frame.samples / frame.sample_rate for frame in sound) == pytest.approx(1, abs=0.06)
    assert sound[0].time == pytest.approx(0, abs=0.03)
    assert np.abs(sound[20].to_ndarray()).max() == pytest.approx(9000 / 32768, abs=0.03)


def test_a_phone_clip_comes_out_upright_with_its_pixel_shape(tmp_path):
    frames = np.zeros((2, 40, 56, 3), np.uint8)
    frames[:, :20, :28] = 255
    source = save_video(tmp_path / "in.mp4", frames, rotation=-90, aspect=Fraction(4, 3))
    output = copy(source, tmp_path / "out.mp4")
    assert np.abs(load_video(output)[0].astype(int) - np.rot90(frames, -1, (1, 2))).mean() < 2
    with av.open(str(output)) as container:
        assert container.streams.video[0].sample_aspect_ratio == Fraction(3, 4)


@pytest.mark.parametrize(("suffix", "step"), [(".h264", 1 / 25), (".avi", 0.1), (".ts", 0.1)])
def test_streams_with_poor_timestamps_keep_every_frame(tmp_path, suffix, step):
    source = save_video(tmp_path / f"in{suffix}", noise_frames(9))
    _, times = load_video(copy(source, tmp_path / "out.mp4"))
    assert np.diff(times) == pytest.approx([step] * 8, abs=1e-3)


@pytest.mark.parametrize("suffix", [".mp4", ".mov", ".mkv", ".ts", ".gif"])
def test_a_truncated_video_says_how_far_it_got(tmp_path, suffix):
    path, options = tmp_path / f"cut{suffix}", {"movflags": "faststart"}
    if suffix == ".gif":
        first, *others = map(Image.fromarray, noise_frames(30))
        first.save(path, save_all=True, append_images=others)
    else:
        save_video(path, noise_frames(30), options=options if suffix in (".mp4", ".mov") else None)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    with pytest.raises(VsodError, match=r"cut short after 1?\d frames"):
        list(VideoFile(path).frames())


def test_a_playlist_does_not_open_other_files(tmp_path):
    save_video(tmp_path / "private.mp4", noise_frames(2))
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(VsodError, match="not a video"):
        list(VideoFile(tmp_path / "list.mp4").frames())


def test_a_name_is_never_a_protocol(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save_video(tmp_path / "concat:100%d.mp4", noise_frames(2))
    assert len(list(VideoFile(path.relative_to(tmp_path)).frames())) == 2


def test_oversized_frames_are_refused(tmp_path, monkeypatch):
    for module in (pictures, video_reader):
        monkeypatch.setattr(module, "MAX_PIXELS", 1000)
    with pytest.raises(VsodError, match="is 56x40, over the limit"):
        next(VideoFile(save_video(tmp_path / "big.mp4", noise_frames(1))).frames())
    Image.new("L", (56, 40)).save(tmp_path / "big.png")
    with pytest.raises(VsodError, match="is 56x40, over the limit"):
        pictures.read_picture(tmp_path / "big.png")


def test_frames_that_grow_past_the_limit_are_not_decoded(tmp_path, monkeypatch):
    parts = [save_video(tmp_path / f"{n}.ts", noise_frames(3, n, n)) for n in (16, 160)]
    (tmp_path / "both.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    monkeypatch.setattr(video_reader, "MAX_PIXELS", 10_000)
    sizes = set()
    with pytest.raises(VsodError, match=r"after \d frames"):
        sizes.update(frame.pixels.shape for frame in VideoFile(tmp_path / "both.ts").frames())
    assert sizes <= {(16, 16, 3)}


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
def test_every_orientation_is_applied(tmp_path, rotation, mirror):
    frames = np.zeros((1, 40, 56, 3), np.uint8)
    frames[:, :16, :16] = 255
    source = save_video(tmp_path / "in.mp4", frames, rotation=rotation, mirror=mirror)
    expected = np.rot90(frames[0], rotation // 90)[:, :: -1 if mirror else 1]
    assert np.abs(next(VideoFile(source).frames()).pixels.astype(int) - expected).mean() < 2


def remux(source, output, shift):
    """Copy packets with their times moved by `shift` seconds, as a lossless trim does."""
    with av.open(str(source)) as reader, av.open(str(output), "w") as writer:
        streams = {stream: writer.add_stream_from_template(stream) for stream in reader.streams}
        for packet in reader.demux():
            if packet.size:
                ticks = round(shift / packet.time_base)
                packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                packet.stream = streams[packet.stream]
                writer.mux(packet)
    return output


def test_a_video_trimmed_during_a_pause_is_not_called_damaged(tmp_path):
    source = save_video(tmp_path / "in.mp4", noise_frames(6), times=range(0, 12000, 2000))
    assert len(list(VideoFile(remux(source, tmp_path / "trimmed.mp4", -2.1)).frames())) == 4


@each_container
@pytest.mark.parametrize("codec", ["aac", "libopus"])
def test_sound_that_was_trimmed_off_stays_off_and_the_rest_plays(tmp_path, suffix, codec):
    source = save_video(tmp_path / "in.mp4", noise_frames(10), audio=codec)
    output = copy(remux(source, tmp_path / "trimmed.mp4", -0.5), tmp_path / f"out{suffix}")
    with av.open(str(output)) as container:
        assert container.duration / av.time_base == pytest.approx(0.5, abs=0.1)
        heard = sum(frame.samples / frame.sample_rate for frame in container.decode(audio=0))
    assert heard == pytest.approx(0.5, abs=0.1)


def test_joined_recordings_play_one_after_the_other(tmp_path):
    path = save_video(tmp_path / "joined.ts", noise_frames(10), audio="aac")
    path.write_bytes(path.read_bytes() * 2)
    with av.open(str(copy(path, tmp_path / "out.mp4"))) as container:
        video, sound = (float(s.duration * s.time_base) for s in container.streams)
    assert (video, sound) == pytest.approx((2, 2), abs=0.15)


def test_a_held_last_frame_keeps_its_duration(tmp_path):
    first, *others = map(Image.fromarray, noise_frames(6))
    first.save(
        tmp_path / "in.gif", save_all=True, append_images=others, duration=[100] * 5 + [2000]
    )
    with av.open(str(copy(tmp_path / "in.gif", tmp_path / "out.mp4"))) as container:
        assert container.duration / av.time_base == pytest.approx(2.5)
