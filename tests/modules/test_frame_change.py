import pytest
import torch
from torch.testing import assert_close

from tests.helpers import gliding_frames
from vsod.modules import FrameChange


def cue(clip):
    """The block's measurements for the middle frame, before anything learned."""
    block, seen = FrameChange([4]), []
    block.stages[0].register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0]))
    block(clip, slice(1, 2))
    return seen[0][0]


def as_clip(frames):
    return torch.tensor(frames).movedim(-1, 1)[None] / 255


def test_a_new_block_adds_nothing():
    assert not any(level.any() for level in FrameChange([4, 6])(torch.rand(1, 3, 3, 20, 20)))


def test_a_still_clip_has_no_cue():
    assert not cue(as_clip(gliding_frames(3, step=(0, 0)))).any()


def test_the_cue_lies_where_something_moves_and_grows_with_its_speed():
    strengths = []
    for speed in (1, 3):
        frames = gliding_frames(3, step=(0, 0), size=(64, 64))
        frames[:, 16:32, 32:] = gliding_frames(3, step=(speed, 0), size=(16, 32))
        change = cue(as_clip(frames))[:3].mean(dim=0)
        assert change[2:4, 4:].min() > 0
        assert change.count_nonzero() == 8
        strengths.append(change.sum())
    assert strengths[1] > 1.2 * strengths[0]


@pytest.mark.parametrize("order", [[0, 1, 1], [1, 1, 0]])
def test_a_repeated_frame_does_not_hide_the_motion(order):
    frames = gliding_frames(2)
    assert_close(cue(as_clip(frames[order])), cue(as_clip(frames[[0, 1, 0]])))
