"""One view of timm's convolutional backbones, stage by stage."""

from itertools import pairwise
from typing import Any

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from vsod.errors import VsodError


class Backbone(nn.Module):
    """A timm ResNet, MobileNet or EfficientNet, cut into a stem and four stages.

    Args:
        name: A timm model name, best with its tag, such as ``"resnet50.a1_in1k"``.
        pretrained: Download the name's ImageNet weights.
        output_stride: 32, or 16 to dilate the last stage instead of striding it.

    Attributes:
        stages: The five levels, each of which takes the output of the one before.
        channels: The output channels of each level.
        strides: The stride of each level's output.

    Examples:
        >>> [f.shape[1] for f in Backbone("resnet18")(torch.rand(1, 3, 64, 64))]
        [64, 64, 128, 256, 512]
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, name: str, pretrained: bool = False, output_stride: int = 32) -> None:
        super().__init__()
        if output_stride not in (16, 32):
            raise ValueError(f"output_stride must be 16 or 32, not {output_stride!r}")
        model = _create(name, pretrained, output_stride)
        cut = _mobile_stages if hasattr(model, "blocks") else _resnet_stages
        self.stages = nn.ModuleList(cut(model))
        mean, std = (torch.tensor(model.pretrained_cfg[name]) for name in ("mean", "std"))
        self.register_buffer("mean", mean, persistent=False)
        self.register_buffer("variance", std**2, persistent=False)
        self.channels, self.strides = self._measure()

    def normalize(self, images: Tensor) -> Tensor:
        """Turn RGB in [0, 1] into what the first stage expects."""
        # On channels-last pictures this is many times faster than subtracting and dividing.
        return F.batch_norm(images, self.mean, self.variance, eps=1e-12)

    def forward(self, images: Tensor, additions: dict[int, Tensor] | None = None) -> list[Tensor]:
        """Return the five levels for ``[N, 3, H, W]`` RGB in [0, 1].

        Args:
            images: The pictures.
            additions: What to add to some levels, by their index, before the next stage runs.
        """
        additions = additions or {}
        levels = [self.normalize(images)]
        for index, stage in enumerate(self.stages):
            level = stage(levels[-1])
            levels.append(level + additions[index] if index in additions else level)
        return levels[1:]

    @torch.no_grad()
    def _measure(self, side: int = 64) -> tuple[list[int], list[int]]:
        levels = self.eval()(torch.zeros(1, 3, side, side))
        self.train()
        return [level.shape[1] for level in levels], [side // level.shape[-1] for level in levels]


def _create(name: str, pretrained: bool, output_stride: int) -> Any:
    # The list also keeps out "hf-hub:" names, by which a weights file could start a download.
    supported = timm.list_models(module=["resnet", "mobilenetv3", "efficientnet"])
    if name.partition(".")[0] not in supported:
        raise VsodError(
            f"backbone {name!r} is not supported: choose a timm ResNet, MobileNet or EfficientNet, "
            "such as 'resnet50.a1_in1k' or 'mobilenetv3_large_100.ra_in1k'"
        )
    try:
        return timm.create_model(name, pretrained, features_only=True, output_stride=output_stride)
    except OSError as error:
        raise VsodError(
            f"cannot download the weights of {name}: connect to the Hugging Face hub or, if you "
            "start from trained weights, set pretrained_backbone to false"
        ) from error


def _resnet_stages(model: Any) -> list[nn.Module]:
    # timm leaves the first block of a dilated stage undilated; the saliency papers dilate them all.
    convs = [
        m for m in model.layer4.modules() if isinstance(m, nn.Conv2d) and m.kernel_size[0] == 3
    ]
    for conv in convs:
        conv.dilation = conv.padding = convs[-1].dilation
    stem = nn.Sequential(model.conv1, model.bn1, model.act1, model.maxpool)
    return [stem, model.layer1, model.layer2, model.layer3, model.layer4]


def _mobile_stages(model: Any) -> list[nn.Module]:
    groups = list(model.blocks)
    if type(groups[-1][0]).__name__ == "ConvBnAct":
        groups.pop()  # MobileNetV3's widening to 960 channels only serves its classifier.
    ends = [level["stage"] for level in model.feature_info.get_dicts()]
    stem = [part for name, part in model.named_children() if name != "blocks"] + groups[: ends[0]]
    return [nn.Sequential(*stem), *(nn.Sequential(*groups[a:b]) for a, b in pairwise(ends))]
