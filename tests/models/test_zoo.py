import numpy as np
import pytest

from tests.helpers import SAMPLE_CLIP, load_video
from vsod import Segmenter, segment
from vsod.evaluation import score
from vsod.zoo import ZOO


def test_the_zoo_fits_its_budget():
    assert sum(path.stat().st_size for path in ZOO.values()) < 30e6


def test_fast_finds_the_cockatoo():
    frames, _ = load_video(SAMPLE_CLIP)
    masks = np.stack(list(Segmenter("fast").stream(frames)))
    bird, window = np.s_[:, 180:230, 400:450], np.s_[:, 300:, :100]
    assert masks[bird].mean() > 220
    assert masks[window].mean() < 5


@pytest.mark.parametrize(("name", "floor"), [("fast", 0.86)])
def test_scores_on_davis(davis_val, tmp_path, name, floor):
    segment(davis_val / "Videos", tmp_path / "maps", name)
    scores = score(tmp_path / "maps", davis_val, measures=["s"]).scores
    assert (scores["videos"], scores["frames"]) == (20, 1336)
    assert scores["s_measure"] >= floor
