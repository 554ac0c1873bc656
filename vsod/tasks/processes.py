"""What needs care when several processes train or score one network."""

from pytorch_lightning import Trainer
from timm.layers.norm_act import BatchNormAct2d
from torch import nn
from torch.utils.data import DistributedSampler

from vsod.errors import VsodError


def is_padding(trainer: Trainer, batch_index: int) -> bool:
    """Whether Lightning repeated this video only to give each process as many."""
    loader = trainer.test_dataloaders if trainer.testing else trainer.val_dataloaders
    if not isinstance(getattr(loader, "sampler", None), DistributedSampler):
        return False
    return batch_index * trainer.world_size + trainer.global_rank >= len(loader.dataset)  # type: ignore[union-attr]


def share_statistics(trainer: Trainer, network: nn.Module) -> None:
    """Give every process the first one's BatchNorm statistics, which checkpoints hold.

    DDP does so before each step, which leaves the processes one batch apart after the last.
    """
    if trainer.world_size > 1:
        buffers = list(network.buffers())
        shared = trainer.strategy.broadcast([buffer.cpu() for buffer in buffers])
        for buffer, values in zip(buffers, shared, strict=True):
            buffer.copy_(values)


def refuse_sync_batchnorm(trainer: Trainer, network: nn.Module) -> None:
    """Stop Lightning from converting timm's fused norms, which would lose their activations."""
    is_converting = getattr(trainer.strategy, "_layer_sync", None) is not None
    if is_converting and any(isinstance(part, BatchNormAct2d) for part in network.modules()):
        raise VsodError(
            "sync_batchnorm would remove this backbone's activations: turn it off, and convert the "
            "network with timm.layers.convert_sync_batchnorm if you need it"
        )
