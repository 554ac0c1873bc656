"""Agreement with PySODMetrics, and with the scores that DAVIS publishes."""

import json
import zipfile

import numpy as np
import py_sod_metrics as peer
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import gliding_frames
from vsod import Segmenter
from vsod.data import index_dataset
from vsod.evaluation import score
from vsod.media.pictures import read_picture
from vsod.metrics import SaliencyMetrics
from vsod.metrics.spatial import boundary_f, jaccard

pytestmark = pytest.mark.filterwarnings("ignore:This class will be removed")


def assert_same_as_the_peer(maps, masks):
    ours = SaliencyMetrics(["s", "f", "e", "mae", "weighted_f"])
    ours.update(maps, masks)
    theirs = [
        peer.Smeasure(),
        peer.Fmeasure(),
        peer.Emeasure(),
        peer.MAE(),
        peer.WeightedFmeasure(),
    ]
    results = {}
    for measure in theirs:
        for grey, mask in zip(maps, masks, strict=True):
            measure.step(grey, mask * np.uint8(255))
        results |= measure.get_results()
    expected = {
        "s_measure": results["sm"],
        "adaptive_f": results["fm"]["adp"],
        "mae": results["mae"],
        "weighted_f": results["wfm"],
        "max_f": results["fm"]["curve"].max(),
        "max_e": results["em"]["curve"].max(),
    }
    assert {key: ours.compute()[key].item() for key in expected} == pytest.approx(
        expected, abs=1e-6
    )
    curves = {"f": results["fm"]["curve"], "e": results["em"]["curve"]}
    curves |= {"precision": results["pr"]["p"], "recall": results["pr"]["r"]}
    for name, curve in curves.items():
        assert ours.curves()[name].numpy() == pytest.approx(curve, abs=1e-6)


@given(st.integers(0, 1000), st.sampled_from([100, 150, 200]))
def test_blobs_score_as_in_pysodmetrics(seed, level):
    [frame] = gliding_frames(1, size=(41, 57), seed=seed)
    mask, grey = frame[..., 0] > level, frame[..., 0] // 2 + frame[..., 1] // 2
    grey[0, :2] = 0, 255  # Then no pixel lies on a threshold by rounding alone.
    if (np.argwhere(mask).mean(axis=0) % 1 != 0.5).all():  # The two round halves differently.
        assert_same_as_the_peer(grey[None], mask[None])


def test_real_frames_score_as_in_pysodmetrics(davis_val):
    videos = index_dataset(davis_val, "val").videos[::3]
    maps = list(Segmenter("fast").stream(read_picture(video.frames[9]) for video in videos))
    assert_same_as_the_peer(np.stack(maps), np.stack([video.read_mask(9) for video in videos]))


def test_pdbs_published_j_and_f(shared, davis_val, tmp_path):
    with zipfile.ZipFile(shared / "data/samples/davis-pdb/pdb.zip") as archive:
        archive.extractall(tmp_path)
    report = score(tmp_path, davis_val, measures=["davis"])
    assert (round(report.scores["j"], 3), round(report.scores["f"], 3)) == (0.772, 0.745)
    published = json.loads((shared / "data/samples/davis-pdb/pdb_davis.json").read_text())
    for video, scores in report.per_video.items():
        for key in ("J", "F"):
            frames = np.array(published[video][key], float)
            assert len(frames) in (scores["frames"], scores["frames"] + 2)
            frames = frames[1:-1] if len(frames) > scores["frames"] else frames
            assert scores[key.lower()] == pytest.approx(frames.mean(), abs=1e-3)


def test_j_and_f_of_empty_and_shifted_shapes():
    empty, box = np.zeros((2, 480, 854), bool)
    box[100:200, 100:200] = True

    def scores(found, mask):
        return [measure(found * np.uint8(128), mask) for measure in (jaccard, boundary_f)]

    assert scores(empty, empty) == [1, 1]
    assert scores(box, empty) == scores(empty, box) == scores(np.roll(box, 300, 1), box) == [0, 0]
    assert scores(np.roll(box, 8, 1), box) == [92 / 108, 1]
    assert scores(np.roll(box, 9, 1), box)[1] < 0.7


def test_recall_and_decay_of_a_long_video():
    masks = np.ones((300, 4, 4), bool)
    metrics = SaliencyMetrics(["davis"])
    metrics.update(masks[:270] * np.uint8(255), masks[:270])
    metrics.update(masks[270:] * np.uint8(0), masks[270:])
    scores = metrics.compute()
    assert [scores["j_recall"], scores["j_decay"]] == pytest.approx([0.9, 30 / 76])
