"""What every network promises, whatever its architecture."""

import copy

import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from tests.helpers import (
    TINY_HOST,
    Foreign,
    awakened,
    tiny_gtnet,
    tiny_network,
    tiny_vit,
)
from vsod import attach_dcfm, create_model, export_onnx
from vsod.models import CPD, GCPANet, SaliencyNetwork
from vsod.models.factory import ARCHITECTURES

NETWORKS = {
    "DCFNet": lambda: tiny_network(temporal_stages=1, frame_change=True, dilations=(1, 3)),
    "GTNet": tiny_gtnet,
    "GuidedViT": tiny_vit,
    "CPD": lambda: awakened(CPD(**TINY_HOST)),
    "GCPANet": lambda: awakened(GCPANet(**TINY_HOST)),
    "HostedDCFM": lambda: awakened(attach_dcfm(Foreign(), ["encoder"], input_size=48)),
    "CPD+DCF": lambda: awakened(CPD(**TINY_HOST, dcfm=True)),
    "GCPA+DCF": lambda: awakened(GCPANet(**TINY_HOST, dcfm=True)),
}
# The variants add only blocks that these already have, and are slow to trace.
each_architecture = pytest.mark.parametrize("model", ARCHITECTURES, indirect=True)
NAMES = "frames", "guide"
CLOSE = {"atol": 1e-3, "rtol": 1e-3}


@pytest.fixture(scope="module", params=NETWORKS)
def model(request):
    torch.manual_seed(0)
    return NETWORKS[request.param]()


def inputs_for(model, *shape):
    return [torch.rand(shape) for _ in range(1 + (model.guide is not None))]


def test_no_architecture_is_left_out():
    assert NETWORKS.keys() >= ARCHITECTURES.keys()


@given(st.integers(1, 2), st.integers(1, 3), st.integers(1, 70), st.integers(1, 70))
@torch.no_grad()
def test_any_batch_length_and_size(model, batch, length, height, width):
    logits = model(*inputs_for(model, batch, length, 3, height, width))
    assert logits.shape == (batch, length, 1, height, width)
    assert logits.isfinite().all()


@torch.no_grad()
def test_a_batch_gives_what_each_clip_gives_alone(model):
    inputs = inputs_for(model, 2, 3, 3, 37, 50)
    assert_close(model(*inputs)[1:], model(*(clips[1:] for clips in inputs)), **CLOSE)


@torch.no_grad()
def test_pictures_are_clips_of_one_frame_and_need_no_guide(model):
    pictures = torch.rand(2, 3, 33, 47)
    assert_close(model(pictures), model(pictures[:, None])[:, 0])


@pytest.mark.parametrize(
    "frames", [torch.rand(3, 8, 8), torch.rand(1, 8, 8, 3), torch.zeros(1, 3, 8, 8).byte()]
)
def test_wrong_input_is_explained(model, frames):
    with pytest.raises(ValueError, match="float RGB in"):
        model(frames)


@pytest.mark.parametrize("shape", [(2, 3, 33, 47), (1, 2, 3, 33, 47)])
@torch.no_grad()
def test_every_supervised_map_is_named_and_shaped_like_the_logits(model, shape):
    inputs = inputs_for(model, *shape)
    outputs = model.outputs(*inputs)
    assert outputs._fields == tuple(model.output_weights)
    assert_close(outputs.logits, model(*inputs))
    assert {logits.shape for logits in outputs} == {outputs.logits.shape}


@pytest.mark.parametrize("autocast", [False, True])
def test_every_trainable_parameter_gets_a_gradient(model, autocast):
    learner = copy.deepcopy(model).train()
    with torch.autocast("cpu", enabled=autocast):
        outputs = learner.outputs(*inputs_for(model, 1, 2, 3, 64, 64))
    sum(logits.float().square().mean() for logits in outputs).backward()
    for name, parameter in learner.named_parameters():
        if parameter.requires_grad:
            assert parameter.grad is not None, name
            assert parameter.grad.isfinite().all(), name


@torch.no_grad()
def test_it_comes_back_from_its_file(model, tmp_path):
    model.save_pretrained(tmp_path / "saved")
    loaded = create_model(tmp_path / "saved", host=Foreign() if hasattr(model, "host") else None)
    inputs = inputs_for(model, 1, 3, 3, 40, 56)
    assert (type(loaded), loaded.describe()) == (type(model), model.describe())
    assert_close(loaded(*inputs), model(*inputs), atol=0, rtol=0)


@pytest.mark.parametrize("lengths", [[1] * 6, [3, 1, 4], [2]])
@torch.no_grad()
def test_streaming_equals_one_call(model, lengths):
    shot = inputs_for(model, 1, sum(lengths), 3, 32, 32)
    chunks = list(zip(*(tensor.split(lengths, dim=1) for tensor in shot), strict=True))
    for stream in {type(model).stream, SaliencyNetwork.stream}:
        assert_close(torch.cat(list(stream(model, chunks)), dim=1), model(*shot), **CLOSE)


@each_architecture
@torch.no_grad()
def test_it_compiles_into_one_graph(model):
    torch.compiler.reset()
    inputs = inputs_for(model, 1, 2, 3, 40, 56)
    # Generating code would take minutes, and test PyTorch and not us.
    compiled = torch.compile(model, backend="aot_eager", fullgraph=True)
    assert_close(compiled(*inputs), model(*inputs), **CLOSE)


@each_architecture
def test_it_exports_with_a_free_batch(model, tmp_path):
    path = tmp_path / "network.onnx"
    assert export_onnx(path, model, (50, 70), clip_length=2) < 1e-4
    inputs = inputs_for(model, 5, 2, 3, 50, 70)
    named = {name: tensor.numpy() for name, tensor in zip(NAMES, inputs, strict=False)}
    [logits] = onnxruntime.InferenceSession(path).run(["logits"], named)
    assert_close(torch.from_numpy(logits), model(*inputs), **CLOSE)
    assert b"/models/" not in path.read_bytes()
