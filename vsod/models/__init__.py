"""Networks as plain ``nn.Module`` classes, and their weights."""

from vsod.models.dcfnet import DCFNet
from vsod.models.factory import create_model
from vsod.models.gtnet import GTNet
from vsod.models.guided_vit import GuidedViT
from vsod.models.network import SaliencyNetwork
from vsod.zoo import list_models

__all__ = ["DCFNet", "GTNet", "GuidedViT", "SaliencyNetwork", "create_model", "list_models"]
