"""Scoring a folder of maps against a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from os import PathLike
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from vsod.arrays import Mask, Pixels
from vsod.data import DatasetIndex, index_dataset
from vsod.errors import VsodError
from vsod.evaluation.predictions import Prediction, find_predictions
from vsod.media.masks import MOST_LABELS, read_map
from vsod.metrics.scorer import Scorer, Summary
from vsod.options import Measure, Progress
from vsod.threads import cores_split_into_lanes, map_ahead
from vsod.wording import count, some

_FRAMES_PER_TASK = 8


@dataclass(frozen=True)
class Protocol:
    """Which frames count, and how much. The defaults are the papers'.

    Attributes:
        keep_ends: Also score each video's first and last labelled frame.
        pool_frames: Let each frame count once, and not each video.
    """

    keep_ends: bool = False
    pool_frames: bool = False

    def describe(self, dataset: DatasetIndex) -> str:
        if dataset.videos[0].is_still:
            return "every picture scored and counted once; F averaged over pictures"
        ends = "scored" if self.keep_ends else "skipped"
        order = "all frames pooled" if self.pool_frames else "averaged per video, then over videos"
        return f"{order}; each video's first and last labelled frame {ends}"


@dataclass
class Report:
    """One method's scores on one dataset.

    Attributes:
        method: The name of its folder.
        dataset: What it was scored on.
        protocol: How.
        scores: By the keys of ``docs/scoring.md``.
        curves: ``precision``, ``recall``, ``f`` and ``e`` at 256 thresholds, highest first.
        per_video: The same scores for each video or still.
        skipped: The videos with too few labels to score.
        per_frame: Each scored frame, with those of its scores that are single numbers.
    """

    method: str
    dataset: DatasetIndex
    protocol: Protocol
    scores: dict[str, float]
    curves: dict[str, list[float]]
    per_video: dict[str, dict[str, float]]
    skipped: list[str]
    per_frame: list[tuple[Prediction, dict[str, float]]]

    @property
    def coverage(self) -> str:
        """What was scored, in words."""
        videos, frames = (int(self.scores[key]) for key in ("videos", "frames"))
        if self.dataset.videos[0].is_still:
            return count(frames, "picture")
        return f"{count(frames, 'frame')} of {count(videos, 'video')}"

    def to_json(self) -> dict[str, Any]:
        """Return what ``vsod score --json`` prints."""
        return {
            "method": self.method,
            **self.scores,
            "dataset": str(self.dataset.root),
            "layout": self.dataset.layout.name,
            "split": self.dataset.split,
            "protocol": self.protocol.describe(self.dataset),
            "skipped": self.skipped,
            "per_video": self.per_video,
        }


def score(
    predictions: str | PathLike[str],
    dataset: str | PathLike[str] | DatasetIndex,
    split: str = "test",
    measures: Sequence[Measure] = get_args(Measure),
    protocol: Protocol | None = None,
    flicker: bool = False,
    progress: Progress | None = None,
) -> Report:
    """Do what ``vsod score`` does for one method. No file is changed.

    Args:
        predictions: A folder with a folder of maps for each video, or with the maps of stills.
        dataset: Its folder, which needs only the masks.
        split: See ``vsod.data.index_dataset``.
        measures: See ``SaliencyMetrics``. The default is all of them.
        protocol: The default is the papers'.
        flicker: Also measure how much the maps change beyond what the flow explains.
        progress: Called with the method's name, the frames scored and their total.

    Raises:
        VsodError: If a scored frame has no map, or a file cannot be read.
    """
    root, protocol = Path(predictions).expanduser(), protocol or Protocol()
    if not isinstance(dataset, DatasetIndex):
        dataset = index_dataset(dataset, split, masks_only=True)
    skipped = [video.name for video in dataset.videos if not video.scored(protocol.keep_ends)]
    if len(skipped) == len(dataset.videos):
        raise VsodError(
            f"no video has the three labels that the papers' protocol needs ({some(skipped)}): "
            "pass --keep-ends to score first and last frames too"
        )
    found = find_predictions(root, dataset.videos, protocol.keep_ends)
    scorer, method = Scorer(measures), root.resolve().name
    # One faint map is a faint map, but a method whose maps are all that faint saved labels.
    if not any(read_map(p.path).max() > MOST_LABELS for p in found):
        found = [prediction._replace(holds_labels=True) for prediction in found]
    flickers = _flickers(found) if flicker else {}
    rows = _score_frames(found, scorer, method, progress)

    lengths = {name: len(list(group)) for name, group in groupby(p.video.name for p in found)}
    videos = dict(zip(lengths, rows.split(list(lengths.values())), strict=True))
    summary = scorer.summarize(list(videos.values()), protocol.pool_frames)
    scalars = {name: c.tolist() for name, c in scorer.columns(rows).items() if c.ndim == 1}
    report = Report(
        method,
        dataset,
        protocol,
        _plain_scores(summary),
        {name: curve.tolist() for name, curve in summary.curves.items()},
        {name: _plain_scores(scorer.summarize([own])) for name, own in videos.items()},
        skipped,
        [(p, {name: column[i] for name, column in scalars.items()}) for i, p in enumerate(found)],
    )
    if flickers:
        for name, changes in flickers.items():
            report.per_video[name]["flicker"] = fmean(changes)
        weights = [len(changes) if protocol.pool_frames else 1 for changes in flickers.values()]
        report.scores["flicker"] = fmean(map(fmean, flickers.values()), weights)
    return report


def read_pair(prediction: Prediction) -> tuple[Pixels, Mask]:
    """Read a map, at the size of its mask as the toolbox makes it, and that mask."""
    grey, mask = prediction.read(), prediction.video.read_mask(prediction.frame)
    if grey.shape != mask.shape:
        grey = np.array(Image.fromarray(grey).resize(mask.shape[::-1], Image.Resampling.BICUBIC))
    return grey, mask


def _score_frames(
    found: list[Prediction], scorer: Scorer, method: str, progress: Progress | None
) -> Tensor:
    def score_some(start: int) -> Tensor:
        pairs = map(read_pair, found[start : start + _FRAMES_PER_TASK])
        parts = []
        for _, same_size in groupby(pairs, key=lambda pair: pair[1].shape):
            maps, masks = map(np.stack, zip(*same_size, strict=True))
            parts.append(scorer.rows(torch.from_numpy(maps), torch.from_numpy(masks)))
        return torch.cat(parts)

    rows, cores = [], torch.get_num_threads()
    with cores_split_into_lanes(cores):
        for part in map_ahead(score_some, range(0, len(found), _FRAMES_PER_TASK), cores, 2 * cores):
            rows.append(part)
            if progress:
                progress(method, min(len(rows) * _FRAMES_PER_TASK, len(found)), len(found))
    return torch.cat(rows)


def _flickers(found: list[Prediction]) -> dict[str, list[float]]:
    from vsod.evaluation.flicker import flicker  # It brings in torchvision, which is slow to load.

    flickers = {}
    for name, group in groupby(found, key=lambda prediction: prediction.video.name):
        own = list(group)
        flickers[name] = flicker(own) if own[0].video.has_frames else []
        if not flickers[name]:
            raise VsodError(
                f"flicker needs adjacent scored frames with pictures, and {name} has none"
            )
    return flickers


def _plain_scores(summary: Summary) -> dict[str, float]:
    return {name: value.item() for name, value in summary.scores.items()}
