import numpy as np
import pytest
import safetensors.torch
import timm
import torch
import torch.nn.functional as F
from torch.testing import assert_close

from tests.helpers import TINY_VIT, gliding_frames, tiny_vit
from vsod import Segmenter, VsodError, create_model
from vsod.cpu_kernels import AttentionByHeads
from vsod.flow import FlowEstimator
from vsod.models import GuidedViT
from vsod.models.guides import guide_picture
from vsod.modules import LowRankLinear
from vsod.tasks import SaliencyTask


@pytest.fixture(scope="module")
def vit():
    return tiny_vit()


def publish(path, seed):
    torch.manual_seed(seed)
    safetensors.torch.save_file(timm.create_model("test_vit").state_dict(), path)
    return path


@pytest.fixture
def backbone_file(tmp_path):
    return publish(tmp_path / "model.safetensors", seed=1)


def test_only_the_adapters_learn_in_the_backbone(vit):
    network = tiny_vit()
    sum(logits.sum() for logits in network.outputs(*torch.rand(2, 2, 3, 48, 48))).backward()
    fixed = {name for name, parameter in network.named_parameters() if parameter.grad is None}
    assert fixed == {f"backbone.vit.{key}" for key in network.backbone.published_keys}


def test_new_adapters_leave_timms_features_as_they_are(backbone_file):
    ours = GuidedViT(**TINY_VIT, backbone_file=backbone_file).backbone.eval()
    theirs = timm.create_model("test_vit", checkpoint_path=backbone_file).eval()
    images = torch.rand(2, 3, 160, 160)
    [expected] = theirs.forward_intermediates(
        (images - ours.mean) / ours.std, 1, norm=True, intermediates_only=True
    )
    assert_close(ours(images, torch.zeros_like(expected))[-1], expected, atol=1e-4, rtol=1e-4)


def test_a_lone_picture_has_no_motion(vit):
    frames = torch.rand(1, 3, 48, 48)
    still = guide_picture(np.zeros((8, 8, 2), np.float32), vit.flow, 48)[None]
    assert_close(vit(frames), vit(frames, still))
    assert not torch.allclose(vit(frames), vit(frames, frames))


def test_the_engine_merges_the_adapters_and_gives_the_same_masks(vit):
    frames, segmenter = gliding_frames(3, size=(48, 48)), Segmenter(vit, "cpu", "float32")
    assert not any(isinstance(part, LowRankLinear) for part in segmenter.network.modules())
    guide = [guide_picture(flow, vit.flow, 48) for flow in FlowEstimator(vit.flow).stream(frames)]
    logits = vit(torch.tensor(frames).permute(0, 3, 1, 2) / 255, torch.stack(guide)).detach()
    assert np.abs(list(segmenter.stream(frames)) - 255 * logits[:, 0].sigmoid().numpy()).max() < 1


def test_attention_by_heads_is_attention():
    inputs = torch.randn(3, 2, 4, 30, 16).bfloat16()
    with AttentionByHeads():
        attended = F.scaled_dot_product_attention(*inputs)
    assert_close(
        attended.float(), F.scaled_dot_product_attention(*inputs.float()), atol=0.03, rtol=0
    )


def test_a_file_leaves_the_published_backbone_out(backbone_file, tmp_path):
    network, frames = tiny_vit(backbone_file=backbone_file), torch.rand(1, 3, 48, 48)
    network.save_pretrained(path := tmp_path / "weights")
    stored = safetensors.torch.load_file(path)
    assert {key.rpartition(".")[2] for key in stored if ".vit." in key} == {"down", "up"}
    assert_close(create_model(path, backbone_file=backbone_file)(frames), network(frames))
    task = SaliencyTask(GuidedViT(**TINY_VIT, backbone_file=backbone_file), weights=str(path))
    assert_close(task.eval()(frames), network(frames))

    with pytest.raises(VsodError, match="is not the test_vit that these weights"):
        create_model(path, backbone_file=publish(tmp_path / "other.safetensors", seed=2))
    with pytest.raises(VsodError, match=r"missing\.safetensors"):
        create_model(path, backbone_file=tmp_path / "missing.safetensors")


def test_a_changed_backbone_is_saved_whole(backbone_file, tmp_path):
    network = tiny_vit(backbone_file=backbone_file)
    network.backbone.vit.norm.bias += 1
    network.save_pretrained(tmp_path / "weights")
    assert_close(create_model(tmp_path / "weights").state_dict(), network.state_dict())


def test_with_no_network_the_error_offers_a_local_copy_and_fast(monkeypatch):
    def offline(*_, **__):
        raise OSError("no network")

    monkeypatch.setattr("vsod.models.transformer.load_pretrained", offline)
    with pytest.raises(VsodError, match=r"--backbone-file.*model fast"):
        GuidedViT(**TINY_VIT, pretrained_backbone=True)


@pytest.mark.parametrize("name", ["resnet18", "hf-hub:someone/vit_small_patch14_dinov2"])
def test_other_backbones_are_refused(name):
    with pytest.raises(VsodError, match="not supported"):
        GuidedViT(name)
