import onnxruntime
import pytest
import torch
from torch.testing import assert_close

from tests.helpers import lively
from vsod.modules import GateWeightedFusion, TemporalBlock


def test_the_gate_follows_its_equation_and_is_not_squashed():
    fusion = GateWeightedFusion(5)
    torch.nn.init.constant_(fusion.gate.bias, 1.7)
    temporal, spatial = torch.randn(2, 3, 5, 4, 6)
    gate = fusion.gate(temporal.mean((2, 3))).view(3, 1, 1, 1)
    assert_close(fusion(temporal, spatial), gate * temporal + (1 - gate) * spatial)


@pytest.mark.parametrize(("bidirectional", "reached"), [(True, [1, 2, 3]), (False, [2, 3])])
def test_a_frame_reaches_its_neighbours_and_no_other_clip(bidirectional, reached):
    block = lively(TemporalBlock(8, bidirectional)).eval()
    clips = torch.randn(2, 5, 8, 6, 7)
    changed = clips.clone()
    changed[0, 2] += 3
    differs = (block(changed) - block(clips)).abs().amax((2, 3, 4)) > 1e-6
    assert differs.nonzero().tolist() == [[0, frame] for frame in reached]


def test_a_lone_frame_is_its_own_neighbour():
    block = lively(TemporalBlock(8)).eval()
    frame = torch.randn(1, 1, 8, 6, 7)
    assert_close(block(frame), block(frame.repeat(1, 3, 1, 1, 1))[:, 1:2])


def test_onnx_export_keeps_the_batch_size_free(tmp_path):
    block = lively(TemporalBlock(8)).eval()
    path = tmp_path / "block.onnx"
    torch.onnx.export(block, (torch.randn(2, 3, 8, 7, 10),), path, dynamic_shapes=[{0: "batch"}])
    session = onnxruntime.InferenceSession(path)
    for batch in (1, 5):
        clips = torch.randn(batch, 3, 8, 7, 10)
        [output] = session.run(None, {"clip": clips.numpy()})
        assert_close(torch.from_numpy(output), block(clips))
