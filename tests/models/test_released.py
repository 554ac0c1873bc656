"""DCFNet against the outputs of its authors' code, with seeded weights in their checkpoint."""

import runpy

import numpy as np
import pytest
import torch

from vsod import VsodError
from vsod.models import DCFNet


@pytest.fixture(scope="module")
def released(shared):
    seeded_state_dict = runpy.run_path(shared / "reference/seeded_weights.py")["seeded_state_dict"]
    return seeded_state_dict(shared / "reference/dcfnet.keys.json")


@pytest.fixture
def load(tmp_path):
    def load(checkpoint, **options):
        path = tmp_path / "video_current_best_model.pth"
        torch.save(checkpoint, path, **options)
        try:
            return DCFNet.from_pretrained(path)
        finally:
            path.unlink()

    return load


@torch.no_grad()
def test_logits_match_the_golden_file(shared, released, load):
    golden = np.load(shared / "reference/dcfnet.golden.npz")
    clip = torch.from_numpy(golden["frames"])[None] / 255
    network = load(released)
    whole, streamed = network(clip), torch.cat(list(network.stream(zip(clip.split(1, 1)))), dim=1)
    assert np.abs(whole[0].numpy() - golden["logits"]).max() <= 1e-4
    assert np.abs(streamed[0].numpy() - golden["logits"]).max() <= 1e-4


def test_a_wrapped_checkpoint_from_an_old_torch_loads(released, load):
    network = load({"state_dict": released, "epoch": 3}, _use_new_zipfile_serialization=False)
    assert torch.equal(
        network.temporal[2].past.reduce.weight, released["MDK_module_R2.conva.weight"]
    )


def test_the_still_image_checkpoint_loads(released, load):
    network = load({key: value for key, value in released.items() if key.startswith("backbone.")})
    assert len(network.temporal) == 0


def test_loading_is_strict(released, load):
    with pytest.raises(VsodError, match=r"temporal\.3\.blend\.gate\.bias is missing"):
        load({key: v for key, v in released.items() if key != "MDK_module_R3.Alpha.fc.bias"})
