import pytest
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from vsod.modules import ChannelAttention, SpatialAttention, Teaching, TemporalModulator

FEATURES = torch.randn(2, 32, 9, 11, generator=torch.Generator().manual_seed(0))


def channel_attention(block, x):
    pooled = F.adaptive_max_pool2d(x, 1)[..., 0, 0]
    gate = torch.sigmoid(torch.relu(pooled @ block.squeeze.weight.T) @ block.excite.weight.T)
    return torch.einsum("nchw,nc->nchw", x, gate)


def spatial_attention(block, x, squash=torch.sigmoid):
    return x * squash(F.conv2d(x.max(dim=1).values[:, None], block.conv.weight, padding=3))


def test_channel_attention_is_eq_3():
    block = ChannelAttention(32)
    assert block.squeeze.weight.shape == (2, 32)
    assert_close(block(FEATURES), channel_attention(block, FEATURES))


@pytest.mark.parametrize(("gate", "squash"), [("sigmoid", torch.sigmoid), ("linear", torch.clone)])
def test_spatial_attention_is_eq_4(gate, squash):
    block = SpatialAttention(gate)
    assert_close(block(FEATURES), spatial_attention(block, FEATURES, squash))


@pytest.mark.parametrize("channel", [True, False])
@pytest.mark.parametrize("spatial", [True, False])
def test_the_modulator_is_eq_2(channel, spatial):
    block, expected = TemporalModulator(32, channel, spatial), FEATURES
    if channel:
        expected = channel_attention(block.channel, expected)
    if spatial:
        expected = spatial_attention(block.spatial, expected)
    assert_close(block(FEATURES), expected)


def test_a_learned_gain_starts_silent_but_learns():
    block = TemporalModulator(32, learned_gain=True)
    modulated = block(FEATURES)
    modulated.sum().backward()
    assert not modulated.any()
    assert block.gain.grad.all()


@pytest.mark.parametrize(
    ("mask", "squash"), [("probabilities", torch.sigmoid), ("logits", torch.clone)]
)
def test_teaching_is_eq_7(mask, squash):
    logits = torch.randn(2, 1, 4, 5)
    resized = F.interpolate(logits, (9, 11), mode="bilinear", align_corners=True)
    assert_close(Teaching(mask)(FEATURES, logits), FEATURES + FEATURES * squash(resized))
