"""Networks as plain ``nn.Module`` classes, and their weights."""

from vsod.models.cpd import CPD
from vsod.models.dcfnet import DCFNet
from vsod.models.factory import create_model
from vsod.models.gcpanet import GCPANet
from vsod.models.gtnet import GTNet
from vsod.models.guided_vit import GuidedViT
from vsod.models.hosted import HostedDCFM, attach_dcfm
from vsod.models.network import SaliencyNetwork
from vsod.zoo import list_models

__all__ = [
    "CPD",
    "DCFNet",
    "GCPANet",
    "GTNet",
    "GuidedViT",
    "HostedDCFM",
    "SaliencyNetwork",
    "attach_dcfm",
    "create_model",
    "list_models",
]
