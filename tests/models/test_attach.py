import copy

import numpy as np
import pytest
import segmentation_models_pytorch as smp
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint
from torchvision.models.segmentation import lraspp_mobilenet_v3_large

from tests.helpers import TINY, Foreign, gliding_frames, lively, tiny_network
from vsod import Segmenter, VsodError, attach_dcfm, create_model
from vsod.models import CPD, DCFNet, GCPANet
from vsod.models.factory import start_from

# A host, where to attach, and how to get its logits.
HOSTS = {
    "CPD": (lambda: CPD("test_resnet", width=8), CPD.dcfm_sites, lambda result: result),
    "GCPANet": (lambda: GCPANet("test_resnet", width=8), GCPANet.dcfm_sites, lambda result: result),
    "torchvision": (
        lambda: lraspp_mobilenet_v3_large(weights_backbone=None, num_classes=1),
        ["backbone.4", "backbone.16"],
        lambda result: result["out"],
    ),
    "U-Net": (
        lambda: smp.Unet("resnet18", encoder_weights=None),
        ["encoder.layer4", "decoder.blocks.1"],
        lambda result: result,
    ),
    "tuples and views": (Foreign, ["encoder"], lambda result: result[0]),
}


@pytest.mark.parametrize(("build", "at", "logits_of"), HOSTS.values(), ids=HOSTS)
def test_it_starts_as_its_host_and_learns_to_see_its_own_clip_alone(build, at, logits_of):
    host, clips = build().eval(), torch.rand(2, 3, 3, 64, 64)
    before = copy.deepcopy(host.state_dict())
    network = attach_dcfm(host, at, input_size=64)
    with torch.no_grad():
        alone = torch.cat([logits_of(host(frame[None])) for frame in clips.flatten(0, 1)])
        assert_close(network(clips).flatten(0, 1), alone, atol=1e-4, rtol=1e-4)

    optimizer = torch.optim.Adam(network.train().parameters(), 1e-2)
    for _ in range(3):
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(network(clips), clips[:, :, :1].round()).backward()
        optimizer.step()
    assert all(parameter.grad is not None for parameter in network.temporal.parameters())
    assert_close(host.state_dict(), before)

    network, clips = network.double().eval(), clips.double()
    changed = clips.clone()
    changed[0, 2] = 1 - changed[0, 2]
    with torch.no_grad():
        moved = (network(clips) != network(changed)).flatten(2).any(dim=2)
    assert moved[0, 1]
    assert not moved[1].any()


def test_a_copy_has_blocks_of_its_own():
    network, clip = lively(attach_dcfm(Foreign(), ["encoder"])).eval(), torch.rand(1, 3, 3, 32, 32)
    expected, copied = network(clip), copy.deepcopy(network)
    nn.init.zeros_(network.temporal[0].block.blend.gate.bias)
    assert_close(copied(clip), expected)
    assert not torch.allclose(network(clip), expected)


def test_a_foreign_host_reloads_only_when_given(tmp_path):
    network = lively(attach_dcfm(Foreign(), ["encoder"], mean=[0.5] * 3, output=1)).eval()
    network.save_pretrained(path := tmp_path / "weights")
    clip = torch.rand(1, 3, 3, 32, 32)
    assert_close(create_model(path, host=Foreign())(clip), network(clip))
    assert_close(create_model(path, host=network.host)(clip), network(clip))
    assert b"Foreign" not in path.read_bytes()
    with pytest.raises(VsodError, match="host="):
        create_model(path)


def test_a_host_of_ours_reloads_by_itself(tmp_path):
    network = lively(attach_dcfm(DCFNet(**TINY, temporal_stages=0), ["aspp"])).eval()
    network.save_pretrained(tmp_path / "weights")
    clip = torch.rand(1, 3, 3, 32, 32)
    assert_close(create_model(tmp_path / "weights")(clip), network(clip))
    with pytest.raises(VsodError, match="already reads more"):
        attach_dcfm(tiny_network(), ["aspp"])


def test_the_engine_streams_it_in_threads():
    network = lively(attach_dcfm(Foreign(), ["encoder", "middle"], input_size=32)).eval()
    frames = gliding_frames(11, size=(32, 32))
    logits = network(torch.tensor(frames).permute(0, 3, 1, 2)[None] / 255).detach()
    masks = list(Segmenter(network, "cpu", "float32", batch_size=3).stream(frames, threaded=True))
    assert np.abs(masks - 255 * logits[0, :, 0].sigmoid().numpy()).max() < 0.51


def test_the_engine_keeps_a_block_on_a_layer_that_it_would_fold():
    host = tiny_network(temporal_stages=0)
    network, frames = (
        lively(attach_dcfm(host, ["backbone.stages.0.0.1"])),
        gliding_frames(3, size=(48, 48)),
    )
    logits = network(torch.tensor(frames).permute(0, 3, 1, 2)[None] / 255).detach()
    masks = list(Segmenter(network, "cpu", "float32").stream(frames))
    assert np.abs(masks - 255 * logits[0, :, 0].sigmoid().numpy()).max() < 1
    assert Segmenter(attach_dcfm(Foreign(), ["encoder"])).dtype == torch.float32


def test_gradient_checkpointing_in_the_host_changes_no_gradient():
    class Frugal(nn.Sequential):
        def forward(self, images):
            return checkpoint(super().forward, images, use_reentrant=False)

    gradients, clip = [], torch.rand(1, 3, 3, 16, 16)
    for kind in (nn.Sequential, Frugal):
        torch.manual_seed(0)
        network = lively(attach_dcfm(kind(nn.Conv2d(3, 8, 3), nn.Conv2d(8, 1, 1)), ["0"]))
        network(clip).sum().backward()
        gradients.append([parameter.grad for parameter in network.parameters()])
    assert_close(*gradients)


def test_starting_weights_are_the_hosts_or_fit_the_same_places(tmp_path):
    host, clip = tiny_network(temporal_stages=0), torch.rand(1, 2, 3, 32, 32)
    host.save_pretrained(tmp_path / "host")
    start_from(
        network := attach_dcfm(DCFNet(**TINY, temporal_stages=0), ["aspp"]), tmp_path / "host"
    )
    assert_close(network.eval()(clip), host(clip))
    attach_dcfm(Foreign(), ["encoder"]).save_pretrained(tmp_path / "other")
    with pytest.raises(VsodError, match="has at="):
        start_from(attach_dcfm(Foreign(), ["middle"]), tmp_path / "other")


def test_normalisation_and_another_output():
    host, frames = Foreign().eval(), torch.rand(2, 3, 32, 32)
    network = attach_dcfm(host, ["encoder"], mean=[0.5] * 3, std=[0.25] * 3, output=1)
    assert_close(network(frames), F.interpolate(host(frames * 4 - 2)[1], 32, mode="bilinear"))
    with pytest.raises(VsodError, match="no tensor at output='side'"):
        attach_dcfm(host, ["encoder"], output="side")


def test_wide_features_cost_little():
    host = nn.Sequential(nn.Conv2d(3, 2048, 32, 32), nn.Conv2d(2048, 1, 1))
    assert sum(p.numel() for p in attach_dcfm(host, ["0"]).temporal.parameters()) < 3.5e6


def test_the_engine_refuses_a_host_with_many_classes():
    network = attach_dcfm(nn.Sequential(nn.Conv2d(3, 21, 1)), ["0"], input_size=16)
    with pytest.raises(VsodError, match="21 maps"):
        list(Segmenter(network).stream(gliding_frames(1)))


@pytest.mark.parametrize(
    ("at", "message"),
    [
        (["encodr"], "no submodule 'encodr': choose from encoder, middle, head"),
        (["relu"], "'relu' does not run exactly once"),
        ("encoder", "must list"),
    ],
)
def test_a_wrong_name_lists_the_candidates(at, message):
    with pytest.raises(VsodError, match=message):
        attach_dcfm(Foreign(), at)
