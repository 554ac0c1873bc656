from collections import Counter

import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.helpers import noise_frames
from vsod.data import Augmentation, ClipDataset, DAVISDataModule, Video, index_davis, index_duts
from vsod.data.clips import EpochSampler

MASK = noise_frames(1)[0, ..., 0] > 128
PICTURE = np.dstack([MASK * np.uint8(255)] * 3)


@given(st.integers(0, 1000))
def test_one_draw_serves_the_whole_clip(seed):
    labelled = [(noise_frames(1)[0], MASK)] * 3
    random = np.random.default_rng(seed)
    frames, masks = Augmentation(vertical_flip=0.5).apply(labelled, 3, 32, random)
    assert frames.shape == (3, 3, 32, 32)
    assert_close(frames, frames[:1].expand_as(frames))
    assert_close(masks, masks[:1].expand_as(masks))


@given(st.integers(0, 1000), st.integers(2, 9))
def test_a_still_moves_and_its_mask_follows(seed, length):
    augmentation = Augmentation(vertical_flip=0.5, color_jitter=0)
    frames, masks = augmentation.apply([(PICTURE, MASK)], length, 32, np.random.default_rng(seed))
    assert_close(frames[:, :1], masks)
    assert not torch.equal(masks[0], masks[-1])


def test_sources_take_turns_and_none_repeats_early(datasets, monkeypatch):
    read = []
    monkeypatch.setattr(Video, "read", lambda video, _: read.append(video.name) or (PICTURE, MASK))
    sources = [(index_davis(datasets / "DAVIS", "train"), 1), (index_duts(datasets / "DUTS-TR"), 5)]
    clips = ClipDataset(sources, 1, 16, Augmentation())
    for number in range(8 * 6):
        clips[number]
    assert Counter(read[::6]) == {"bear": 6, "bus": 2}
    assert sorted(read[1:6]) == sorted(read[7:12]) == ["n0", "n1", "n2", "n3", "n4"]
    assert read[1:6] != read[7:12]


def test_a_sample_depends_on_its_number_and_the_seed_alone(datasets):
    def sample(number, seed):
        sources = [(index_davis(datasets / "DAVIS", "train"), 1)]
        return ClipDataset(sources, 4, 16, Augmentation(), seed)[number].frames

    assert torch.equal(sample(5, seed=0), sample(5, seed=0))
    assert not torch.equal(sample(5, seed=0), sample(5, seed=1))


def test_epochs_and_processes_share_no_samples():
    numbers = []
    for epoch in range(2):
        for rank in range(2):
            sampler = EpochSampler(5, 2, rank)
            sampler.set_epoch(epoch)
            numbers += sampler
    assert numbers == list(range(12))


def test_stills_and_videos_share_a_batch(datasets):
    data = DAVISDataModule(str(datasets / "DAVIS"), str(datasets / "DUTS-TR"), size=24)
    batch = next(iter(data.train_dataloader()))
    assert (batch.frames.shape, batch.masks.shape) == ((4, 4, 3, 24, 24), (4, 4, 1, 24, 24))
    assert batch.frames[batch.masks.expand_as(batch.frames) == 1].mean() > 0.6
