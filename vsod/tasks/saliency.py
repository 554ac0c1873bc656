"""Training and scoring of any network that keeps the contract."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import LightningModule
from pytorch_lightning.utilities.types import OptimizerLRSchedulerConfig
from torch import Tensor, nn

from vsod.data import Clip, Video
from vsod.errors import VsodError
from vsod.inference import Segmenter
from vsod.losses import HybridLoss
from vsod.media.pictures import Pixels, read_picture, write_png
from vsod.metrics import SaliencyMetrics
from vsod.models import SaliencyNetwork
from vsod.models.factory import start_from
from vsod.models.weights_file import DESCRIPTION_KEY, Description
from vsod.tasks.cpu_kernels import DepthwiseInFloat32
from vsod.tasks.optimization import Optimization


class SaliencyTask(LightningModule):
    """Train a network on clips, and score it on whole videos just as ``vsod segment`` runs it.

    Its checkpoints describe the network, so :func:`vsod.create_model` and ``--model`` read them.

    Args:
        network: The network to train.
        weights: A zoo name, weights file or checkpoint to start from. The network may have more
            parts than the file, as when temporal blocks join a still-image network.
        loss: Takes logits and masks. The default is :class:`~vsod.losses.HybridLoss`.
        output_weights: The weight in the loss of each field of ``network.outputs``. The default
            supervises ``logits`` alone.
        optimization: Learning rates and frozen parts.
    """

    def __init__(
        self,
        network: SaliencyNetwork,
        weights: str | None = None,
        loss: nn.Module | None = None,
        output_weights: dict[str, float] | None = None,
        optimization: Optimization | None = None,
    ) -> None:
        super().__init__()
        if weights is not None:
            start_from(network, weights)
        self.network = network.to(memory_format=torch.channels_last)
        self.loss = HybridLoss() if loss is None else loss
        self.output_weights = output_weights or {"logits": 1.0}
        self.optimization = optimization or Optimization()
        self.metrics = SaliencyMetrics()
        for part in self.optimization.frozen_parts(network):
            part.requires_grad_(False)
        # Lightning keeps the mode that it finds, and trained networks load in eval mode.
        self.train()

    def forward(self, frames: Tensor) -> Tensor:
        return self.network(frames)

    def train(self, mode: bool = True) -> "SaliencyTask":
        super().train(mode)
        for part in self.optimization.frozen_parts(self.network):
            part.eval()
        return self

    def on_fit_start(self) -> None:
        # The starting weights' scores will no longer hold, but their licence will.
        origin = self.network.provenance
        self.network.provenance = {"started_from": origin} if origin else {}

    def training_step(self, batch: Clip) -> Tensor:
        with DepthwiseInFloat32():
            outputs = self.network.outputs(batch.frames)
        if unknown := self.output_weights.keys() - outputs._fields:
            raise VsodError(f"the network has no output {min(unknown)!r}, only {outputs._fields}")
        terms = [
            weight * self.loss(getattr(outputs, name), batch.masks)
            for name, weight in self.output_weights.items()
        ]
        loss = torch.stack(terms).sum()
        self.log("train/loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> OptimizerLRSchedulerConfig:
        optimizer = self.optimization.optimizer(self.network)
        scheduler = self.optimization.scheduler(optimizer, self.trainer.estimated_stepping_batches)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def on_validation_start(self) -> None:
        self._stream = Segmenter(self.network, device=self.device).stream

    def validation_step(self, video: Video) -> None:
        scored = set(video.scored)
        for index, predicted in enumerate(self._segment(video)):
            if index in scored:
                mask = video.read_mask(index, predicted.shape)
                self.metrics.update(predicted[None], mask[None], video=video.name)

    def on_validation_epoch_end(self) -> None:
        stage = "test" if self.trainer.testing else "val"
        scores = self.metrics.compute()
        self.metrics.reset()
        del scores["frames"]  # Lightning repeats videos to give each process as many.
        named = {f"{stage}/{name}": score.float() for name, score in scores.items()}
        self.log_dict(named, sync_dist=True)

    on_test_start = on_validation_start
    test_step = validation_step
    on_test_epoch_end = on_validation_epoch_end

    def on_predict_start(self) -> None:
        self.on_validation_start()
        self._masks_folder = Path(self.trainer.log_dir or "", "masks")
        self.print(f"Writing masks to {self._masks_folder}")

    def predict_step(self, video: Video) -> int:
        """Write a video's masks under the run's log folder, and return their number."""
        folder = self._masks_folder / (video.name if len(video.frames) > 1 else "")
        folder.mkdir(parents=True, exist_ok=True)
        for frame, mask in zip(video.frames, self._segment(video), strict=True):
            write_png(folder / f"{frame.stem}.png", mask)
        return len(video.frames)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint[DESCRIPTION_KEY] = self.network.describe().to_json()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = Description.from_json(checkpoint[DESCRIPTION_KEY])
        self.network.describe().require_same_network(stored, "the checkpoint")

    def _segment(self, video: Video) -> Iterator[Pixels]:
        # The engine has its own precision.
        with torch.autocast(self.device.type, enabled=False):
            yield from self._stream(map(read_picture, video.frames))
