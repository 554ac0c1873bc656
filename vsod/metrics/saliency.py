"""The torchmetrics face of the saliency scores."""

import hashlib
from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from vsod.metrics.scorer import Scorer, Summary
from vsod.options import Measure


class SaliencyMetrics(Metric):
    """The scores of ``docs/scoring.md``, averaged over frames and then over videos.

    Every frame given is scored. The papers leave out each video's first and last labelled frame,
    and so do ``vsod test`` and ``vsod score``; do the same to compare with them.

    Args:
        measures: Any of ``"s"``, ``"f"``, ``"e"`` and ``"mae"``, and of the costlier
            ``"weighted_f"`` and ``"davis"``, which gives J and F.
        pool_frames: Let each frame count once, and not each video.

    Examples:
        >>> masks = torch.zeros(3, 8, 8, dtype=torch.uint8)
        >>> masks[:, 2:5, 3:7] = 255
        >>> metrics = SaliencyMetrics(["s", "mae"])
        >>> metrics.update(masks, masks, video="box")
        >>> {name: round(float(value), 3) for name, value in metrics.compute().items()}
        {'s_measure': 1.0, 'mae': 0.0, 'videos': 1.0, 'frames': 3.0}
    """

    full_state_update = False
    is_differentiable = False
    rows: list[Tensor]

    def __init__(
        self,
        measures: Sequence[Measure] = ("s", "f", "e", "mae"),
        pool_frames: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.scorer, self.pool_frames = Scorer(measures), pool_frames
        # A number for the video, then the scores, so that a video may span calls and processes.
        self.add_state("rows", default=[], dist_reduce_fx="cat")

    def update(self, maps: Tensor | ArrayLike, masks: Tensor | ArrayLike, video: str = "") -> None:
        """Score some frames of one video.

        Args:
            maps: Predictions, uint8 ``[N, H, W]``.
            masks: The truth at the same size: Boolean, 0 and 1, or uint8 with the object above 128.
            video: Frames with the same name are averaged together first. Give them in order.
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
        # Processes can gather numbers but not names. Six bytes fit a float64 exactly.
        number = int.from_bytes(hashlib.sha256(video.encode(errors="replace")).digest()[:6])
        rows = self.scorer.rows(maps, masks.to(maps.device))
        self._keep(torch.column_stack([rows.new_full([len(rows)], number), rows]))

    def compute(self) -> dict[str, Tensor]:
        """Return the scores, and the numbers of ``videos`` and ``frames`` behind them."""
        return self._summarize().scores

    def curves(self) -> dict[str, Tensor]:
        """Return ``precision``, ``recall``, ``f`` and ``e`` at 256 thresholds, highest first."""
        with self.sync_context(should_sync=self.sync_on_compute):
            return self._summarize().curves

    def sync(self, *args: Any, **kwargs: Any) -> None:
        if not len(self.rows):  # torchmetrics would send an empty tensor of another shape and type.
            self._keep(torch.zeros(0, 1 + sum(self.scorer.widths.values()), dtype=torch.float64))
        super().sync(*args, **kwargs)

    def _keep(self, rows: Tensor) -> None:
        # NCCL gathers only from the GPU, and Apple's GPUs have no float64.
        self.rows.append(rows.to(self.device) if self.device.type == "cuda" else rows)

    def _summarize(self) -> Summary:
        rows = dim_zero_cat(self.rows).cpu()
        if not len(rows):
            raise ValueError("no frame has been scored: call update first")
        numbers, order = rows[:, 0].sort(stable=True)
        lengths = numbers.unique_consecutive(return_counts=True)[1]
        return self.scorer.summarize(rows[order, 1:].split(lengths.tolist()), self.pool_frames)
