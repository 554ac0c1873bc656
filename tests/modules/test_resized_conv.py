import torch
from hypothesis import given
from hypothesis import strategies as st

from vsod.modules.layers import ConvBN, resize
from vsod.modules.resized_conv import convolve_resized


@given(st.tuples(*[st.integers(1, 6)] * 2), st.tuples(*[st.integers(1, 25)] * 2), st.booleans())
def test_it_equals_the_convolution_of_the_resized_features_with_its_gradients(old, new, bias):
    torch.manual_seed(0)
    layer = ConvBN(3, 5, bias=bias).eval()
    features = torch.randn(2, 3, *old, requires_grad=True)
    results = [
        (output, *torch.autograd.grad(output.square().mean(), [features, layer.conv.weight]))
        for output in (convolve_resized(layer, features, new), layer(resize(features, new)))
    ]
    torch.testing.assert_close(*results)
