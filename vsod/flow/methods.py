"""The two ways to estimate flow. Each maps two RGB pictures of one size to flow on the first."""

import hashlib
from functools import cached_property
from os import PathLike
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from vsod.arrays import Field, Pixels
from vsod.errors import VsodError


class Dis:
    """OpenCV's Dense Inverse Search (Kroeger et al., ECCV 2016), which needs no weights."""

    identity = "dis medium"

    def __call__(self, source: Pixels, target: Pixels) -> Field:
        grey = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (source, target)]
        # A new solver for each pair, since one can be neither pickled nor shared by threads.
        solver = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
        return np.asarray(solver.calc(grey[0], grey[1], None), np.float32)  # type: ignore[call-overload]


class Raft:
    """torchvision's RAFT-large (Teed and Deng, ECCV 2020).

    Args:
        weights: A state dict on disk. The default is torchvision's, downloaded on first use.
        device: Where it runs.
    """

    def __init__(self, weights: str | PathLike[str] | None, device: str | torch.device) -> None:
        self.weights = None if weights is None else Path(weights).expanduser()
        self.device = device
        if self.weights is not None and not self.weights.is_file():
            raise VsodError(f"{self.weights} does not exist: give a file of RAFT-large weights")

    @cached_property
    def identity(self) -> str:
        # torchvision names its file by the same eight digits, so a local copy shares its cache.
        if self.weights is None:
            return "raft ff5fadd5"
        return f"raft {hashlib.sha256(self.weights.read_bytes()).hexdigest()[:8]}"

    @torch.no_grad()
    def __call__(self, source: Pixels, target: Pixels) -> Field:
        pair = torch.from_numpy(np.stack([source, target])).to(self.device).movedim(-1, 1)
        with torch.autocast(pair.device.type, enabled=False):
            refinements = self._network(*(pair / 127.5 - 1).split(1))
        return refinements[-1][0].movedim(0, -1).cpu().numpy()

    @cached_property
    def _network(self) -> nn.Module:
        from torchvision.models.optical_flow import Raft_Large_Weights, raft_large

        # This loads only once a pair is missing from the cache, which must not change a run.
        with torch.random.fork_rng(devices=[]):
            network = raft_large()
        hub = Raft_Large_Weights.C_T_SKHT_V2
        try:
            network.load_state_dict(
                hub.get_state_dict(check_hash=True, weights_only=True)
                if self.weights is None
                else torch.load(self.weights, "cpu", weights_only=True)
            )
        except Exception as error:  # A damaged pickle can raise anything.
            raise VsodError(
                f"cannot load RAFT's weights from {self.weights or 'the network'}: give a copy of "
                f"{hub.url} as raft_weights (--raft-weights), or use DIS flow"
            ) from error
        return network.eval().to(self.device)
