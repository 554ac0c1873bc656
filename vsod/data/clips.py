"""Training clips, mixed from several datasets."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
from torch import Tensor
from torch.utils.data import Dataset, DistributedSampler

from vsod.data.augmentation import Augmentation
from vsod.data.layouts import Video


class Clip(NamedTuple):
    """One training sample, or a batch of them with one more leading axis.

    Attributes:
        frames: Float RGB in [0, 1], ``[T, 3, H, W]``.
        masks: Float in [0, 1], ``[T, 1, H, W]``.
    """

    frames: Tensor
    masks: Tensor


class ClipDataset(Dataset[Clip]):
    """An endless, numbered sequence of augmented clips.

    Sample ``n`` depends only on ``n`` and the seed, so neither workers nor a restart change it.
    The sources take turns, which gives every batch the same mix. Each goes through all of its
    clips, in a new order every time, before it repeats one.

    Args:
        sources: Each dataset's videos, and how many turns it takes per round.
        length: Labelled frames per clip. A shorter video repeats its last frame.
        size: The side of the clips.
        augmentation: Also turns stills into moving clips.
        seed: Fixes the order and the augmentation.
    """

    def __init__(
        self,
        sources: Sequence[tuple[Sequence[Video], int]],
        length: int,
        size: int,
        augmentation: Augmentation,
        seed: int = 0,
    ) -> None:
        self.length, self.size, self.augmentation, self.seed = length, size, augmentation, seed
        self.runs = [
            [(video, run) for video in videos for run in _runs(video, length)]
            for videos, _ in sources
        ]
        self.round = [source for source, (_, turns) in enumerate(sources) for _ in range(turns)]

    @property
    def distinct_clips(self) -> int:
        """How many clips the sources hold, before augmentation."""
        return sum(map(len, self.runs))

    def __getitem__(self, number: int) -> Clip:
        rounds, turn = divmod(number, len(self.round))
        source = self.round[turn]
        runs = self.runs[source]
        drawn = rounds * self.round.count(source) + self.round[:turn].count(source)
        passes, position = divmod(drawn, len(runs))
        video, run = runs[_shuffled(len(runs), (self.seed, source, passes))[position]]
        labelled = [video.read(index) for index in run]
        random = np.random.default_rng([self.seed, number])
        return Clip(*self.augmentation.apply(labelled, self.length, self.size, random))


class EpochSampler(DistributedSampler[int]):
    """Hand out the next ``clips_per_epoch`` sample numbers every epoch, shared among processes."""

    def __init__(self, clips_per_epoch: int, processes: int, rank: int) -> None:
        super().__init__(range(clips_per_epoch), processes, rank, shuffle=False)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[int]:
        start = self.epoch * self.total_size + self.rank * self.num_samples
        return iter(range(start, start + self.num_samples))


def _runs(video: Video, length: int) -> list[list[int]]:
    labelled = sorted(video.masks)
    if len(labelled) == 1:
        return [labelled]
    labelled += labelled[-1:] * (length - len(labelled))
    return [labelled[start : start + length] for start in range(len(labelled) - length + 1)]


@lru_cache(maxsize=16)
def _shuffled(count: int, key: tuple[int, ...]) -> npt.NDArray[np.int64]:
    return np.random.default_rng([count, *key]).permutation(count)
