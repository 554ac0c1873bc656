import pytest
import timm
import torch
from torch.testing import assert_close

from vsod import VsodError
from vsod.models.backbone import Backbone


@pytest.mark.parametrize(
    "name", ["resnet18", "mobilenetv3_small_050", "mobilenetv4_conv_small", "tf_efficientnet_lite0"]
)
def test_the_stages_are_timms(name):
    torch.manual_seed(0)
    backbone = Backbone(name).eval()
    torch.manual_seed(0)
    original = timm.create_model(name, features_only=True).eval()
    images = torch.rand(1, 3, 64, 96)
    levels = backbone(images)
    assert_close(levels[1:4], original(backbone.normalize(images))[1:4])
    assert backbone.strides[1:] == [4, 8, 16, 32]
    assert backbone.channels == [level.shape[1] for level in levels]
    assert Backbone(name, output_stride=16).strides[1:] == [4, 8, 16, 16]


@pytest.mark.parametrize(
    "name", ["vit_small_patch16_224", "resnet", "hf-hub:timm/resnet18.a1_in1k"]
)
def test_other_names_are_refused(name):
    with pytest.raises(VsodError, match="ResNet, MobileNet or EfficientNet"):
        Backbone(name)


def test_a_failed_download_is_explained(monkeypatch):
    def offline(*_, **__):
        raise FileNotFoundError

    monkeypatch.setattr("timm.create_model", offline)
    with pytest.raises(VsodError, match=r"resnet18.*pretrained_backbone"):
        Backbone("resnet18", pretrained=True)
