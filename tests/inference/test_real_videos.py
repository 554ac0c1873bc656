"""Videos as people have them: N frames in, N out, at the same size and times."""

from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.helpers import gliding_frames, load_folder, load_video, save_picture, save_video, tree
from vsod import Preview, Segmenter, VsodError, segment
from vsod.media.video_reader import VideoFile

UNEVEN = [0, 40, 50, 300, 333]


def encode(path, codec, pixel_format, frames, times=UNEVEN, **tags):
    with av.open(str(path), "w") as container:
        container.metadata.update(tags)
        stream = container.add_stream(codec, 25)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = *frames[0].shape[:2], pixel_format
        encoder.time_base = Fraction(1, 1000)
        for pixels, time in zip(frames, times, strict=False):
            frame = av.VideoFrame.from_ndarray(pixels, "rgba" if pixels.shape[2] == 4 else "rgb24")
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    return path


def decode_with_alpha(path):
    with av.open(str(path)) as container:
        stream = container.streams.video[0]
        # FFmpeg's own VP9 decoder drops the alpha.
        decoder = av.CodecContext.create("libvpx-vp9", "r") if path.suffix == ".webm" else stream
        frames = [frame for packet in container.demux(stream) for frame in decoder.decode(packet)]
    return np.stack([frame.to_ndarray(format="rgba") for frame in frames])


def wrong_count(folder):
    path = encode(folder / "in.avi", "mjpeg", "yuvj420p", gliding_frames(5), range(0, 200, 40))
    content = bytearray(path.read_bytes())
    for header, offset in ((b"avih", 24), (b"strh", 40)):
        start = content.index(header) + offset
        content[start : start + 4] = (99_999).to_bytes(4, "little")
    path.write_bytes(content)
    return path


def gif(folder):
    first, *others = map(Image.fromarray, gliding_frames(4))
    first.save(folder / "in.gif", save_all=True, append_images=others, duration=[50, 200, 30, 90])
    return folder / "in.gif"


INPUTS = {
    "odd and portrait": lambda f: save_video(
        f / "in.mkv", gliding_frames(5, size=(71, 33)), times=UNEVEN
    ),
    "one frame": lambda f: save_video(f / "in.mp4", gliding_frames(1)),
    "grey": lambda f: encode(f / "in.mkv", "ffv1", "gray", gliding_frames(5)),
    "10 bits": lambda f: encode(f / "in.mp4", "libx264", "yuv420p10le", gliding_frames(5)),
    "no frame count": lambda f: encode(f / "in.webm", "libvpx-vp9", "yuv420p", gliding_frames(5)),
    "a wrong frame count": wrong_count,
    "sound first": lambda f: save_video(f / "in.mp4", gliding_frames(5), audio="aac", times=UNEVEN),
    "GIF": gif,
}


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
@pytest.mark.parametrize("make", INPUTS.values(), ids=INPUTS)
def test_every_frame_comes_out_at_its_size_and_time(network, tmp_path, make, suffix):
    frames, times = load_video(source := make(tmp_path))
    # A threshold this high leaves the frames untinted, so their colours can be compared.
    result = segment(source, tmp_path / f"out{suffix}", network, "overlay", threshold=0.999)
    written, written_times = load_video(result.outputs[0])
    assert (written.shape, result.frames) == (frames.shape, len(frames))
    assert written_times == pytest.approx(times, abs=1e-3)
    assert np.abs(written.astype(int) - frames).mean() < 15  # Colour has half the resolution.
    with av.open(str(result.outputs[0])) as container:
        assert container.streams.video[0].codec_context.pix_fmt == "yuv420p"


@given(st.integers(1, 70), st.integers(1, 70), st.integers(1, 9), st.integers(1, 5))
def test_any_size_length_and_batch(network, tmp_path_factory, height, width, length, batch_size):
    folder = tmp_path_factory.mktemp("any")
    frames = gliding_frames(length, size=(height, width))
    source = encode(folder / "in.mov", "png", "rgb24", frames, range(0, 1000, 40))
    segment(source, folder / "out.mp4", network, "background", batch_size=batch_size)
    assert load_video(folder / "out.mp4")[0].shape == frames.shape


def test_4k(network, tmp_path):
    source = encode(
        tmp_path / "in.mov", "mjpeg", "yuvj420p", np.zeros((1, 2160, 3840, 3), np.uint8)
    )
    segment(source, tmp_path / "masks", network)
    assert load_folder(tmp_path / "masks")["00000.png"].shape == (2160, 3840)


def test_a_change_of_size_midway(network, tmp_path):
    sizes = (40, 56), (64, 48)
    parts = [save_video(tmp_path / f"{h}.ts", gliding_frames(3, size=(h, w))) for h, w in sizes]
    (source := tmp_path / "in.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    segment(source, tmp_path / "masks", network)
    assert [m.shape for m in load_folder(tmp_path / "masks").values()] == [
        *[sizes[0]] * 3,
        *[sizes[1]] * 3,
    ]
    segment(source, tmp_path / "out.mp4", network, "overlay")
    assert load_video(tmp_path / "out.mp4")[0].shape == (6, 40, 56, 3)


def test_transparent_video_is_white_like_transparent_frames(network, tmp_path):
    frames = np.concatenate([gliding_frames(3), np.full((3, 40, 56, 1), 255, np.uint8)], axis=3)
    frames[:, :20, :, 3] = 0
    for index, frame in enumerate(frames):
        save_picture(tmp_path / f"frames/{index:05}.png", frame)
    for name, source in {
        "a": "frames",
        "b": encode(tmp_path / "in.mkv", "ffv1", "bgra", frames),
    }.items():
        segment(tmp_path / source, tmp_path / name, network, "overlay")
    np.testing.assert_equal(load_folder(tmp_path / "a"), load_folder(tmp_path / "b"))


@pytest.mark.parametrize("suffix", [".webm", ".mov", ".mkv"])
@pytest.mark.parametrize("size", [(40, 56), (41, 33)])
def test_a_cutout_keeps_its_alpha(network, tmp_path, suffix, size):
    source = save_video(tmp_path / "in.mp4", gliding_frames(3, size=size), audio="aac")
    for output in ("frames", f"out{suffix}"):
        segment(source, tmp_path / output, network, "cutout", threshold=0.5)
    reread = next(VideoFile(tmp_path / f"out{suffix}").frames()).pixels
    assert (
        reread[decode_with_alpha(tmp_path / f"out{suffix}")[0, ..., 3] == 0].min(initial=255) == 255
    )
    expected = np.stack(list(load_folder(tmp_path / "frames").values())).astype(int)
    assert np.ptp(expected[..., 3]) > 100
    assert np.abs(decode_with_alpha(tmp_path / f"out{suffix}") - expected)[..., 3].mean() < 3


def test_alpha_into_mp4_is_refused_before_the_model_loads(tmp_path):
    source = save_video(tmp_path / "in.mp4", gliding_frames(1))
    with pytest.raises(VsodError, match=r"\.mp4 has no transparency: use \.webm, \.mov"):
        segment(source, tmp_path / "out.mp4", "no such model", "cutout")


@pytest.mark.parametrize("suffix", [".mp4", ".webm"])
def test_location_tags_are_not_copied(network, tmp_path, suffix):
    place = "+48.8584+002.2945/"
    source = encode(tmp_path / "in.mkv", "ffv1", "gray", gliding_frames(2), location=place)
    assert place.encode() in source.read_bytes()
    segment(source, output := tmp_path / f"out{suffix}", network)
    with av.open(str(output)) as container:
        assert "48.8" not in str(container.metadata)


def test_a_tag_that_is_not_utf8_does_no_harm(network, tmp_path):
    source = encode(tmp_path / "in.mkv", "ffv1", "gray", gliding_frames(2), title="cafe")
    source.write_bytes(source.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    segment(source, output := tmp_path / "out.mp4", network)
    assert len(load_video(output)[0]) == 2


def test_a_folder_of_videos_can_become_videos(network, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("a.b.mp4", "c.mov"):
        save_video(tmp_path / "in" / name, gliding_frames(2))
    segment(tmp_path / "in", tmp_path / "out", network, "cutout", format="webm")
    assert tree(tmp_path / "out") == ["a.b.webm", "c.webm"]
    with pytest.raises(VsodError, match="would replace the input"):
        segment(tmp_path / "in", tmp_path / "in", network, overwrite=True, format="mov")


@pytest.mark.parametrize("model", ["network", "gtnet"])
def test_a_hard_cut_starts_afresh(model, request):
    shots = [gliding_frames(5) // 2, 128 + gliding_frames(1, seed=1) // 2, gliding_frames(3) // 3]

    def masks(frames, **options):
        segmenter = Segmenter(request.getfixturevalue(model), "cpu", "float32", 4, **options)
        return np.stack(list(segmenter.stream(frames))).astype(int)

    apart = np.concatenate([masks(shot) for shot in shots])
    assert np.array_equal(masks(np.concatenate(shots)), apart)
    assert np.abs(masks(np.concatenate(shots), detect_cuts=False) - apart).max() > 1


def test_a_notebook_shows_results_inline(network, tmp_path):
    frames = gliding_frames(7, size=(41, 82))
    result = segment(save_video(tmp_path / "in.mp4", frames), tmp_path / "masks", network)
    (tmp_path / "strip.png").write_bytes(result._repr_png_())
    assert Image.open(tmp_path / "strip.png").size == (1200, 117)
    player = Preview(frames, Segmenter(network).stream(frames)).video()
    assert player._repr_html_().startswith("<video")
    (tmp_path / "shown.mp4").write_bytes(player.mp4)
    assert load_video(tmp_path / "shown.mp4")[0].shape == (7, 40, 82, 3)
