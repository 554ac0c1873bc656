"""Lightning DataModules."""

from typing import Any

from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from vsod.data.augmentation import Augmentation
from vsod.data.clips import Clip, ClipDataset, EpochSampler
from vsod.data.layouts import Video, index_davis, index_duts
from vsod.errors import VsodError
from vsod.options import require_positive


class SaliencyDataModule(LightningDataModule):
    """Augmented clips for training, and whole videos for validation and testing.

    A subclass says where the videos are, in :meth:`training_sources` and :meth:`held_out_videos`.

    Args:
        clip_length: Frames per clip. 1 trains on single pictures.
        size: The side of the training clips. The default is the network's ``input_size``.
        batch_size: Clips per step and process.
        clips_per_epoch: The default is the number of clips that the datasets hold.
        augmentation: The random changes to each clip.
        num_workers: Loader processes for each training process.
        seed: Fixes the order of the clips and their augmentation.
    """

    def __init__(
        self,
        clip_length: int = 4,
        size: int | None = None,
        batch_size: int = 4,
        clips_per_epoch: int | None = None,
        augmentation: Augmentation | None = None,
        num_workers: int = 0,
        seed: int = 0,
    ) -> None:
        super().__init__()
        require_positive(
            clip_length=clip_length,
            size=size,
            batch_size=batch_size,
            clips_per_epoch=clips_per_epoch,
        )
        self.clip_length = clip_length
        self.size = size
        self.batch_size = batch_size
        self.clips_per_epoch = clips_per_epoch
        self.augmentation = augmentation or Augmentation()
        self.num_workers = num_workers
        self.seed = seed
        self._first_epoch = 0

    def training_sources(self) -> list[tuple[list[Video], int]]:
        """Return each training set's videos, and its part in the mix."""
        raise NotImplementedError

    def held_out_videos(self) -> list[Video]:
        """Return the videos to score."""
        raise NotImplementedError

    def setup(self, stage: str) -> None:
        # A fault in the validation set should show now, and not after hours of training.
        if self.trainer is not None and self.trainer.limit_val_batches and stage == "fit":
            self.val_dataloader()

    def train_dataloader(self) -> DataLoader[Clip]:
        trainer: Any = self.trainer
        if trainer is None and self.size is None:
            raise ValueError(
                "outside a Trainer there is no network to take the size from: set size"
            )
        size = self.size or trainer.lightning_module.network.input_size
        clips = ClipDataset(
            self.training_sources(), self.clip_length, size, self.augmentation, self.seed
        )
        processes, rank = (trainer.world_size, trainer.global_rank) if trainer else (1, 0)
        sampler = EpochSampler(self.clips_per_epoch or clips.distinct_clips, processes, rank)
        sampler.set_epoch(self._first_epoch)
        return DataLoader(
            clips,
            self.batch_size,
            sampler=sampler,
            num_workers=self.num_workers,
            persistent_workers=self.num_workers > 0,
        )

    def val_dataloader(self) -> Any:
        videos = self.held_out_videos()
        for video in videos:
            if not video.scored:
                raise VsodError(
                    f"video {video.name!r} cannot be scored: its first and last masks are left "
                    "out, so it needs at least three"
                )
        return DataLoader(videos, batch_size=None) if videos else []  # type: ignore[arg-type]

    def test_dataloader(self) -> Any:
        return self.val_dataloader()

    def predict_dataloader(self) -> Any:
        return self.val_dataloader()

    def state_dict(self) -> dict[str, int]:
        # On resuming, workers start to fetch before Lightning tells the sampler the epoch.
        trainer: Any = self.trainer
        return {"epoch": trainer.fit_loop.epoch_progress.current.processed if trainer else 0}

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self._first_epoch = state_dict["epoch"]


class DAVISDataModule(SaliencyDataModule):
    """DAVIS 2016: training on its train split, with DUTS if given, and scoring on its val split.

    Args:
        root: The ``DAVIS`` folder.
        stills_root: The ``DUTS-TR`` folder, whose pictures are mixed in as moving clips.
        stills_per_clip: How many of those come with each DAVIS clip.
    """

    def __init__(
        self, root: str, stills_root: str | None = None, stills_per_clip: int = 3, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.root, self.stills_root, self.stills_per_clip = root, stills_root, stills_per_clip

    def training_sources(self) -> list[tuple[list[Video], int]]:
        sources = [(index_davis(self.root, "train"), 1)]
        if self.stills_root is not None:
            sources.append((index_duts(self.stills_root), self.stills_per_clip))
        return sources

    def held_out_videos(self) -> list[Video]:
        return index_davis(self.root, "val")


class DUTSDataModule(SaliencyDataModule):
    """DUTS: training on DUTS-TR and, if given, scoring on DUTS-TE.

    Args:
        root: The ``DUTS-TR`` folder.
        test_root: The ``DUTS-TE`` folder.
        clip_length: Above 1, each picture becomes a moving clip.
    """

    def __init__(
        self, root: str, test_root: str | None = None, clip_length: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(clip_length=clip_length, **kwargs)
        self.root, self.test_root = root, test_root

    def training_sources(self) -> list[tuple[list[Video], int]]:
        return [(index_duts(self.root), 1)]

    def held_out_videos(self) -> list[Video]:
        return [] if self.test_root is None else index_duts(self.test_root, "TE")
