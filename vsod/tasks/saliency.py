"""Training and scoring of any network that keeps the contract."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pytorch_lightning import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer

from vsod.arrays import Pixels
from vsod.cpu_kernels import DepthwiseInFloat32
from vsod.data import Clip, SaliencyDataModule, Video
from vsod.flow import FlowCache
from vsod.inference import Segmenter
from vsod.losses import HybridLoss
from vsod.media.pictures import read_picture, write_png
from vsod.metrics import SaliencyMetrics
from vsod.models import SaliencyNetwork
from vsod.models.factory import start_from
from vsod.models.weights_file import IDLE_KEY, Description
from vsod.tasks.curriculum import Curriculum, Defaults, Phase
from vsod.tasks.optimization import Optimization
from vsod.tasks.processes import is_padding, refuse_sync_batchnorm, share_statistics
from vsod.zoo import DESCRIPTION_KEY


class SaliencyTask(LightningModule):
    """Train a network on clips, and score it on whole videos just as ``vsod segment`` runs it.

    Its checkpoints describe the network, so ``vsod.create_model`` and ``--model`` read them.
    During a phase that trains a subnetwork, that subnetwork is what is scored and described.

    Args:
        network: The network to train.
        weights: A zoo name, weights file or checkpoint to start from. The network may have more
            parts than the file, as when temporal blocks join a still-image network.
        loss: Takes logits and masks. The default is ``HybridLoss``.
        output_weights: The weight in the loss of each field of ``network.outputs``. The default is
            the network's own.
        optimization: Learning rates and frozen parts.
        phases: A curriculum. The default is one phase, as long as the Trainer runs.
    """

    def __init__(
        self,
        network: SaliencyNetwork,
        weights: str | None = None,
        loss: nn.Module | None = None,
        output_weights: dict[str, float] | None = None,
        optimization: Optimization | None = None,
        phases: list[Phase] | None = None,
    ) -> None:
        super().__init__()
        if weights is not None:
            start_from(network, weights)
        # Trained networks load in eval mode, which Lightning would warn of.
        self.network = network.to(memory_format=network.memory_format).train()
        loss = HybridLoss() if loss is None else loss
        defaults = Defaults(loss, output_weights or {}, optimization or Optimization())
        self.curriculum = Curriculum(phases or [Phase()], defaults, network)
        self.losses = nn.ModuleList(stage.loss for stage in self.curriculum.stages)
        self.metrics = SaliencyMetrics()
        self._stage = self.curriculum.stages[-1]

    def forward(self, frames: Tensor, guide: Tensor | None = None) -> Tensor:
        return self._stage.network(frames, guide)

    def setup(self, stage: str) -> None:
        if stage != "fit":
            return
        trainer = self.trainer
        refuse_sync_batchnorm(trainer, self.network)
        self.curriculum.set_length(trainer)
        if isinstance(data := getattr(trainer, "datamodule", None), SaliencyDataModule):
            trainer.reload_dataloaders_every_n_epochs = 1  # type: ignore[attr-defined]
            for later in self.curriculum.stages:  # A fault should not wait for its phase.
                data.training_loader(later.network, later.phase.data).dataset[0]

    def on_fit_start(self) -> None:
        # The starting weights' scores will no longer hold, but their licence will.
        origin = self.network.provenance
        self.network.provenance = {"started_from": origin} if origin else {}

    def configure_optimizers(self) -> Optimizer:
        return self.curriculum.optimizer()

    def on_train_epoch_start(self) -> None:
        self.curriculum.hold_early_stopping(self.trainer)

    def on_train_batch_start(self, batch: Clip, batch_idx: int) -> None:
        # Unlike the start of an epoch, this hook also runs when a run resumes in mid-epoch.
        self._stage = self.curriculum.at(self.current_epoch)
        self._stage.set_modes()
        self._stage.prepare_step(self.trainer.optimizers[0], self.trainer, batch_idx)
        position = self._data.seed, self.current_epoch, batch_idx, self.global_rank
        torch.manual_seed(int(np.random.SeedSequence(position).generate_state(1)[0]))

    def training_step(self, batch: Clip) -> dict[str, Tensor]:
        stage = self._stage
        with stage.resting_parameters_detached(), DepthwiseInFloat32():
            outputs: Any = stage.network.outputs(batch.frames, batch.guide)
        masks = batch.masks[batch.labelled]
        terms = [
            weight * stage.loss(getattr(outputs, name)[batch.labelled], masks)
            for name, weight in stage.output_weights.items()
        ]
        loss = torch.stack(terms).sum()
        self.log("train/loss", loss, prog_bar=True)
        self.log("train/phase", self.curriculum.stages.index(stage) + 1.0, prog_bar=True)
        if self.trainer.world_size > 1:  # DDP waits for a gradient from every parameter.
            loss = loss + 0 * sum(parameter.sum() for parameter in stage.resting)
        return {"loss": loss, "logits": outputs.logits.detach()}

    def on_before_optimizer_step(self, optimizer: Optimizer) -> None:
        for parameter in self._stage.resting:
            parameter.grad = None

    def on_train_batch_end(self, outputs: Any, batch: Clip, batch_idx: int) -> None:
        if self.trainer.is_last_batch:
            share_statistics(self.trainer, self.network)

    def on_validation_start(self) -> None:
        guides = self._data.guides
        self._stream = Segmenter(
            self._stage.network,
            device=self.device,
            raft_weights=guides.raft_weights,
            flow_cache=FlowCache(guides.flow_cache),
        ).stream

    def validation_step(self, video: Video, batch_idx: int) -> None:
        if is_padding(self.trainer, batch_idx):
            return
        scored = set(video.scored(self._data.keep_ends))
        for index, predicted in enumerate(self._segment(video)):
            if index in scored:
                mask = video.read_mask(index, predicted.shape)
                self.metrics.update(predicted[None], mask[None], video=video.name)

    def on_validation_epoch_end(self) -> None:
        stage = "test" if self.trainer.testing else "val"
        scores = self.metrics.compute()
        self.metrics.reset()
        # GPU processes can only exchange what lies on their GPU.
        named = {f"{stage}/{name}": score.float().to(self.device) for name, score in scores.items()}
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
        folder = self._masks_folder / ("" if video.is_still else video.name)
        folder.mkdir(parents=True, exist_ok=True)
        for frame, mask in zip(video.frames, self._segment(video), strict=True):
            write_png(folder / f"{frame.stem}.png", mask)
        return len(video.frames)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        running = self._stage.network
        running.provenance = self.network.provenance
        checkpoint[DESCRIPTION_KEY] = running.describe().to_json()
        checkpoint[IDLE_KEY] = sorted(
            self.network.state_dict().keys() - running.state_dict().keys()
        )

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = Description.from_json(checkpoint[DESCRIPTION_KEY])
        stages = reversed(self.curriculum.stages)
        alike = (stage for stage in stages if stage.network.arguments == stored.arguments)
        self._stage = next(alike, self._stage)
        self._stage.network.describe().require_same_network(stored, "the checkpoint")

    @property
    def _data(self) -> SaliencyDataModule:
        """The DataModule or, beside loaders of the user's own, its default settings."""
        data = getattr(self.trainer, "datamodule", None)
        return data if isinstance(data, SaliencyDataModule) else SaliencyDataModule()

    def _segment(self, video: Video) -> Iterator[Pixels]:
        kind, indices = self._stage.network.guide, range(len(video.frames))
        guides = kind and (self._data.guides.stored(kind, video, index) for index in indices)
        # The engine has its own precision.
        with torch.autocast(self.device.type, enabled=False):
            yield from self._stream(map(read_picture, video.frames), guides)
