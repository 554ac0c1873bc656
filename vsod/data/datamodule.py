"""The Lightning DataModule for every dataset."""

import multiprocessing
from os import environ, fspath
from pathlib import Path
from typing import Any

from pytorch_lightning import LightningDataModule, Trainer
from pytorch_lightning.utilities import rank_zero_info, rank_zero_warn, suggested_max_num_workers
from torch.utils.data import DataLoader

from vsod.data.augmentation import Augmentation
from vsod.data.clips import Clip, ClipDataset, EpochSampler, Sampling, stack_clips
from vsod.data.guides import GuideOptions, GuideReader
from vsod.data.indexer import index_dataset
from vsod.data.video import Video
from vsod.errors import VsodError
from vsod.models import SaliencyNetwork
from vsod.options import changed
from vsod.wording import some

# With os.PathLike, the command line would read "null" as a folder's name.
Root = str | Path

MOST_WORKERS = 16


class SaliencyDataModule(LightningDataModule):
    """Augmented clips for training, and whole videos for validation and testing.

    A dataset is given by its folder, in any layout of ``docs/datasets.md``. If it has splits,
    training takes ``train`` and the other stages take the held-out one. Flow and depth are supplied
    to the networks that read them. Each phase of a curriculum may change the arguments from ``mix``
    to ``augmentation``.

    Args:
        train: A dataset, a list of them, or several by name.
        val: The dataset to validate on, if any.
        test: The dataset to test and predict on. The default is ``val``.
        splits: Other splits for ``train``, ``val`` or ``test``, such as ``{"test": "Normal-25"}``.
        keep_ends: Also score each video's first and last labelled frame, unlike the papers.
        mix: The training sets to draw from, each with its number of turns. The default is one each.
        clip_length: Frames per clip. The default is 4, or 1 if the network sees no other frames.
        size: The side of the training clips. The default is the network's ``input_size``.
        batch_size: Clips per step and process.
        clips_per_epoch: The default is the number of labelled frames in the mix.
        augmentation: The random changes to each clip.
        guides: Where flow and depth come from.
        num_workers: Loader processes for each training process. The default is the spare cores
            when training on a CUDA GPU, if Python forks its processes, and else none.
        seed: Fixes the order of the clips, their augmentation and dropout. The default is the
            seed of ``seed_everything``, or else 0.
    """

    def __init__(
        self,
        train: dict[str, Root] | list[Root] | Root | None = None,
        val: Root | None = None,
        test: Root | None = None,
        *,
        splits: dict[str, str] | None = None,
        keep_ends: bool = False,
        mix: dict[str, int] | None = None,
        clip_length: int | None = None,
        size: int | None = None,
        batch_size: int = 4,
        clips_per_epoch: int | None = None,
        augmentation: Augmentation | None = None,
        guides: GuideOptions | None = None,
        num_workers: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__()
        if unknown := (splits or {}).keys() - {"train", "val", "test"}:
            raise ValueError(f"splits takes train, val and test, not {min(unknown)!r}")
        if not isinstance(train, dict):
            roots = train if isinstance(train, list) else [train]
            train = {fspath(root): root for root in roots if root is not None}
        self.train_roots = train
        self.val_root, self.test_root = val, test or val
        self.splits, self.keep_ends = splits or {}, keep_ends
        augmentation = augmentation or Augmentation()
        self.sampling = Sampling(mix, clip_length, size, batch_size, clips_per_epoch, augmentation)
        self.guides = guides or GuideOptions()
        self.num_workers = num_workers
        self.seed = int(environ.get("PL_GLOBAL_SEED", 0)) if seed is None else seed
        self._indexed: dict[tuple[Root, str], list[Video]] = {}

    def videos(self, root: Root, split: str) -> list[Video]:
        """List a dataset's ``"train"``, ``"val"`` or ``"test"`` videos. Override for other data."""
        if (root, split) not in self._indexed:
            index = index_dataset(root, self.splits.get(split, split))
            rank_zero_info(index)
            self._indexed[root, split] = index.videos
        return self._indexed[root, split]

    def setup(self, stage: str) -> None:
        if stage == "fit" and self.val_root is None and self.trainer:
            self.trainer.limit_val_batches = 0  # Lightning would warn of an empty loader.
        # A fault in the validation set should show now, and not after hours of training.
        if stage == "fit" and self.val_root and self.trainer and self.trainer.limit_val_batches:
            held_out = self.val_dataloader().dataset
            if "val" not in self.splits:
                self._refuse_a_leak(held_out)

    def training_loader(
        self, network: SaliencyNetwork, changes: dict[str, Any] | None = None, epoch: int = 0
    ) -> DataLoader[Clip]:
        """Return one epoch's batches for a network, with some of the settings changed."""
        sampling = changed(self.sampling, changes)
        clips = ClipDataset(
            self._sources(sampling.mix),
            sampling.clip_length or network.usual_clip_length,
            sampling.size or network.input_size,
            sampling.augmentation,
            GuideReader(network, self.guides),
            self.seed,
        )
        trainer = self.trainer
        processes, rank = (trainer.world_size, trainer.global_rank) if trainer else (1, 0)
        sampler = EpochSampler(sampling.clips_per_epoch or len(clips), processes, rank)
        sampler.set_epoch(epoch)
        return DataLoader(
            clips,
            sampling.batch_size,
            sampler=sampler,
            num_workers=_spare_cores(trainer) if self.num_workers is None else self.num_workers,
            pin_memory=_is_on_cuda(trainer),
            collate_fn=stack_clips,
        )

    def train_dataloader(self) -> DataLoader[Clip]:
        if self.trainer is None:
            raise ValueError("outside a Trainer, call training_loader with the network")
        # On resuming, current_epoch is still the finished one when workers start to fetch.
        progress: Any = self.trainer.fit_loop.epoch_progress.current
        epoch = progress.processed
        task: Any = self.trainer.lightning_module
        if not hasattr(task, "curriculum"):
            return self.training_loader(task.network, epoch=epoch)
        stage = task.curriculum.at(epoch)
        return self.training_loader(stage.network, stage.phase.data, epoch)

    def val_dataloader(self) -> Any:
        if self.val_root is None and self.trainer and self.trainer.state.fn == "fit":
            return []
        return self._whole_videos(self.val_root, "val", scored=True)

    def test_dataloader(self) -> Any:
        return self._whole_videos(self.test_root, "test", scored=True)

    def predict_dataloader(self) -> Any:
        return self._whole_videos(self.test_root, "test", scored=False)

    def _refuse_a_leak(self, held_out: list[Video]) -> None:
        openings = {video.frames[0].resolve() for video in held_out}
        trained = (
            video for root in self.train_roots.values() for video in self.videos(root, "train")
        )
        if seen := [video.name for video in trained if video.frames[0].resolve() in openings]:
            raise VsodError(
                f"val holds {some(seen)}, which training sees too: hold other videos out, "
                "or insist with splits={'val': 'train'}"
            )

    def _sources(self, mix: dict[str, int] | None) -> list[tuple[list[Video], int]]:
        mix = mix or dict.fromkeys(self.train_roots, 1)
        if unknown := mix.keys() - self.train_roots.keys():
            raise VsodError(
                f"the mix names {min(unknown)!r}, but train has only {list(self.train_roots)}: "
                "change data.mix, and that of each phase"
            )
        if not any(mix.values()):
            raise VsodError("there is nothing to train on: give a dataset as train, and mix it in")
        return [
            (self.videos(self.train_roots[name], "train"), share)
            for name, share in mix.items()
            if share
        ]

    def _whole_videos(self, root: Root | None, split: str, scored: bool) -> Any:
        if root is None:
            raise VsodError(f"there is no {split} dataset: give its folder as data.{split}")
        videos = self.videos(root, split)
        short = [video.name for video in videos if not video.scored(self.keep_ends)]
        if scored and short:
            fault = (
                f"too few labels to score in {some(short)}: a video's first and last are left out "
                "unless keep_ends is set"
            )
            if len(short) == len(videos):
                raise VsodError(fault)
            rank_zero_warn(fault)
            videos = [video for video in videos if video.scored(self.keep_ends)]
        return DataLoader(videos, batch_size=None)  # type: ignore[arg-type]


def _is_on_cuda(trainer: Trainer | None) -> bool:
    return trainer is not None and trainer.strategy.root_device.type == "cuda"


def _spare_cores(trainer: Trainer | None) -> int:
    # Workers that are not forked import the user's script again, which few scripts allow for.
    method = multiprocessing.get_start_method(allow_none=True)
    forks = (method or multiprocessing.get_all_start_methods()[0]) == "fork"
    if trainer is None or not (forks and _is_on_cuda(trainer)):
        return 0
    return min(suggested_max_num_workers(trainer.num_devices), MOST_WORKERS)
