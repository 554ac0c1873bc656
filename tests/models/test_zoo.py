import tarfile

import numpy as np

from tests.helpers import SAMPLE_CLIP, load_video
from vsod import Segmenter
from vsod.media.pictures import list_pictures, read_mask
from vsod.metrics import SaliencyMetrics
from vsod.zoo import ZOO


def test_the_zoo_fits_its_budget():
    assert sum(path.stat().st_size for path in ZOO.values()) < 30e6


def test_fast_finds_the_cockatoo():
    frames, _ = load_video(SAMPLE_CLIP)
    masks = np.stack(list(Segmenter("fast").stream(frames)))
    bird, window = np.s_[:, 180:230, 400:450], np.s_[:, 300:, :100]
    assert masks[bird].mean() > 220
    assert masks[window].mean() < 5


def test_fast_scores_well_on_davis(shared, tmp_path):
    for shard in (shared / "data").glob("davis-val-*.tar.gz"):
        with tarfile.open(shard) as archive:
            archive.extractall(tmp_path, filter="data")
    segmenter, metrics = Segmenter("fast"), SaliencyMetrics(["s"])
    for video in (tmp_path / "DAVIS/Videos").iterdir():
        maps = np.stack(list(segmenter.stream(load_video(video)[0])))
        files = list_pictures(tmp_path / "DAVIS/Annotations/480p" / video.stem)
        metrics.update(maps[1:-1], np.stack([read_mask(f) for f in files[1:-1]]), video.stem)
    scores = metrics.compute()
    assert (scores["videos"], scores["frames"]) == (20, 1336)
    assert scores["s_measure"] >= 0.86
