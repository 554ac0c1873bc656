import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.helpers import TINY, TINY_GTNET, tiny_gtnet
from vsod import VsodError, create_model
from vsod.flow import FlowSettings
from vsod.models import DCFNet, GTNet

ROWS = {
    "full": {},
    "+M": {"streams": "motion"},
    "+A": {"streams": "appearance"},
    "#1": {"channel_attention": False, "spatial_attention": False},
    "#2": {"spatial_attention": False},
    "#3": {"channel_attention": False},
    "#4": {"teacher_decoder": "plain"},
    "#5": {"student_decoder": "plain"},
    "#6": {"teaching": False},
    "printed": {"spatial_gate": "linear", "teaching_mask": "logits"},
    "RGB-D": {"guide": "depth"},
}


def test_the_papers_size():
    assert sum(parameter.numel() for parameter in GTNet().parameters()) == 49_992_119


def test_the_branches_are_wired_as_in_eqs_1_and_5_to_8(gtnet):
    frames, guide = torch.rand(2, 2, 3, 64, 96)

    def resized(logits, like):
        return F.interpolate(logits, like.shape[-2:], mode="bilinear", align_corners=True)

    def decode(branch, levels):
        return branch.decoder(*(rfb(x) for rfb, x in zip(branch.rfbs, levels, strict=True)))

    motion, guided = gtnet.motion.backbone(guide), [gtnet.appearance.backbone.normalize(frames)]
    for k in range(5):
        appearance = gtnet.appearance.backbone.stages[k](guided[-1])
        guided.append(appearance + gtnet.modulators[k](motion[k]))
    teacher = decode(gtnet.motion, motion[2:])
    student = decode(
        gtnet.appearance, [x * (1 + resized(teacher, x).sigmoid()) for x in guided[3:]]
    )
    outputs = gtnet.outputs(frames, guide)
    assert_close(outputs.motion_logits, resized(teacher, frames))
    assert_close(outputs.logits, resized(student, frames))
    assert_close(gtnet(frames, guide), outputs.logits)


@pytest.mark.parametrize("options", ROWS.values(), ids=ROWS)
def test_each_row_trains_every_parameter_and_reloads(options, tmp_path):
    network, inputs = tiny_gtnet(**options), torch.rand(2, 2, 3, 64, 64)
    sum(logits.square().mean() for logits in network.outputs(*inputs)).backward()
    assert all(parameter.grad is not None for parameter in network.parameters())
    network.save_pretrained(tmp_path / "saved")
    assert_close(GTNet.from_pretrained(tmp_path / "saved")(*inputs), network(*inputs))


def test_without_teaching_the_teacher_does_not_reach_the_prediction():
    network = tiny_gtnet(teaching=False)
    network(*torch.rand(2, 1, 3, 64, 64)).sum().backward()
    assert network.motion.decoder.predict[1].weight.grad is None


@given(st.integers(1, 2), st.integers(1, 3), st.integers(5, 70), st.integers(5, 70))
def test_any_shape_and_each_frame_on_its_own(gtnet, batch, length, height, width):
    frames, guide = torch.rand(2, batch, length, 3, height, width)
    logits = gtnet(frames, guide)
    assert logits.shape == (batch, length, 1, height, width)
    assert_close(logits[-1:, -1], gtnet(frames[-1:, -1], guide[-1:, -1]), atol=1e-3, rtol=1e-3)


def test_no_guide_means_no_motion(gtnet):
    frames = torch.rand(1, 3, 48, 48)
    assert_close(gtnet(frames), gtnet(frames, torch.ones_like(frames)))
    assert not torch.allclose(gtnet(frames), gtnet(frames, frames))
    with pytest.raises(ValueError, match="like the frames"):
        gtnet(frames, frames[:, :2])


def test_weights_record_their_flow_settings(tmp_path):
    GTNet(**TINY_GTNET | {"flow_method": "raft", "flow_size": 136}).save_pretrained(tmp_path / "w")
    assert create_model(tmp_path / "w").flow == FlowSettings("raft", 136)


@pytest.mark.parametrize(
    ("kind", "arguments", "options"),
    [
        (GTNet, TINY_GTNET, {"streams": "motion"}),
        (GTNet, TINY_GTNET, {"streams": "appearance"}),
        (DCFNet, TINY, {"temporal_stages": 2}),
    ],
)
def test_a_subnetwork_is_the_smaller_network_on_the_same_layers(kind, arguments, options):
    whole, alone = kind(**arguments).eval(), kind(**arguments, **options).eval()
    smaller = whole.subnetwork(**options)
    assert set(smaller.parameters()) < set(whole.parameters())
    alone.load_state_dict(smaller.state_dict())
    inputs = torch.rand(2, 1, 3, 3, 48, 48)
    assert_close(smaller(*inputs), alone(*inputs))


def test_a_subnetwork_only_leaves_parts_out(gtnet):
    with pytest.raises(VsodError, match="'width' does not select"):
        gtnet.subnetwork(width=8)
    with pytest.raises(VsodError, match="needs parts"):
        gtnet.subnetwork(streams="motion").subnetwork(streams="both")
