"""The torchmetrics face of the saliency scores."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Literal

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from vsod.metrics.histograms import Histograms
from vsod.options import check_choice

Measure = Literal["s", "f", "e", "mae"]

# What each measure keeps per frame. A curve is reported as its maximum and its mean.
_QUANTITIES: dict[Measure, dict[str, Callable[[Histograms], Tensor]]] = {
    "s": {"s_measure": Histograms.s_measure},
    "f": {"f": Histograms.f_curve, "adaptive_f": Histograms.adaptive_f},
    "e": {"e": Histograms.e_curve},
    "mae": {"mae": Histograms.mae},
}


class SaliencyMetrics(Metric):
    """S-measure, F-measure, E-measure and MAE, averaged over frames and then over videos.

    Every frame given is scored. The papers leave out each video's first and last labelled frame,
    and so does ``vsod test``; do the same to compare with them.

    Args:
        measures: Which of ``"s"``, ``"f"``, ``"e"`` and ``"mae"`` to compute.

    Example:
        >>> masks = torch.zeros(3, 8, 8, dtype=torch.uint8)
        >>> masks[:, 2:5, 3:7] = 255
        >>> metrics = SaliencyMetrics(["s", "mae"])
        >>> metrics.update(masks, masks, video="box")
        >>> {name: round(float(value), 3) for name, value in metrics.compute().items()}
        {'s_measure': 1.0, 'mae': 0.0, 'videos': 1.0, 'frames': 3.0}
    """

    full_state_update = False
    is_differentiable = False
    video_ids: list[Tensor]

    def __init__(self, measures: Sequence[Measure] = ("s", "f", "e", "mae")) -> None:
        super().__init__()
        self.quantities = {
            name: function
            for measure in measures
            for name, function in _QUANTITIES[check_choice("measure", measure, Measure)].items()
        }
        # One row per frame in each, so that a video may be spread over calls and processes.
        for name in ("video_ids", *self.quantities):
            self.add_state(name, default=[], dist_reduce_fx="cat")

    def update(self, maps: Tensor | ArrayLike, masks: Tensor | ArrayLike, video: str = "") -> None:
        """Score some frames of one video.

        Args:
            maps: Predictions, uint8 ``[N, H, W]``.
            masks: The truth at the same size: Boolean, 0 and 1, or uint8 with the object above 128.
            video: Frames with the same name are averaged together first.
        """
        maps, masks = torch.as_tensor(maps), torch.as_tensor(masks)
        if maps.dtype != torch.uint8 or maps.ndim != 3 or maps.shape != masks.shape:
            raise ValueError(
                "maps must be uint8 [N, H, W] and masks of the same shape, "
                f"not {maps.dtype} {list(maps.shape)} and {list(masks.shape)}"
            )
        if not len(maps):
            return
        if masks.dtype != torch.bool:
            masks = masks > (128 if masks.max() > 1 else 0.5)
        histograms = Histograms(maps, masks)
        for name, function in self.quantities.items():
            getattr(self, name).append(function(histograms).to(self.device))
        # Processes can gather numbers but not names.
        video_id = int.from_bytes(hashlib.sha256(video.encode(errors="replace")).digest()[:7])
        self.video_ids.append(torch.full([len(maps)], video_id, device=self.device))

    def compute(self) -> dict[str, Tensor]:
        """Return the scores, and the numbers of ``videos`` and ``frames`` behind them."""
        _, video, lengths = dim_zero_cat(self.video_ids).unique(
            return_inverse=True, return_counts=True
        )
        weights = 1 / (lengths[video] * len(lengths)).double()
        scores: dict[str, Tensor] = {}
        for name in self.quantities:
            average = weights @ dim_zero_cat(getattr(self, name))
            if average.ndim:
                scores |= {f"max_{name}": average.max(), f"mean_{name}": average.mean()}
            else:
                scores[name] = average
        return scores | {"videos": torch.tensor(len(lengths)), "frames": lengths.sum()}
