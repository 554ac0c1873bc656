"""Training clips, mixed from several datasets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import torch
from torch import Tensor
from torch.utils.data import Dataset, DistributedSampler, default_collate

from vsod.data.animation import animate
from vsod.data.augmentation import Augmentation
from vsod.data.guides import GuideReader
from vsod.data.scenes import Picture
from vsod.data.video import Video
from vsod.media.pictures import read_picture
from vsod.options import require_positive


class Clip(NamedTuple):
    """One training sample, or a batch of them with one more leading axis.

    Attributes:
        frames: Float RGB in [0, 1], ``[T, 3, H, W]``.
        masks: Float in [0, 1], ``[T, 1, H, W]``.
        guide: Pictures of the flow or depth, shaped like the frames, if the network reads them.
        labelled: Boolean ``[T]``. The other frames are context, and their masks mean nothing.
    """

    frames: Tensor
    masks: Tensor
    guide: Tensor | None
    labelled: Tensor


def stack_clips(clips: list[Clip]) -> Clip:
    """Make a batch. PyTorch's own function refuses a missing guide."""
    return Clip._make(
        None if column[0] is None else default_collate(list(column))
        for column in zip(*clips, strict=True)
    )


@dataclass
class Sampling:
    """How batches are drawn. ``SaliencyDataModule`` describes the fields."""

    mix: dict[str, int] | None
    clip_length: int | None
    size: int | None
    batch_size: int
    clips_per_epoch: int | None
    augmentation: Augmentation

    def __post_init__(self) -> None:
        require_positive(**{name: n for name, n in vars(self).items() if isinstance(n, int)})
        if not all(isinstance(share, int) and share >= 0 for share in (self.mix or {}).values()):
            raise ValueError(f"a mix takes whole numbers, such as 7 and 3, not {self.mix}")


class ClipDataset(Dataset[Clip]):
    """An endless, numbered sequence of augmented clips.

    Sample ``n`` depends only on ``n`` and the seed, so neither workers nor a restart change it.
    The sources take turns, which gives every batch the same mix. Each goes through all of its
    labelled frames, in a new order every time, and draws a run of consecutive frames around each.

    Args:
        sources: Each dataset's videos, and how many turns it takes per round.
        length: Frames per clip. A shorter video repeats its last frame.
        size: The side of the clips.
        augmentation: Also turns stills into moving clips.
        guides: Supplies flow or depth.
        seed: Fixes the order and the augmentation.
    """

    def __init__(
        self,
        sources: Sequence[tuple[Sequence[Video], int]],
        length: int,
        size: int,
        augmentation: Augmentation,
        guides: GuideReader | None = None,
        seed: int = 0,
    ) -> None:
        self.length, self.size, self.augmentation, self.seed = length, size, augmentation, seed
        self.guides = guides
        self.anchors = [
            [(video, index) for video in videos for index in sorted(video.masks)]
            for videos, _ in sources
        ]
        self.round = [source for source, (_, turns) in enumerate(sources) for _ in range(turns)]

    def __len__(self) -> int:
        """How many labelled frames the sources hold. Sample numbers may go on past that."""
        return sum(map(len, self.anchors))

    def __getitem__(self, number: int) -> Clip:
        rounds, turn = divmod(number, len(self.round))
        source = self.round[turn]
        anchors = self.anchors[source]
        drawn = rounds * self.round.count(source) + self.round[:turn].count(source)
        passes, position = divmod(drawn, len(anchors))
        video, anchor = anchors[_shuffled(len(anchors), (self.seed, source, passes))[position]]
        random = np.random.default_rng([self.seed, number])
        run = _run_around(anchor, self.length, len(video.frames), random)
        freeze = self.augmentation.freeze
        is_still = len(video.frames) == 1 or (freeze > 0 and random.random() < freeze)
        labelled = [is_still or index in video.masks for index in run]
        pictures = [self._read(video, i, self.guides) for i in ([anchor] if is_still else run)]
        flow = self.guides.flow if self.guides else None

        def draw_other() -> Picture:
            others = self.anchors[random.integers(len(self.anchors))]
            return self._read(*others[random.integers(len(others))], guides=None)

        animates = self._can_animate(pictures) and random.random() < self.augmentation.animation
        if all(labelled):  # An object could lie anywhere in an unlabelled frame.
            shows_motion = bool(flow) or animates
            pictures = self.augmentation.scenes.apply(pictures, draw_other, shows_motion, random)
        if animates:
            pictures = animate(pictures[0], self.length, random)
        if flow and (still := pictures[0]).guide is None:
            pictures = [still._replace(guide=self.augmentation.flow_for_still(still.mask, random))]
        views = self.augmentation.apply(pictures, self.length, self.size, random, flow)
        return Clip(*views, torch.tensor(labelled))

    def _can_animate(self, pictures: list[Picture]) -> bool:
        is_guided = self.guides is not None and self.guides.kind is not None
        return (
            self.augmentation.animation > 0 and len(pictures) == 1 < self.length and not is_guided
        )

    @staticmethod
    def _read(video: Video, index: int, guides: GuideReader | None) -> Picture:
        pixels = read_picture(video.frames[index])
        size = pixels.shape[:2]
        mask = video.read_mask(index, size) if index in video.masks else np.zeros(size, bool)
        return Picture(pixels, mask, guides.read(video, index) if guides else None)


class EpochSampler(DistributedSampler[int]):
    """Hand out the next ``clips_per_epoch`` sample numbers every epoch, shared among processes."""

    def __init__(self, clips_per_epoch: int, processes: int, rank: int) -> None:
        super().__init__(range(clips_per_epoch), processes, rank, shuffle=False)  # type: ignore[arg-type]

    def __iter__(self) -> Iterator[int]:
        start = self.epoch * self.total_size + self.rank * self.num_samples
        return iter(range(start, start + self.num_samples))


def _run_around(anchor: int, length: int, frames: int, random: np.random.Generator) -> list[int]:
    start = max(min(anchor - int(random.integers(length)), frames - length), 0)
    return [min(index, frames - 1) for index in range(start, start + length)]


@lru_cache(maxsize=16)
def _shuffled(count: int, key: tuple[int, ...]) -> npt.NDArray[np.int64]:
    return np.random.default_rng([count, *key]).permutation(count)
