"""Making a copy of a network that runs as fast as a device allows."""

import copy
from collections.abc import Iterable
from itertools import pairwise

import torch
from timm.layers.norm_act import BatchNormAct2d
from torch import nn
from torch.nn.utils import fuse_conv_bn_eval

from vsod.errors import VsodError
from vsod.models import SaliencyNetwork
from vsod.models.backbone import Backbone
from vsod.modules import LowRankLinear
from vsod.modules.layers import ConvBN
from vsod.options import Precision, check_choice

# An estimate: the length at which half a millisecond a frame repays 100 seconds of compiling.
FRAMES_TO_COMPILE = 200_000


def choose_device(device: str | torch.device | None) -> torch.device:
    """Return the device asked for; by default a CUDA GPU if there is one, and else the CPU."""
    if device is None:
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    try:
        return torch.zeros(1, device=device).device
    except (RuntimeError, AssertionError, ImportError) as error:  # Which one depends on the build.
        raise VsodError(f"device {str(device)!r} is not available: try 'cpu'") from error


def choose_dtype(precision: Precision, device: torch.device) -> torch.dtype:
    """Resolve ``"auto"`` to bfloat16 only where hardware runs it: emulated, it is slower."""
    if check_choice("precision", precision, Precision) != "auto":
        return torch.bfloat16 if precision == "bfloat16" else torch.float32
    if device.type == "cuda":
        with torch.cuda.device(device):
            native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    return torch.bfloat16 if native else torch.float32


def deploy(
    network: SaliencyNetwork,
    device: torch.device,
    dtype: torch.dtype,
    layout: torch.memory_format | None = None,
) -> SaliencyNetwork:
    """Return a frozen copy with BatchNorm and adapters folded into their layers."""
    network = copy.deepcopy(network).eval().requires_grad_(False)
    for part in list(network.modules()):
        # Only in these is a BatchNorm known to follow the convolution declared before it.
        if isinstance(part, Backbone | ConvBN):
            _fold_batch_norms(part)
        for name, child in part.named_children():
            if isinstance(child, LowRankLinear):
                setattr(part, name, child.merged())
    return network.to(device, dtype, memory_format=layout or network.memory_format)  # type: ignore[call-overload]


def compile_parts(network: SaliencyNetwork, device: torch.device) -> None:
    """Compile what streaming calls of a deployed network, once it first runs."""
    if not _can_compile(device):
        raise VsodError(
            f"torch.compile does not work on {device}: install a C++ compiler, and for a GPU "
            "Triton, or leave out --compile"
        )
    for part in network.streamed_parts():
        part.compile()


def repays_compiling(device: torch.device, lengths: Iterable[int]) -> bool:
    """Whether videos are long enough in all to win back the time that compiling for a GPU takes."""
    return device.type == "cuda" and sum(lengths) >= FRAMES_TO_COMPILE and _can_compile(device)


def _can_compile(device: torch.device) -> bool:
    try:
        torch.compile(lambda values: values + 1)(torch.ones(8, device=device))
    except Exception:  # Each missing tool has an error of its own.
        return False
    return True


def _fold_batch_norms(module: nn.Module) -> None:
    for (conv_name, conv), (norm_name, norm) in pairwise(list(module.named_children())):
        is_hooked = conv._forward_hooks or norm._forward_hooks  # As by attach_dcfm.
        if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d) and not is_hooked:
            setattr(module, conv_name, fuse_conv_bn_eval(conv, norm))
            setattr(
                module, norm_name, norm.act if isinstance(norm, BatchNormAct2d) else nn.Identity()
            )
    for child in module.children():
        _fold_batch_norms(child)
