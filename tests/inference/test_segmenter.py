import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from torch.testing import assert_close

from tests.helpers import SAMPLE_CLIP, load_video, noise_frames, tiny_network
from vsod import Segmenter, VsodError
from vsod.inference.deployment import deploy, repays_compiling


@torch.no_grad()
def one_call(network, frames):
    """The masks of frames that already have the network's input size."""
    clip = torch.from_numpy(frames).movedim(-1, 1)[None] / 255
    return (network(clip)[0, :, 0].sigmoid() * 255).numpy()


def stream(network, frames, **options):
    segmenter = Segmenter(network, "cpu", "float32", **options)
    return np.stack(list(segmenter.stream(frames)))


@given(st.integers(1, 14), st.integers(1, 9))
def test_any_batch_size_gives_one_call_on_the_whole_video(network, length, batch_size):
    frames = noise_frames(length, 48, 48)
    masks = stream(network, frames, batch_size=batch_size)
    assert np.abs(masks - one_call(network, frames)).max() < 0.51


@pytest.mark.parametrize(
    ("length", "windows"),
    [
        (2, [[0, 1, 1, 1]]),
        (4, [[0, 1, 2, 3]]),
        (8, [[0, 1, 2, 3], [4, 5, 6, 7]]),
        (9, [[0, 1, 2, 3], [4, 5, 6, 7], [5, 6, 7, 8]]),
    ],
)
def test_the_released_windowing(network, length, windows):
    frames, expected = noise_frames(length, 48, 48), {}
    for window in windows:
        masks = one_call(network, frames[window])
        expected |= {index: masks[window.index(index)] for index in window}
    assert np.abs(stream(network, frames, window=4) - list(expected.values())).max() < 0.51


def test_frames_are_resized_as_pillow_does_and_masks_return_to_their_size(network):
    frames = noise_frames(2, 91, 130)
    shrunk = [Image.fromarray(f).resize((48, 48), Image.Resampling.BILINEAR) for f in frames]
    with torch.no_grad():
        logits = network(torch.from_numpy(np.stack(shrunk)).movedim(-1, 1)[None] / 255)[0]
    expected = F.interpolate(logits, (91, 130), mode="bilinear").sigmoid()[:, 0].numpy() * 255
    assert np.abs(stream(network, frames) - expected).mean() < 1


def test_views_and_a_reused_buffer_are_safe(network):
    frames, buffer = noise_frames(5, 48, 48), np.empty((48, 48, 3), np.uint8)

    def reused():
        for frame in frames:
            buffer[:] = frame[..., ::-1]
            yield buffer

    assert np.array_equal(stream(network, reused()), stream(network, frames[..., ::-1]))


def test_a_mask_waits_only_for_the_documented_frames(network):
    read = []
    frames = (read.append(frame) or frame for frame in noise_frames(30))
    masks = Segmenter(network, batch_size=3).stream(frames)
    lead = [len(read) - done for done, _ in enumerate(masks, start=1)]
    assert max(lead) == 3 + network.future_frames - 1


def test_no_frames_give_no_masks(network):
    assert list(Segmenter(network).stream([])) == []


def test_parallel_chunks_give_the_same_masks(network):
    segmenter, frames = Segmenter(network, batch_size=2), noise_frames(13)
    assert np.array_equal(
        list(segmenter.stream(frames, threaded=True)), list(segmenter.stream(frames))
    )


def test_reduced_precision_stays_close_on_real_frames():
    frames = load_video(SAMPLE_CLIP)[0][:6]
    reduced = list(Segmenter("fast", precision="bfloat16", batch_size=4).stream(frames))
    assert np.abs(stream("fast", frames).astype(int) - reduced).mean() < 255 / 200


@pytest.mark.parametrize(
    "backbone", ["resnet18", "mobilenetv4_conv_small", "tf_efficientnet_lite0"]
)
def test_deploying_folds_every_batch_norm_and_spares_the_original(backbone):
    network, clip = tiny_network(backbone=backbone).double(), torch.rand(1, 2, 3, 48, 48).double()
    expected = network(clip)
    deployed = deploy(network.train(), torch.device("cpu"), torch.float64)
    assert not any(isinstance(part, torch.nn.BatchNorm2d) for part in deployed.modules())
    assert_close(deployed(clip), expected, atol=1e-4, rtol=1e-4)
    assert network.training
    assert_close(network.eval()(clip), expected)


def test_mistakes_are_explained(network):
    with pytest.raises(ValueError, match="uint8 RGB"):
        list(Segmenter(network).stream(noise_frames(1) / 255))
    with pytest.raises(ValueError, match="batch_size"):
        Segmenter(network, batch_size=0)
    with pytest.raises(VsodError, match="not available"):
        Segmenter(network, device="cuda:99")


def test_compiling_reaches_the_layers_that_stream_and_changes_no_mask(monkeypatch):
    graphs, compile = [], torch.compile

    def backend(graph, _):
        graphs.append(graph)
        return graph

    torch.compiler.reset()
    monkeypatch.setattr("torch._dynamo.config.fail_on_recompile_limit_hit", True)
    monkeypatch.setattr(torch, "compile", lambda function, **_: compile(function, backend=backend))
    network, frames = tiny_network(), noise_frames(14)
    assert np.array_equal(stream(network, frames, compile=True), stream(network, frames))
    assert len(graphs) >= 4


def test_a_missing_compiler_is_explained(network, monkeypatch):
    monkeypatch.setattr(torch, "compile", None)
    with pytest.raises(VsodError, match="leave out --compile"):
        Segmenter(network, compile=True)


def test_only_a_long_job_on_a_gpu_compiles_by_itself(monkeypatch):
    monkeypatch.setattr("vsod.inference.deployment._can_compile", lambda _: True)
    assert repays_compiling(torch.device("cuda"), [150_000, 50_000])
    assert not repays_compiling(torch.device("cuda"), [150_000])
    assert not repays_compiling(torch.device("cpu"), [10**9])
