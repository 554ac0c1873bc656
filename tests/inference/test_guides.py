"""Networks that read flow or depth, through the engine and on files."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import gliding_frames, load_folder, save_picture, save_video, tiny_gtnet, tree
from vsod import Segmenter, VsodError, segment
from vsod.cli import main
from vsod.flow import FlowEstimator, flow_to_colors, read_flow

DEPTH = np.random.default_rng(0).integers(0, 256, (40, 56), np.uint8)


@pytest.fixture(scope="module")
def rgbd():
    return tiny_gtnet(guide="depth")


@pytest.fixture
def clip(tmp_path):
    for index, frame in enumerate(gliding_frames(4)):
        save_picture(tmp_path / f"clip/f{index}.png", frame)
    return tmp_path / "clip"


def masks(source, output, network, **options):
    segment(source, output, network, precision="float32", **options)
    return np.stack(list(load_folder(output).values())).astype(int)


@given(st.integers(1, 6), st.integers(1, 4), st.sampled_from([None, 4]))
def test_the_engine_supplies_the_flow_that_the_weights_record(gtnet, length, batch_size, window):
    frames = gliding_frames(length, size=(48, 48))
    colors = np.stack(list(map(flow_to_colors, FlowEstimator(gtnet.flow).stream(frames))))
    with torch.no_grad():
        logits = gtnet(*(torch.tensor(x).permute(0, 3, 1, 2) / 255 for x in (frames, colors)))
    streamed = list(Segmenter(gtnet, "cpu", "float32", batch_size, window).stream(frames))
    assert np.abs(np.stack(streamed) - 255 * F.sigmoid(logits[:, 0]).numpy()).max() < 1


def test_segmenting_leaves_no_flow_on_disk(gtnet, clip, tmp_path, user_cache):
    masks(clip, tmp_path / "masks", gtnet)
    assert not user_cache.exists()


@pytest.mark.parametrize(("form", "tolerance"), [("flo", 1), ("png", 2)])
@pytest.mark.parametrize("lacking", [None, "f0", "f3"])
def test_flow_files_stand_in_for_the_estimate(gtnet, clip, tmp_path, form, tolerance, lacking):
    flow = tmp_path / "flow"
    assert main(["flow", str(clip), "-o", str(flow), "--size=48", f"--format={form}"]) == 0
    assert tree(flow) == [f"f{index}.{form}" for index in range(4)]
    (flow / f"{lacking}.{form}").unlink(missing_ok=True)
    given, estimated = (
        masks(clip, tmp_path / "a", gtnet, flow=flow),
        masks(clip, tmp_path / "b", gtnet),
    )
    assert np.abs(given - estimated).mean() < tolerance


def test_flow_files_are_in_the_frames_pixels_and_are_kept(tmp_path, capsys):
    video = save_video(tmp_path / "clip.mp4", gliding_frames(3, step=(4, -2), size=(96, 160)))
    command = ["flow", str(video), "-o", str(tmp_path / "flow"), "--size=128"]
    assert main(command) == 0
    flow = read_flow(tmp_path / "flow/00002.flo")
    assert flow.shape == (96, 160, 2)
    assert np.median(flow, (0, 1)) == pytest.approx([4, -2], abs=0.2)
    assert main(command) == 1
    assert "--overwrite" in capsys.readouterr().err


def test_a_gap_in_the_flow_files_is_named(gtnet, clip, tmp_path):
    for name in ("f0", "f2", "f3"):
        save_picture(tmp_path / f"flow/{name}.png", np.full((40, 56, 3), 255, np.uint8))
    with pytest.raises(VsodError, match="no flow for the frame 'f1'"):
        masks(clip, tmp_path / "masks", gtnet, flow=tmp_path / "flow")


def test_flow_files_numbered_one_off_are_refused(gtnet, clip, tmp_path):
    for number in range(1, 5):
        save_picture(tmp_path / f"flow/{number}.png", np.full((40, 56, 3), 255, np.uint8))
    with pytest.raises(VsodError, match="numbered otherwise"):
        masks(clip, tmp_path / "masks", gtnet, flow=tmp_path / "flow")


def test_depth_means_the_same_in_any_unit(rgbd, clip, tmp_path):
    def run(name, depth, **options):
        path = save_picture(tmp_path / "depth" / name, depth)
        return masks(clip / "f0.png", tmp_path / path.stem, rgbd, depth=path, **options)

    expected = run("plain.png", DEPTH)
    assert np.abs(run("deep.png", DEPTH.astype(np.uint16) * 9 + 700) - expected).max() <= 1
    assert np.abs(run("metres.tiff", DEPTH / np.float32(50)) - expected).max() <= 1
    assert np.abs(run("rgb.bmp", np.dstack([DEPTH] * 3)) - expected).max() <= 1
    assert np.abs(run("inverse.png", 255 - DEPTH, invert_depth=True) - expected).max() <= 1
    assert np.abs(run("other.png", 255 - DEPTH) - expected).max() > 1


def test_each_frame_gets_its_own_depth(rgbd, clip, tmp_path):
    depths = [np.roll(DEPTH, 9 * index) for index in range(4)]
    for index, depth in enumerate(depths):
        save_picture(tmp_path / f"depth/depth_{index:03}.png", depth)
    expected = list(Segmenter(rgbd, "cpu", "float32").stream(gliding_frames(4), depths))
    assert np.abs(masks(clip, tmp_path / "a", rgbd, depth=tmp_path / "depth") - expected).max() <= 1


def test_mistakes_about_depth(rgbd, gtnet, clip, tmp_path):
    output, depth = tmp_path / "masks", save_picture(tmp_path / "depth/f0.png", DEPTH).parent
    for network, options, message in [
        (rgbd, {}, "give --depth"),
        (gtnet, {"depth": depth}, "reads no depth"),
        (rgbd, {"depth": depth}, "no depth for the frame 'f1'"),
        (rgbd, {"depth": depth / "f0.png"}, "is one file"),
        (rgbd, {"depth": clip}, "is in colour"),
    ]:
        with pytest.raises(VsodError, match=message):
            segment(clip, output, network, **options)
    assert not output.exists()
    with pytest.raises(VsodError, match="would replace the input"):
        segment(clip, depth, rgbd, depth=depth, overwrite=True)
    with pytest.raises(VsodError, match="needs a depth map"):
        list(Segmenter(rgbd).stream(gliding_frames(1)))
