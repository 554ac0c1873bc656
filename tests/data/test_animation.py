import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from vsod.data import Augmentation, ClipDataset, index_dataset
from vsod.data.animation import MOST_NOISE, animate
from vsod.data.scenes import Picture

MASK = np.pad(np.ones((100, 140), bool), 80)
STILL = Picture(np.dstack([MASK * np.uint8(200)] * 3), MASK)


@given(st.integers(0, 1000), st.integers(2, 5))
def test_the_mask_moves_with_its_object(seed, length):
    pictures = animate(STILL, length, np.random.default_rng(seed))
    assert len(pictures) == length
    for pixels, mask, guide in pictures:
        assert guide is None
        assert (pixels[mask] >= 99).all()
        assert (pixels[~mask] <= 101 + MOST_NOISE).all()


def test_a_picture_moves_along_its_own_flow(monkeypatch):
    monkeypatch.setattr("vsod.data.animation.TRACKING_CAMERAS", 0)
    rightwards = np.full((8, 8, 2), (5, 0), np.float32)
    pictures = animate(STILL._replace(guide=rightwards), 3, np.random.default_rng(0))
    rows, columns = np.transpose([np.argwhere(p.mask).mean(axis=0) for p in pictures])
    assert np.ptp(rows) == 0
    assert (np.diff(columns) > 1).all()


def test_only_animated_stills_change_when_the_crop_rests(datasets):
    stills = index_dataset(datasets / "DUTS-TR", "train").videos
    for share in (0, 1):
        clips = ClipDataset([(stills, 1)], 2, 48, Augmentation(animation=share, drift=0))
        assert {bool(clips[number].frames.diff(dim=0).any()) for number in range(6)} == {share > 0}


def test_a_frozen_video_repeats_one_labelled_frame(datasets):
    videos = index_dataset(datasets / "DAVIS", "train").videos
    for share in (0, 1):
        dataset = ClipDataset([(videos, 1)], 2, 48, Augmentation(freeze=share, drift=0))
        clips = [dataset[number] for number in range(6)]
        assert {bool(clip.frames.diff(dim=0).any()) for clip in clips} == {share == 0}
        assert all(clip.labelled.all() and clip.masks.any() for clip in clips)
