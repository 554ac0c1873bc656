import shutil
from collections import Counter
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from pytorch_lightning import seed_everything
from torch.testing import assert_close

from tests.helpers import gliding_frames, noise_frames, save_picture, tiny_gtnet, tree
from vsod import VsodError
from vsod.cli import main
from vsod.data import (
    Augmentation,
    ClipDataset,
    GuideOptions,
    SaliencyDataModule,
    Video,
    index_dataset,
)
from vsod.data.clips import EpochSampler
from vsod.data.invented_flow import invent_flow
from vsod.data.scenes import Picture
from vsod.flow import FlowSettings, colors_to_flow, write_flow
from vsod.flow.methods import Dis

MASK = noise_frames(1)[0, ..., 0] > 128
PICTURE = np.dstack([MASK * np.uint8(255)] * 3)
UNCHANGED = Augmentation(min_area=1, max_stretch=1, horizontal_flip=0, color_jitter=0)


def mean_motion(guide):
    return colors_to_flow((guide * 255).byte().permute(1, 2, 0).numpy()).mean(axis=(0, 1))


@given(st.integers(0, 1000))
def test_one_draw_serves_the_whole_clip(seed):
    pictures = [Picture(noise_frames(1)[0], MASK)] * 3
    random = np.random.default_rng(seed)
    frames, masks, _ = Augmentation(vertical_flip=0.5).apply(pictures, 3, 32, random)
    assert frames.shape == (3, 3, 32, 32)
    assert_close(frames, frames[:1].expand_as(frames))
    assert_close(masks, masks[:1].expand_as(masks))


@given(st.integers(0, 1000), st.integers(2, 9))
def test_a_still_moves_and_its_mask_and_depth_follow(seed, length):
    augmentation = Augmentation(vertical_flip=0.5, color_jitter=0)
    still = Picture(PICTURE, MASK, MASK * np.float32(7))
    frames, masks, depth = augmentation.apply([still], length, 32, np.random.default_rng(seed))
    assert_close(frames[:, :1], masks)
    assert_close(depth, frames, atol=0.01, rtol=0)
    assert not torch.equal(masks[0], masks[-1])


@given(st.integers(0, 1000))
def test_the_flow_of_a_clip_points_where_its_object_goes(seed):
    masks = np.zeros((2, 60, 90), bool)
    masks[0, 26:32, 40:46] = masks[1, 29:35, 46:52] = True
    flow = np.full((30, 30, 2), (6 / 3, 3 / 2), np.float32)  # On a grid of its own.
    pictures = [Picture(np.zeros((60, 90, 3), np.uint8), mask, flow) for mask in masks]
    augmentation = Augmentation(min_area=0.7, vertical_flip=0.5)
    _, masks, guide = augmentation.apply(
        pictures, 2, 128, np.random.default_rng(seed), FlowSettings()
    )
    before, after = (np.argwhere(mask[0].numpy() > 0.5).mean(axis=0)[::-1] for mask in masks)
    direction = (after - before) / np.linalg.norm(after - before)
    assert mean_motion(guide[1]) == pytest.approx(direction, abs=0.08)


def test_invented_flow_mostly_tells_the_object_from_its_background():
    mask = np.zeros((64, 64), bool)
    mask[20:44, 20:44] = True
    flows = [invent_flow(mask, np.random.default_rng(seed)) for seed in range(40)]
    apart = [
        np.linalg.norm(f[mask].mean(0) - f[~mask].mean(0)) > f[~mask].std(0).max() for f in flows
    ]
    assert 0.5 < np.mean(apart) < 0.95


def test_sources_take_turns_and_none_repeats_early(datasets, monkeypatch):
    read = []
    monkeypatch.setattr(Video, "read_mask", lambda video, *_: read.append(video.name) or MASK)
    davis, duts = (index_dataset(datasets / name, "train").videos for name in ("DAVIS", "DUTS-TR"))
    clips = ClipDataset([(davis, 1), (duts, 5)], 1, 16, Augmentation())
    for number in range(8 * 6):
        clips[number]
    assert Counter(read[::6]) == {"bear": 6, "bus": 2}
    assert sorted(read[1:6]) == sorted(read[7:12]) == ["n0", "n1", "n2", "n3", "n4"]
    assert read[1:6] != read[7:12]


def test_a_sample_depends_on_its_number_and_the_seed_alone(datasets):
    def sample(number, seed):
        sources = [(index_dataset(datasets / "DAVIS", "train").videos, 1)]
        return ClipDataset(sources, 4, 16, Augmentation(), seed=seed)[number].frames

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


def test_stills_and_videos_share_a_batch(datasets, network):
    data = SaliencyDataModule({name: datasets / name for name in ("DAVIS", "DUTS-TR")}, size=24)
    batch = next(iter(data.training_loader(network)))
    assert (batch.frames.shape, batch.masks.shape) == ((4, 4, 3, 24, 24), (4, 4, 1, 24, 24))
    assert batch.frames[batch.masks.expand_as(batch.frames) == 1].mean() > 0.6


@pytest.fixture
def sparse(tmp_path):
    """A video that glides left and then right, with one label just after the turn."""
    frames = gliding_frames(4, step=(-2, 0))
    for index, frame in enumerate([*frames, *frames[2::-1]]):
        save_picture(tmp_path / f"sparse/frames/{index}.png", frame)
    save_picture(tmp_path / "sparse/masks/4.png", PICTURE)
    return tmp_path / "sparse"


def only_guide(root, network, **options):
    data = SaliencyDataModule(root, augmentation=UNCHANGED, guides=GuideOptions(**options))
    return data.training_loader(network).dataset[0].guide[0]


def test_flow_comes_from_the_true_previous_frame_and_not_into_the_dataset(sparse, gtnet):
    files = tree(sparse)
    assert mean_motion(only_guide(sparse, gtnet))[0] > 0.5
    assert tree(sparse) == files


def test_vsod_flow_fills_the_cache_that_training_reads(sparse, gtnet, tmp_path, monkeypatch):
    gtnet.save_pretrained(tmp_path / "weights")
    cache = str(tmp_path / "elsewhere")
    assert main(["flow", str(sparse), f"--model={tmp_path}/weights", f"--cache={cache}"]) == 0
    monkeypatch.delattr(Dis, "__call__")
    assert mean_motion(only_guide(sparse, gtnet, flow_cache=cache))[0] > 0.5


@pytest.mark.parametrize("name", ["4.flo", "4.png"])
def test_ready_made_flow_is_read_when_asked_for(sparse, gtnet, name):
    with pytest.raises(VsodError, match=r"4\.png has no flow file"):
        only_guide(sparse, gtnet, ready_flow=True)
    (sparse / "flow").mkdir()
    write_flow(sparse / "flow" / name, np.full((40, 56, 2), (0, 3), np.float32))
    assert mean_motion(only_guide(sparse, gtnet, ready_flow=True)) == pytest.approx(
        [0, 1], abs=0.02
    )
    assert mean_motion(only_guide(sparse, gtnet))[0] > 0.5


def test_real_depth_reaches_the_network(shared, tmp_path):
    root, network = shared / "data/samples/rgbd", tiny_gtnet(guide="depth")
    near_dark, near_bright = (only_guide(root, network, invert_depth=i) for i in (False, True))
    assert near_dark.std() > 0.1
    assert_close(near_bright, 1 - near_dark)
    shutil.copytree(root, tmp_path / "flat", ignore=shutil.ignore_patterns("depth"))
    with pytest.raises(VsodError, match="has no depth file"):
        only_guide(tmp_path / "flat", network)


def test_the_runs_seed_is_the_datas_too():
    seed_everything(7)
    assert (SaliencyDataModule().seed, SaliencyDataModule(seed=0).seed) == (7, 0)


@pytest.mark.parametrize(
    ("device", "start_method", "has_workers"),
    [("cuda", "fork", True), ("cuda", "spawn", False), ("cpu", "fork", False)],
)
def test_a_gpu_gets_workers_by_default(
    datasets, network, monkeypatch, device, start_method, has_workers
):
    monkeypatch.setattr("multiprocessing.get_start_method", lambda **_: start_method)
    data, strategy = SaliencyDataModule(datasets / "DAVIS"), Mock(root_device=torch.device(device))
    data.trainer = Mock(strategy=strategy, world_size=1, global_rank=0, num_devices=1)
    assert bool(data.training_loader(network).num_workers) == has_workers
