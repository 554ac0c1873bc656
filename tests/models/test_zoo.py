import re

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from tests.helpers import SAMPLE_CLIP, load_video
from vsod import Segmenter, create_model, segment
from vsod.cli import main
from vsod.data import index_dataset
from vsod.evaluation import score
from vsod.flow import FlowEstimator
from vsod.media.pictures import read_picture
from vsod.metrics import SaliencyMetrics
from vsod.zoo import ZOO

BACKBONE = "timm/vit_small_patch14_dinov2.lvd142m"


def test_the_zoo_fits_its_budget():
    assert sum(path.stat().st_size for path in ZOO.values()) < 30e6


@pytest.fixture(scope="module")
def accurate():
    if not isinstance(path := try_to_load_from_cache(BACKBONE, "model.safetensors"), str):
        pytest.skip("the backbone of accurate has not been downloaded")
    return create_model("accurate", backbone_file=path)


def test_vsod_models_lists_the_zoo(capsys):
    assert main(["models"]) == 0
    assert re.findall(r"^ +([a-z-]+) .*0\.\d{3}", capsys.readouterr().out, re.MULTILINE) == list(
        ZOO
    )


@pytest.mark.parametrize("name", ZOO)
@pytest.mark.parametrize("length", [1, 6])
def test_each_model_finds_the_cockatoo(name, length, request):
    model = request.getfixturevalue(name) if name == "accurate" else name
    masks = np.stack(list(Segmenter(model).stream(load_video(SAMPLE_CLIP)[0][:length])))
    bird, window = np.s_[:, 180:230, 400:450], np.s_[:, 300:, :100]
    assert masks[bird].mean() > 220
    assert masks[window].mean() < 5


def test_fast_leaves_a_scene_without_an_object_empty():
    wall = load_video(SAMPLE_CLIP)[0][:6, :220, :200]
    assert np.mean(np.stack(list(Segmenter().stream(wall))) > 127) < 0.01


def test_fast_keeps_an_object_that_fills_a_portrait_frame():
    close_up = load_video(SAMPLE_CLIP)[0][:4, :, 240:510]
    assert np.mean(np.stack(list(Segmenter().stream(close_up))) > 127) > 0.35


def test_accurate_scores_well_on_a_sample_of_davis(accurate, davis_val):
    segmenter, metrics = Segmenter(accurate), SaliencyMetrics(["s"])
    estimator = FlowEstimator(accurate.flow)
    for video in index_dataset(davis_val, "val").videos:
        chosen = video.scored()[7::16]
        frames = (read_picture(video.frames[index]) for index in chosen)
        flows = (estimator.of_file(video.frames, index) for index in chosen)
        masks = np.stack([video.read_mask(index) for index in chosen])
        metrics.update(np.stack(list(segmenter.stream(frames, flows))), masks, video.name)
    assert metrics.compute()["s_measure"] >= 0.915


@pytest.mark.parametrize(("name", "floor"), [("fast", 0.885), ("gtnet-small", 0.87)])
def test_scores_on_davis(davis_val, tmp_path, name, floor):
    segment(davis_val / "Videos", tmp_path / "maps", name)
    scores = score(tmp_path / "maps", davis_val, measures=["s"]).scores
    assert (scores["videos"], scores["frames"]) == (20, 1336)
    assert scores["s_measure"] >= floor
