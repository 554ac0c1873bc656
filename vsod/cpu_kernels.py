"""Ways around the bfloat16 kernels that are slow on a CPU."""

from collections.abc import Callable
from typing import Any

import torch
import torch.nn.functional as F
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


class AttentionByHeads(TorchFunctionMode):
    """Compute bfloat16 attention on a CPU as plain products, one head at a time.

    A head's scores stay in the cache, and this takes less than half the time of the fused kernel.
    """

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        is_plain = function is F.scaled_dot_product_attention and not any(kwargs.values())
        if not (is_plain and len(args) == 3 and args[0].is_cpu and args[0].dtype == torch.bfloat16):
            return function(*args, **kwargs)
        queries, keys, values = (tensor.flatten(0, 1) for tensor in args)
        heads = zip(queries * queries.shape[-1] ** -0.5, keys, values, strict=True)
        attended = torch.stack([(query @ key.T).softmax(-1) @ value for query, key, value in heads])
        return attended.unflatten(0, args[0].shape[:2])
