import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from vsod.modules import DCFM, DynamicFilterUnit, dynamic_conv2d

sides = st.integers(1, 12)


def convolve_each(features, kernels, dilation):
    pairs = zip(features, kernels, strict=True)
    return torch.stack([F.conv2d(x, k, padding=dilation, dilation=dilation) for x, k in pairs])


@given(st.integers(1, 3), st.integers(1, 5), sides, sides, st.integers(1, 5))
def test_dynamic_conv_is_an_ordinary_conv_per_sample(batch, channels, height, width, dilation):
    features = torch.randn(batch, channels, height, width)
    kernels = torch.randn(batch, 2, channels, 3, 3)
    assert_close(
        dynamic_conv2d(features, kernels, dilation), convolve_each(features, kernels, dilation)
    )


@pytest.mark.parametrize(("affinity", "divisor"), [("sum", 1), ("mean", 7 * 10)])
def test_unit_follows_its_equation_with_the_pooling_last(affinity, divisor):
    unit = DynamicFilterUnit(6, 10, 4, dilation=3, affinity=affinity)
    torch.nn.init.normal_(unit.bias)
    features, context = torch.randn(2, 6, 7, 10), torch.randn(2, 10, 7, 10)
    query, key, value = unit.query(context), unit.key(features), unit.value(features)
    weights = (torch.einsum("nqhw,nkhw->nqk", query, key) / divisor).softmax(-1)
    mixed = torch.einsum("nqk,nkhw->nqhw", weights, value) + query
    kernels = F.adaptive_avg_pool2d(unit.to_kernel(mixed), 3).view(2, 4, 4, 3, 3)
    expected = convolve_each(value, kernels, 3) + unit.bias[:, None, None]
    assert_close(unit(features, context), expected)


@pytest.mark.parametrize(("options", "independent"), [({}, True), ({"affinity": "sum"}, False)])
def test_only_the_default_affinity_ignores_the_size(options, independent):
    unit = DynamicFilterUnit(4, 4, 4, **options)
    kernels = []
    unit.to_kernel.register_forward_hook(lambda _, __, output: kernels.append(output))
    features, context = torch.randn(2, 1, 4, 6, 6)
    for scale in (1, 4):
        unit(*(F.interpolate(x, scale_factor=scale) for x in (features, context)))
    assert torch.allclose(*kernels, atol=1e-5) == independent


def test_affinity_does_not_overflow_in_half_precision():
    unit = DynamicFilterUnit(4, 4, 4, affinity="sum")
    features = torch.full((1, 4, 200, 200), 8.0)
    with torch.autocast("cpu", torch.float16):
        assert unit(features, features).isfinite().all()


@given(st.integers(1, 3), st.integers(1, 40), sides, sides)
def test_any_shape_and_no_mixing_of_samples(batch, channels, height, width):
    block = DCFM(channels).eval()
    current, neighbour = torch.randn(2, batch, channels, height, width)
    output = block(current, neighbour)
    assert output.shape == current.shape
    assert_close(output[-1:], block(current[-1:], neighbour[-1:]))


def test_wide_features_stay_affordable():
    assert sum(p.numel() for p in DCFM(2048).parameters()) < 1e6


@pytest.mark.parametrize(
    "options",
    [{"affinity": "max"}, {"branch_fusion": "add"}, {"kernel_generator": "st"}, {"dilations": ()}],
)
def test_a_wrong_option_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        DCFM(8, **options)
