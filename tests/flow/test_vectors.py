import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import gliding_frames
from vsod import VsodError
from vsod.flow import (
    FlowEstimator,
    FlowSettings,
    colors_to_flow,
    flip_flow,
    flow_to_colors,
    read_flow,
    resize_flow,
    write_flow,
)
from vsod.media.geometry import resize_pixels

FLOW = np.random.default_rng(0).normal(0, 3, (20, 30, 2)).astype(np.float32)
UNIT_FLOW = FLOW / np.linalg.norm(FLOW, axis=2).max()


def test_the_middlebury_colours():
    right_left_up_still = np.array([[[4, 0], [-4, 0], [0, -2], [0, 0]]], np.float32)
    expected = [[255, 0, 0], [0, 209, 255], [171, 127, 255], [255, 255, 255]]
    assert np.abs(flow_to_colors(right_left_up_still)[0] - np.array(expected)).max() <= 1


def test_each_frame_is_coloured_by_its_own_longest_vector():
    assert np.abs(flow_to_colors(FLOW).astype(int) - flow_to_colors(FLOW * 50)).max() <= 1


def test_a_picture_gives_its_vectors_back():
    assert np.abs(colors_to_flow(flow_to_colors(FLOW)) - UNIT_FLOW).max() < 0.02


@given(st.sampled_from([(), (0,), (1,), (0, 1)]), st.floats(0, 0.2), st.floats(0.6, 1))
def test_moved_flow_is_the_flow_of_the_moved_frames(axes, left, bottom):
    estimator, box = FlowEstimator(FlowSettings("dis", 128)), np.array([left, 0.1, 0.9, bottom])
    frames = gliding_frames(2, step=(3, -2), size=(128, 128))
    moved = [np.flip(resize_pixels(frame, (128, 128), box), axes) for frame in frames]
    flow, expected = (next(estimator.stream(video)) for video in (frames, moved))
    flow = flip_flow(resize_flow(flow, (128, 128), box), axes)
    assert np.median(flow, (0, 1)) == pytest.approx(np.median(expected, (0, 1)), abs=0.15)


def test_flipping_moves_the_vectors_too():
    assert flip_flow(FLOW, (1,))[3, 0].tolist() == [-FLOW[3, -1, 0], FLOW[3, -1, 1]]


def test_files_keep_the_flow(tmp_path):
    for name in ("flow.FLO", "flow.png"):
        write_flow(tmp_path / name, FLOW)
    assert np.array_equal(read_flow(tmp_path / "flow.FLO"), FLOW)
    assert np.abs(read_flow(tmp_path / "flow.png") - UNIT_FLOW).max() < 0.02  # A 30th of 30 pixels.


@pytest.mark.parametrize("kept", [0, 7, 12, 100])
def test_a_cut_file_is_named(tmp_path, kept):
    write_flow(path := tmp_path / "cut.flo", FLOW)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(VsodError, match=r"cut\.flo is not a whole"):
        read_flow(path)


def test_dis_agrees_with_middleburys_true_flow(shared):
    folder = shared / "data/samples/flow"
    true = read_flow(folder / "flow10.flo")
    assert np.abs(true).max() < 10  # The unknown vectors are gone.
    estimator = FlowEstimator(FlowSettings("dis", 512))
    flow = estimator.of_file([folder / "frame10.png", folder / "frame11.png"], 0)
    assert np.linalg.norm(resize_flow(flow, true.shape[:2]) - true, axis=2).mean() < 0.35
