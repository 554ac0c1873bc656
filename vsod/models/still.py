"""The base of our still-image networks, which can take DCFM as an option."""

from contextlib import nullcontext
from typing import ClassVar, NamedTuple

import torch
from torch import Tensor

from vsod.models.attachment import attach_blocks, clips_of
from vsod.models.network import SaliencyNetwork
from vsod.modules.layers import shaped_like


class StillNetwork(SaliencyNetwork):
    """A network on single pictures. A subclass implements ``maps``.

    Attributes:
        dcfm_sites: The submodules that the DCFNet paper's variant follows with a temporal block.
        aligned: Whether the logits are enlarged with aligned corners.
    """

    subnetwork_options = ("dcfm",)
    dcfm_sites: ClassVar[tuple[str, ...]]
    aligned: ClassVar[bool]

    def maps(self, frames: Tensor) -> NamedTuple:
        """Map ``[N, 3, H, W]`` to each named output at its own size, ``logits`` first."""
        raise NotImplementedError

    def attach_dcfm(self, reach: int) -> None:
        """Add the temporal blocks, which together see ``reach`` frames each way."""
        frames = torch.zeros(2, 3, 64, 64)
        self.temporal = attach_blocks(self, self.dcfm_sites, lambda: self.maps(frames))
        self.past_frames = self.future_frames = reach

    def forward_clips(self, clips: Tensor) -> Tensor:
        return shaped_like(self._clip_maps(clips)[0], clips, self.aligned)

    def outputs(self, frames: Tensor, guide: Tensor | None = None) -> NamedTuple:
        maps = self._clip_maps(*self._as_clips(frames, guide))
        return maps._make(shaped_like(logits, frames, self.aligned) for logits in maps)

    def _clip_maps(self, clips: Tensor) -> NamedTuple:
        # Outside this context, the hooks on layers that a subnetwork shares do nothing.
        with clips_of(clips.shape[1]) if self.past_frames else nullcontext():
            return self.maps(clips.flatten(0, 1))
