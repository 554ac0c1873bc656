import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.helpers import TINY, tiny_network
from vsod import create_model
from vsod.models import DCFNet, SaliencyNetwork

ABLATIONS = {
    "d1": {"dilations": (1,)},
    "d3": {"dilations": (3,)},
    "d5": {"dilations": (5,)},
    "noGA": {"branch_fusion": "sum"},
    "st": {"kernel_generator": "stacked"},
    "uni": {"bidirectional": False},
    "S": {"temporal_stages": 0},
    "T": {"spatial_skips": False},
    "add": {"blend": "add"},
    "two stages": {"temporal_stages": 2},
    "mean": {"affinity": "mean"},
    "frame change": {"frame_change": True, "temporal_stages": 2},
    "frame change, uni": {"frame_change": True, "bidirectional": False},
    "late upsampling": {"late_upsampling": True},
    "stride 16": {"output_stride": 16},
}
each_ablation = pytest.mark.parametrize("options", ABLATIONS.values(), ids=ABLATIONS)
CLOSE = {"atol": 2e-5, "rtol": 2e-5}


def test_the_default_has_the_released_networks_used_parameters():
    assert sum(p.numel() for p in DCFNet().parameters()) == 71_660_101 - 2_098_920


@given(st.lists(st.integers(1, 5), min_size=1, max_size=6))
@torch.no_grad()
def test_streaming_equals_one_call(network, lengths):
    shot = torch.rand(2, sum(lengths), 3, 32, 32)
    whole = network(shot)
    for stream in (DCFNet.stream, SaliencyNetwork.stream):
        assert_close(
            torch.cat(list(stream(network, zip(shot.split(lengths, 1)))), 1), whole, **CLOSE
        )


def test_streaming_computes_nothing_twice():
    network = tiny_network()
    seen = {network.backbone: [], network.temporal[3].merge: [], network.head.predict: []}
    for module in seen:
        module.register_forward_pre_hook(lambda module, args: seen[module].append(len(args[0])))
    list(network.stream(zip(torch.rand(1, 11, 3, 32, 32).split(3, 1))))
    assert [sum(counts) for counts in seen.values()] == [11, 11, 11]


@each_ablation
def test_an_ablation_changes_the_output_and_survives_saving(network, options, tmp_path):
    ablated, clip = tiny_network(**options), torch.rand(1, 6, 3, 40, 40)
    ablated.save_pretrained(tmp_path / "ablated.safetensors")
    logits = ablated(clip)
    assert not torch.allclose(logits, network(clip), **CLOSE)
    assert_close(create_model(tmp_path / "ablated.safetensors")(clip), logits)
    assert_close(torch.cat(list(ablated.stream(zip(clip.split(1, 1)))), 1), logits, **CLOSE)


def test_the_tolerance_would_notice_a_seam(network):
    shot = torch.rand(1, 6, 3, 32, 32)
    assert (network(shot)[:, :3] - network(shot[:, :3])).abs().max() > 100 * CLOSE["atol"]


@each_ablation
def test_the_declared_context_is_the_real_one(options):
    network = tiny_network(**options).double()
    clip = torch.rand(1, 11, 3, 32, 32).double().requires_grad_()
    network(clip)[0, 5].sum().backward()
    used = clip.grad[0].abs().amax((1, 2, 3)).nonzero()[:, 0].tolist()
    assert used == list(range(5 - network.past_frames, 6 + network.future_frames))


@each_ablation
def test_every_parameter_trains_on_one_picture_in_bfloat16(options):
    network = DCFNet(**TINY | options)
    with torch.autocast("cpu"):
        network(torch.rand(1, 3, 64, 64)).float().square().mean().backward()
    assert all(p.grad is not None and p.grad.isfinite().all() for p in network.parameters())
