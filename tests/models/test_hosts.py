"""CPD and GCPANet, against their authors' code and with DCFM."""

import runpy

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tests.helpers import TINY_HOST, lively
from vsod.models import CPD, GCPANet
from vsod.modules import HolisticAttention
from vsod.tasks import SaliencyTask

each_host = pytest.mark.parametrize("kind", [CPD, GCPANet])


@pytest.mark.parametrize(("kind", "parameters"), [(CPD, 47_851_075), (GCPANet, 67_056_196)])
@torch.no_grad()
def test_the_released_checkpoint_gives_the_golden_outputs(shared, tmp_path, kind, parameters):
    name, reference = kind.__name__.lower(), shared / "reference"
    state = runpy.run_path(reference / "seeded_weights.py")["seeded_state_dict"](
        reference / f"{name}.keys.json"
    )
    # CPD's file is from before BatchNorm counted its batches.
    state = {k: v for k, v in state.items() if kind is GCPANet or "num_batches" not in k}
    torch.save(state, path := tmp_path / "released.pth")
    network, golden = kind.from_pretrained(path), np.load(reference / f"{name}.golden.npz")
    path.unlink()
    assert sum(parameter.numel() for parameter in network.parameters()) == parameters
    outputs = network.outputs(torch.from_numpy(golden["frames"]) / 255)
    for field, logits in outputs._asdict().items():
        assert np.abs(logits.numpy() - golden[field]).max() <= 1e-4


def test_the_attentions_first_kernel(shared):
    expected = np.load(shared / "reference/cpd.golden.npz")["gaussian_init"]
    assert_close(
        HolisticAttention().kernel.detach(), torch.from_numpy(expected), atol=1e-8, rtol=1e-5
    )


@each_host
def test_the_dcfm_option_starts_as_the_plain_network(kind, tmp_path):
    plain, clips = kind(**TINY_HOST).eval(), torch.rand(2, 3, 3, 37, 50)
    plain.save_pretrained(tmp_path / "plain")
    temporal = SaliencyTask(kind(**TINY_HOST, dcfm=True), weights=str(tmp_path / "plain")).eval()
    assert_close(temporal(clips), plain(clips))


@each_host
@torch.no_grad()
def test_it_sees_as_far_as_it_says_and_its_subnetwork_sees_nothing(kind):
    network = lively(kind(**TINY_HOST, dcfm=True)).double().eval()
    clip = torch.rand(1, 6, 3, 48, 48, dtype=torch.float64)
    other = torch.cat([1 - clip[:, :1], clip[:, 1:]], dim=1)

    def frames_changed(model):
        return int((model(clip) != model(other)).flatten(2).any(dim=2).sum())

    assert 2 <= frames_changed(network) <= 1 + network.past_frames
    assert frames_changed(network.subnetwork(dcfm=False)) == 1
