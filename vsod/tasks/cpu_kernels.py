"""A way around the slow bfloat16 kernels that training on a CPU would meet."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode


class DepthwiseInFloat32(TorchFunctionMode):
    """Exempt strided and large depthwise convolutions from CPU autocast.

    oneDNN computes their gradients up to 100 times more slowly in bfloat16 than in float32, and
    they would dominate a MobileNet's training step.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if function is torch.conv2d and not kwargs and len(args) == 7 and _is_slow(*args):
            with torch.autocast("cpu", enabled=False):
                return function(args[0].float(), *args[1:]).to(args[0].dtype)
        return function(*args, **(kwargs or {}))


def _is_slow(
    features: Tensor,
    weight: Tensor,
    bias: Any,
    stride: Any,
    padding: Any,
    dilation: Any,
    groups: int,
) -> bool:
    mixed = features.is_cpu and (features.dtype, weight.dtype) == (torch.bfloat16, torch.float32)
    depthwise = groups > 1 and weight.shape[1] == 1
    return mixed and depthwise and (weight.shape[-1] > 3 or stride not in (1, (1, 1)))
