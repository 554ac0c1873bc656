"""Any still-image network, made temporal (the DCFNet paper, section 4.5)."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor, nn

from vsod.errors import VsodError
from vsod.models.attachment import attach_blocks, clips_of, detach_blocks
from vsod.models.network import SaliencyNetwork
from vsod.modules.layers import shaped_like

DEFAULT_INPUT_SIZE = 352


class HostedDCFM(SaliencyNetwork):
    """What ``attach_dcfm`` returns, and how a config names it. That has the arguments.

    Attributes:
        host: The copy of the network. Called directly, it is the still-image network again.
        temporal: One attachment for each name in ``at``.
    """

    mean: Tensor
    std: Tensor
    # Other people's code may rely on the usual memory layout, as ``Tensor.view`` does.
    memory_format = torch.contiguous_format

    def __init__(
        self,
        host: nn.Module,
        at: Sequence[str],
        mean: Sequence[float] = (0, 0, 0),
        std: Sequence[float] = (1, 1, 1),
        output: int | str | None = None,
        input_size: int | None = None,
    ) -> None:
        described = None
        if isinstance(host, SaliencyNetwork):
            if host.past_frames or host.guide:
                raise VsodError(f"this {type(host).__name__} already reads more than one picture")
            described, input_size = host.describe(), input_size or host.input_size
        super().__init__(
            input_size or DEFAULT_INPUT_SIZE,
            host=None if described is None else asdict(replace(described, provenance={})),
            at=list(at),
            mean=list(map(float, mean)),
            std=list(map(float, std)),
            output=output,
        )
        self.host, self.output = copy.deepcopy(host), output
        detach_blocks(self.host)
        self.runs_in_bfloat16 = described is not None
        self.provenance = {} if described is None else dict(described.provenance)
        like = next(host.parameters(), torch.zeros(0))
        for name, values in (("mean", mean), ("std", std)):
            self.register_buffer(name, like.new_tensor(values).view(-1, 1, 1), persistent=False)
        frames = like.new_zeros(2, 3, self.input_size, self.input_size)
        self.temporal = attach_blocks(self.host, at, lambda: self._run_host(frames)).to(like)
        self.temporal.train(host.training)
        self.training = host.training
        # As if each block fed the next. If some run side by side, fewer frames really matter.
        self.past_frames = self.future_frames = len(at)

    def forward_clips(self, clips: Tensor) -> Tensor:
        with clips_of(clips.shape[1]):
            logits = self._run_host(clips.flatten(0, 1))
        return shaped_like(logits, clips, aligned=False)

    def _run_host(self, frames: Tensor) -> Tensor:
        result: Any = self.host(((frames - self.mean) / self.std).contiguous())
        try:
            if self.output is not None:
                result = result[self.output]
            while not isinstance(result, Tensor):
                is_named = isinstance(result, Mapping)
                result = result.get("out", next(iter(result.values()))) if is_named else result[0]
        except (LookupError, TypeError) as error:
            raise VsodError(f"the host returns no tensor at output={self.output!r}") from error
        if result.ndim not in (3, 4) or result.shape[0] != frames.shape[0]:
            raise VsodError(
                f"the host returns {list(result.shape)}, not maps: choose another output"
            )
        return result if result.ndim == 4 else result[:, None]


def attach_dcfm(
    model: nn.Module,
    at: Sequence[str],
    *,
    mean: Sequence[float] = (0, 0, 0),
    std: Sequence[float] = (1, 1, 1),
    output: int | str | None = None,
    input_size: int | None = None,
) -> HostedDCFM:
    """Return a copy of a still-image network that takes clips, and looks at neighbouring frames.

    It gives the host's own output until it is trained.

    Args:
        model: Maps ``[N, 3, H, W]`` to logits. It is not changed.
        at: The submodules to follow with a ``TemporalBlock``, named as in
            ``named_modules``. Each must run once per call and return ``[N, C, H, W]``.
        mean: Subtracted from the frames, which are RGB in [0, 1], before the host gets them.
        std: And what they are then divided by.
        output: The index or key of the logits, if the host returns several things. The default is
            ``"out"``, or else the first. They are resized to the frames.
        input_size: The side to which training and ``Segmenter`` resize frames. The default is 352.

    Examples:
        >>> host = nn.Sequential(nn.Conv2d(3, 16, 3, 2), nn.ReLU(), nn.Conv2d(16, 1, 1))
        >>> attach_dcfm(host, at=["1"])(torch.rand(2, 4, 3, 48, 64)).shape
        torch.Size([2, 4, 1, 48, 64])
    """
    return HostedDCFM(model, at, mean, std, output, input_size)
