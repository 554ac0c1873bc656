import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import settings

from tests.helpers import noise_frames, save_picture, tiny_gtnet, tiny_network

settings.register_profile("quick", max_examples=20, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _seed(monkeypatch):
    monkeypatch.setenv("PL_GLOBAL_SEED", "0")
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def user_cache(tmp_path, monkeypatch):
    """Keep the default flow cache out of the real one, in processes that a test starts too."""
    monkeypatch.setenv("VSOD_FLOW_CACHE", str(tmp_path / "user-cache"))
    return tmp_path / "user-cache"


@pytest.fixture(scope="session")
def shared():
    """The folder with the golden files (reference/) and the real datasets (data/)."""
    if "VSOD_SHARED" not in os.environ:
        pytest.skip("VSOD_SHARED does not name the folder of reference files")
    return Path(os.environ["VSOD_SHARED"])


@pytest.fixture(scope="session")
def davis_val(shared, tmp_path_factory):
    """The real DAVIS 2016 val split."""
    root = tmp_path_factory.mktemp("real")
    shards = (shared / "data").glob("davis-val-*.tar.gz")
    subprocess.run([sys.executable, shared / "data/unpack.py", root, *shards], check=True)
    return root / "DAVIS"


@pytest.fixture(scope="session")
def gtnet():
    return tiny_gtnet()


@pytest.fixture(scope="session")
def network():
    return tiny_network()


@pytest.fixture
def datasets(tmp_path):
    """DAVIS and DUTS in miniature. Each picture is a white box on dark noise."""
    root = tmp_path / "data"

    def save(frame_path, mask_path, shift):
        frame, mask = noise_frames(1, seed=shift)[0] // 8, np.zeros((40, 56), np.uint8)
        frame[10:30, 10 + shift : 30 + shift] = mask[10:30, 10 + shift : 30 + shift] = 255
        save_picture(root / frame_path, frame, quality=95)
        save_picture(root / mask_path, mask)

    (root / "DAVIS/ImageSets/480p").mkdir(parents=True)
    for split, videos in {"train": {"bear": 6, "bus": 2}, "val": {"cows": 5, "dog": 4}}.items():
        lines = []
        for name, length in videos.items():
            for index in range(length):
                frame = f"/JPEGImages/480p/{name}/{index:05}.jpg"
                mask = f"/Annotations/480p/{name}/{index:05}.png"
                save(f"DAVIS{frame}", f"DAVIS{mask}", 2 * index)
                lines.append(f"{frame} {mask} \n")
        (root / f"DAVIS/ImageSets/480p/{split}.txt").write_text("".join(lines))
    for part in ("TR", "TE"):
        for index in range(5):
            stem = f"DUTS-{part}/DUTS-{part}"
            save(f"{stem}-Image/n{index}.jpg", f"{stem}-Mask/n{index}.png", index)
    return root
