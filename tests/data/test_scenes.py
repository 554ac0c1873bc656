import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vsod.data import Scenes
from vsod.data.scenes import Picture
from vsod.flow import pack_flow

RED, GREEN = (255, 0, 0), (0, 255, 0)
seeds = given(st.integers(0, 1000).map(np.random.default_rng))


def still(color, corner=5):
    mask = np.zeros((90, 120), bool)
    mask[corner : corner + 30, corner : corner + 30] = True
    return Picture(mask[..., None] * np.array(color, np.uint8), mask)


def scene(scenes, pictures, random, shows_motion=True):
    return scenes.apply(pictures, lambda: still(GREEN), shows_motion, random)


@seeds
def test_an_empty_scene_shows_no_object_in_any_frame(random):
    clip = [
        still(RED, corner)._replace(guide=np.ones((20, 20, 2), np.float32)) for corner in (0, 9)
    ]
    for picture in scene(Scenes(empty=1), clip, random):
        assert not picture.pixels.any()
        assert not picture.mask.any()
        assert picture.guide.shape[0] / 20 == pytest.approx(picture.mask.shape[0] / 90, abs=0.11)


@seeds
def test_a_small_object_is_the_only_one_and_keeps_its_mask(random):
    [picture] = scene(Scenes(small=1), [still(RED)], random)
    assert 0 < picture.mask.mean() <= 0.16
    assert np.array_equal(picture.pixels[..., 0] > 128, picture.mask)
    assert not picture.pixels[..., 1].any()


@seeds
def test_a_distant_object_shrinks_with_its_mask_and_keeps_its_motion(random):
    first, second = scene(Scenes(distant=1), clip := [still(RED, 0), still(RED, 9)], random)
    for picture in (first, second):
        assert 0.08 < picture.mask.mean() / clip[0].mask.mean() < 0.4
        assert np.median(picture.pixels[picture.mask, 0]) > 250
        assert picture.pixels[~picture.mask].mean() < 1
    step = np.argwhere(second.mask).mean(0) - np.argwhere(first.mask).mean(0)
    assert step == pytest.approx([4, 4], abs=2.1)


@seeds
def test_a_distractor_stands_behind_the_object_and_outside_the_mask(random):
    [picture] = scene(Scenes(distractor=1), [original := still(RED)], random)
    assert np.array_equal(picture.mask, original.mask)
    assert (picture.pixels[picture.mask] == RED).all()
    assert picture.pixels[..., 1].any()
    assert picture.guide is not None


@seeds
def test_without_flow_nothing_tells_a_distractor_apart_so_there_is_none(random):
    pictures = [still(RED)]
    assert scene(Scenes(distractor=1), pictures, random, shows_motion=False) is pictures


def test_an_empty_scene_is_often_as_sharp_as_its_picture():
    scenes = [scene(Scenes(empty=1), [still(RED, 40)], np.random.default_rng(n)) for n in range(40)]
    widths = [picture.mask.shape[1] for [picture] in scenes if not picture.mask.any()]
    assert 100 < max(widths) <= 123


def test_packed_flow_ignores_the_camera_and_keeps_noise_faint():
    flow = np.zeros((200, 200, 2), np.float32)
    flow[50:90, 50:90] = 3, -4
    packed = pack_flow(flow + np.array([9, 2], np.float32))
    assert packed[60, 60] == pytest.approx([0.8, 0.1, 1])
    assert packed[0, 0] == pytest.approx([0.5, 0.5, 0])
    assert pack_flow(flow / 100)[..., 2].max() == pytest.approx(0.05)
