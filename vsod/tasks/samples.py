"""Showing what a network makes of its training data."""

from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Callback, LightningModule, Trainer
from pytorch_lightning.loggers import Logger, MLFlowLogger, TensorBoardLogger
from torchvision.utils import make_grid

from vsod.arrays import Pixels
from vsod.data import Clip
from vsod.media.pictures import write_png
from vsod.options import require_positive

_KEY = "samples"


class SamplePredictions(Callback):
    """Send a picture of each epoch's last batch to the loggers.

    Each row is a frame, its flow or depth if the network reads any, its mask and the prediction.
    A logger that takes no pictures, such as the CSV one, gets PNG files in its folder.

    Args:
        count: The most rows to show.
    """

    def __init__(self, count: int = 4) -> None:
        require_positive(count=count)
        self.count = count

    def on_train_batch_end(
        self, trainer: Trainer, task: LightningModule, outputs: Any, batch: Clip, batch_idx: int
    ) -> None:
        is_last = trainer.is_last_batch or trainer.global_step == trainer.max_steps
        if not (is_last and trainer.is_global_zero):
            return
        maps = outputs["logits"].float().sigmoid()
        shown = [
            clips for clips in (batch.frames, batch.guide, batch.masks, maps) if clips is not None
        ]
        columns = [clips[batch.labelled][: self.count].expand(-1, 3, -1, -1) for clips in shown]
        grid = make_grid(torch.stack(columns, dim=1).flatten(0, 1), len(columns), pad_value=0.5)
        picture = grid.mul(255).round().byte().movedim(0, -1).cpu().numpy()
        for logger in trainer.loggers:
            _send(picture, logger, trainer)


def _send(picture: Pixels, logger: Logger, trainer: Trainer) -> None:
    step = trainer.global_step
    if isinstance(logger, TensorBoardLogger):
        logger.experiment.add_image(_KEY, picture, step, dataformats="HWC")
    elif isinstance(logger, MLFlowLogger):
        logger.experiment.log_image(logger.run_id, picture, f"{_KEY}/step-{step}.png")
    elif hasattr(logger, "log_image"):  # Weights & Biases.
        logger.log_image(_KEY, [picture], step)
    else:
        folder = Path(logger.log_dir or trainer.default_root_dir, _KEY)
        folder.mkdir(parents=True, exist_ok=True)
        write_png(folder / f"step-{step}.png", picture)
